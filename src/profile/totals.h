/* The times, gauges and work of one path, summed over lanes. */
#ifndef JM_PROFILE_TOTALS_H
#define JM_PROFILE_TOTALS_H

#include "profile/lane_reader.h"

/* Times are in ticks. All zero is the empty totals. */
struct jm_totals {
    uint32_t threads; /* path 0 counts the lanes that have had any region */
    uint64_t calls, open_calls, unsynchronised_edges;
    uint64_t traced_edges; /* that did not wait for the GPU either, but whose kernels are known */
    double ticks, own_ticks, longest_thread_ticks;
    double withdrawn_ticks; /* in the timeline, but of a process that has since taken them back */
    double withdrawn_below; /* the same for the paths under it, while a result is made */
    struct jm_moments call_ticks;
    uint32_t problems;  /* path 0 has those of all the lanes */
    uint8_t has_gauges; /* one bit for each */
    struct jm_gauge_change gauges[JM_MAX_GAUGES];
    uint32_t has_work; /* a bit for each unit */
    double work[JM_MAX_UNITS];
};

/* Adds a lane as it stands at `now`, to the totals of its paths. */
void jm_totals_add_lane(struct jm_totals *totals, struct jm_lane_reader *lane, uint64_t now);

void jm_totals_add(struct jm_totals *sum, const struct jm_totals *added);

/* For a process that does not use CUDA. */
void jm_totals_ignore_synchronisation(struct jm_totals *totals, size_t count);

/* For a process whose kernels are all known, with the regions that launched them. */
void jm_totals_note_tracing(struct jm_totals *totals, size_t count);

void jm_totals_to_region(const struct jm_totals *totals, double seconds_per_tick,
                         struct jm_result_region *region);

#endif
