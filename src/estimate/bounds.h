/* Keeps an estimate within what is physically possible. */
#ifndef JM_ESTIMATE_BOUNDS_H
#define JM_ESTIMATE_BOUNDS_H

#include "estimate/estimate.h"
#include "estimate/ledger.h"
#include "timeline/timeline.h"

/*
 * Cuts each interval to what lies above zero and below both its parent and the device's limit, and
 * makes the parts of a path add up to it. Also sets each path's seconds, share and flags.
 */
int jm_estimate_bound(struct jm_estimate *estimate, const struct jm_ledger *ledger,
                      const struct jm_timeline *timeline, double limit_watts);

#endif
