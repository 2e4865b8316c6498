/* Counting work. A thread counts in its own lane, also for a span, so this takes no lock. */
#ifndef JM_PROFILE_WORK_H
#define JM_PROFILE_WORK_H

#include "profile/lane.h"

/*
 * The fast path: adds a whole amount to a unit that the profile has, if the timer has counted
 * before. It does no floating-point arithmetic, so it needs no guard. False if it did nothing.
 */
bool jm_work_count_quickly(const struct jm_lane *lane, struct jm_timer *timer, const char *unit,
                           double amount);

/* For a finite amount that is not negative. It needs the guard. */
int jm_work_count(struct jm_lane *lane, struct jm_timer *timer, size_t unit, double amount);

#endif
