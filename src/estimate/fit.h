/*
 * The estimator. A fit takes one channel's polls and a timeline, and gives each path's energy with
 * its uncertainty. It is pure arithmetic: no I/O, no clock, no locks. docs/estimator.md explains
 * it.
 *
 * The fit works through time an epoch at a time (epoch.h). To settle an epoch is to fit it and add
 * it to the ledger (ledger.h), after which its polls and intervals can be forgotten.
 */
#ifndef JM_ESTIMATE_FIT_H
#define JM_ESTIMATE_FIT_H

#include "estimate/estimate.h"
#include "estimate/options.h"
#include "timeline/timeline.h"

struct jm_fit;

int jm_fit_new(struct jm_fit **fit, const struct jm_fit_options *options);
/* A new fit that starts with the polls that another has not settled. Free it also on failure. */
int jm_fit_new_beside(struct jm_fit **fit, const struct jm_fit_options *options,
                      const struct jm_fit *other);
void jm_fit_free(struct jm_fit *fit);

const struct jm_fit_options *jm_fit_options(const struct jm_fit *fit);

/*
 * The polls begin at `time`, or have ended there. The power on its other side is unknown, and is
 * not extrapolated.
 */
int jm_fit_break(struct jm_fit *fit, const struct jm_timeline *timeline, double time);

/* Polls come in order of time, and once the timeline is known up to them. */
int jm_fit_add(struct jm_fit *fit, const struct jm_timeline *timeline, int readout,
               const struct jm_poll *poll);

/* The same for polls of the first readout that are already in a plateau. */
int jm_fit_add_plateau(struct jm_fit *fit, const struct jm_plateau *plateau);

/* Settles the epochs that are complete and end before `limit`. Cheap when there are none. */
int jm_fit_advance(struct jm_fit *fit, const struct jm_timeline *timeline, double limit);

/* Settles all the time up to `until`, without waiting for more polls. */
int jm_fit_finish(struct jm_fit *fit, const struct jm_timeline *timeline, double until);

/* The time before this is settled. */
double jm_fit_position(const struct jm_fit *fit);

/* The timeline before this time is no longer needed. */
double jm_fit_horizon(const struct jm_fit *fit);

/*
 * A followed call is one call of path 1 that gets an energy of its own, such as a meter's latest.
 * There are JM_FOLLOWED_CALLS places for them. A new `begin` starts afresh, and must be given
 * before the timeline reaches it. `end` is infinite while the call lasts.
 */
void jm_fit_follow(struct jm_fit *fit, int place, double begin, double end);

/* Gives up the readouts before this one, for all the time that is not yet settled. */
void jm_fit_fall_back(struct jm_fit *fit, int readout);

/* Leaves the fit as it is. Release the estimate with jm_estimate_free(), also on failure. */
int jm_fit_estimate(const struct jm_fit *fit, const struct jm_timeline *timeline,
                    const struct jm_question *question, struct jm_estimate *estimate);

#endif
