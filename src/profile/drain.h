/* Turns what the lanes have done since the last look into intervals for the timeline. */
#ifndef JM_PROFILE_DRAIN_H
#define JM_PROFILE_DRAIN_H

#include "profile/lane.h"
#include "session/measurement.h"

/* A stretch of one lane. Without a timer, it holds visits that were too short to be listed. */
typedef JM_ARRAY(struct jm_visit) jm_stretches;

struct jm_drain {
    struct jm_instant from, until;
    int64_t shortest_listed;
    jm_intervals intervals;
    size_t lanes_moved, timers_scanned;
    bool blurred; /* much of the time is known only as sums */

    jm_stretches stretches;
    JM_ARRAY(struct jm_residual {
        struct jm_timer *timer;
        uint64_t ticks;
    })
    residuals;
};

void jm_drain_start(struct jm_drain *drain, struct jm_instant now);

/* Begins a round that covers the time since the last one. */
void jm_drain_open(struct jm_drain *drain, struct jm_instant now);

/* Adds a lane's visits to the round. Needs the paths locked. */
int jm_drain_lane(struct jm_drain *drain, struct jm_lane *lane);

/* How long to leave it until the next round. */
double jm_drain_interval(const struct jm_drain *drain);

void jm_drain_free(struct jm_drain *drain);

#endif
