/* Keeps an estimate within what is physically possible. */
#ifndef JM_ESTIMATE_BOUNDS_H
#define JM_ESTIMATE_BOUNDS_H

#include "estimate/estimate.h"
#include "estimate/ledger.h"
#include "timeline/timeline.h"

/* An energy, the most that it can be, and its share of the whole by time. */
struct jm_bounded_part {
    struct jm_quantity *energy;
    double most, by_time;
};

static inline struct jm_bounded_part jm_unbounded_part(struct jm_quantity *energy)
{
    return (struct jm_bounded_part){energy, INFINITY, energy->value};
}

/* Makes parts add up to their whole. Each moves by its variance, within its bounds. */
void jm_reconcile(struct jm_bounded_part *parts, size_t count, double whole);

/* What is left of an inclusive energy when `others` joules of it go to other lanes. */
struct jm_quantity jm_share_of(struct jm_quantity inclusive, double others);

/*
 * Cuts each interval to what lies above zero and below both its parent and the device's limit, and
 * makes the parts of a path add up to it. Also sets each path's seconds, share and flags.
 * `counted` is as in struct jm_question, and replaces the energy of path 0. An integral of power
 * does so only if there are no other paths, or if it has the narrower ±.
 */
int jm_estimate_bound(struct jm_estimate *estimate, const struct jm_ledger *ledger,
                      const struct jm_timeline *timeline, double limit_watts,
                      const struct jm_quantity *counted);

#endif
