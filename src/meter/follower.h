/*
 * Chooses which cycles of an energy meter the fit follows one by one (see jm_fit_follow()). The
 * running cycle and the last finished one always have a place. The other places go to pending
 * cycles: those that the meter keeps, and whose figures the sensors have yet to show.
 */
#ifndef JM_METER_FOLLOWER_H
#define JM_METER_FOLLOWER_H

#include "session/measurement.h"

struct jm_energy_cycle {
    double begin, end;
    struct jm_quantity energy; /* until it is known, only the flags that its edges gave it */
    bool has_place;
};

typedef JM_ARRAY(struct jm_energy_cycle) jm_energy_cycles;

struct jm_follower {
    jm_energy_cycles pending;
    size_t placed;                    /* how many of those have a place */
    double begins[JM_FOLLOWED_CALLS]; /* of the cycle in each place; infinite if it is free */
};

void jm_follower_clear(struct jm_follower *follower);

/* Makes these cycles pending, and empties their list. */
int jm_follower_take(struct jm_follower *follower, jm_energy_cycles *ended);

/* Must come before the measurement is given the cycles' intervals. Absent cycles are infinite. */
void jm_follower_follow(struct jm_follower *follower, struct jm_measurement *measurement,
                        const struct jm_energy_cycle *last, double open_begin);

/* Of the cycle with this begin, or -1 if it has none. */
int jm_follower_place(const struct jm_follower *follower, double begin);

/* The first so many cycles are no longer pending. */
void jm_follower_release(struct jm_follower *follower, size_t count);

#endif
