/* Turns what the lanes have done since the last look into intervals for the timeline. */
#ifndef JM_PROFILE_DRAIN_H
#define JM_PROFILE_DRAIN_H

#include "profile/lane_reader.h"
#include "session/measurement.h"

typedef JM_ARRAY(struct jm_stretch) jm_stretches;

struct jm_drain {
    struct jm_instant from, until;
    int64_t shortest_listed;
    jm_intervals intervals;
    size_t lanes_moved, timers_scanned;
    bool blurred; /* much of the time is known only as sums */

    JM_ARRAY(struct jm_region_path) new_paths; /* that the timeline does not have yet */

    struct jm_pool pool; /* for all of its arrays, which grow while the paths are locked */
    jm_stretches stretches;
    JM_ARRAY(struct jm_residual {
        struct jm_timer_view *timer;
        uint64_t ticks;
        float others;
    })
    residuals;
    JM_ARRAY(size_t) borrowed; /* the intervals of one process that hang under other lanes' paths */
};

/* In ticks. It grows with the lanes that are busy, which bounds the intervals of a round. */
int64_t jm_drain_shortest_listed(size_t lanes, double seconds_per_tick);

void jm_drain_start(struct jm_drain *drain, struct jm_instant now);

/* Begins a round that covers the time since the last one. */
void jm_drain_open(struct jm_drain *drain, struct jm_instant now);

/* Adds a lane's visits to the round. The reader must be up to date. */
int jm_drain_lane(struct jm_drain *drain, struct jm_lane_reader *lane);

/* How long to leave it until the next round. */
double jm_drain_interval(const struct jm_drain *drain);

void jm_drain_free(struct jm_drain *drain);

#endif
