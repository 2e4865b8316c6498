/* The times and gauges of one path, summed over lanes. */
#ifndef JM_PROFILE_TALLY_H
#define JM_PROFILE_TALLY_H

#include "profile/lane.h"

/* Times are in ticks. All zero is the empty tally. */
struct jm_tally {
    uint32_t threads;
    uint64_t calls, open_calls, unsynchronised_edges;
    double ticks, own_ticks, longest_thread_ticks;
    struct jm_moments call_ticks;
    uint8_t has_gauges; /* one bit for each */
    struct jm_gauge_change gauges[JM_MAX_GAUGES];
};

/* Adds a lane as it stands at `now`, to the tallies of its paths. */
int jm_tally_lane(struct jm_tally *tallies, struct jm_lane *lane, uint64_t now);

void jm_tally_to_region(const struct jm_tally *tally, double seconds_per_tick,
                        struct jm_result_region *region);

#endif
