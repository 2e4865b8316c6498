/*
 * The estimator. It takes one channel's polls and a timeline, and gives each path's energy with its
 * uncertainty. It is pure arithmetic: no I/O, no clock, no locks. docs/estimator.md explains it.
 */
#ifndef JM_ESTIMATE_FIT_H
#define JM_ESTIMATE_FIT_H

#include "estimate/estimate.h"
#include "sensor/updates.h"
#include "timeline/timeline.h"

struct jm_fit;

/* A stretch of the reconstructed power. */
struct jm_piece {
    double begin, end;
    double watts, uncertainty;
    double region_watts; /* while a region was open */
};

/* Receives what the fit finds, in order of time. Any function may be NULL. */
struct jm_fit_sink {
    void (*piece)(void *arg, const struct jm_piece *piece);
    void (*update)(void *arg, int readout, const struct jm_update *update);
    void *arg;
    bool (*wants_uncertainty)(void *arg, const struct jm_piece *piece);
};

struct jm_fit_options {
    struct jm_model model;
    struct jm_fit_sink sink;
    uint64_t channel_bit; /* the intervals that leave this out are ignored */
    /* 0 for the usual. A question fits the unsettled epoch anew, so frequent ones want fewer. */
    size_t epoch_updates;
    size_t bins; /* paths 1 to this are successive parts of one call, and so draw similar power */
    bool is_warmed_up; /* the device was brought up to speed, so a loop starts as it goes on */
};

int jm_fit_new(struct jm_fit **fit, const struct jm_fit_options *options);
void jm_fit_free(struct jm_fit *fit);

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
 * Follows one call of path 1 on its own, in place 0 or 1. A new `begin` starts afresh, and must
 * be given before the timeline reaches it. `end` is infinite while the call runs.
 */
void jm_fit_follow(struct jm_fit *fit, int place, double begin, double end);

/* Gives up the readouts before this one, for all the time that is not yet settled. */
void jm_fit_fall_back(struct jm_fit *fit, int readout);

struct jm_question {
    double until;
    const struct jm_fit_sink *sink; /* for what is not yet settled; may be NULL */
    /* The energy of path 0, where a fast counter was read at both its ends. May be NULL. */
    const struct jm_quantity *counted;
    double least_step; /* watts by which one bin may differ from the next, whatever was learned */
};

/* Leaves the fit as it is. Release the estimate with jm_estimate_free(), also on failure. */
int jm_fit_estimate(const struct jm_fit *fit, const struct jm_timeline *timeline,
                    const struct jm_question *question, struct jm_estimate *estimate);

#endif
