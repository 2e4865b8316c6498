/*
 * An attribution is the one driver of the estimator: intervals and polls in, a result out. It holds
 * one timeline, and a fit for each channel. It serves regions, meters, benchmarks and logs alike,
 * and its owner does the locking. Settling can take a second, so it must not run on a thread that
 * polls.
 */
#ifndef JM_ATTRIBUTE_ATTRIBUTION_H
#define JM_ATTRIBUTE_ATTRIBUTION_H

#include "attribute/findings.h"
#include "attribute/occupancy.h"
#include "attribute/recorder.h"
#include "attribute/traced.h"
#include "result/result.h"

struct jm_attribution_options {
    double begin; /* of the measured span */
    size_t channels;
    bool keeps_history;
    struct jm_recorder *recorder; /* may be NULL */
    double origin;                /* of the recorder's times */
    struct jm_fit_sink sink;      /* gets the settled pieces, if there is no history or recorder */
    size_t epoch_updates;         /* see struct jm_fit_options for these three */
    bool is_warmed_up, divides_power;
};

struct jm_attributed_channel {
    const struct jm_model *model;
    uint64_t bit;
    struct jm_fit *fit;
    struct jm_traced *traced; /* NULL until a kernel has run on it */
    struct jm_series_writer writer;
    struct jm_history history;
    bool failed; /* for lack of memory */
};

struct jm_attribution {
    struct jm_attribution_options options;
    struct jm_timeline timeline; /* add paths to it directly, and set its end */
    struct jm_occupancy occupancy;
    /*
     * Borrowed, and may be NULL. Nothing is settled beyond their watermark, and the conclusion has
     * their rows. Set it before the first kernel's time has been passed.
     */
    struct jm_kernels *kernels;
    size_t count;
    struct jm_attributed_channel channels[];
};

int jm_attribution_new(struct jm_attribution **attribution,
                       const struct jm_attribution_options *options);
void jm_attribution_free(struct jm_attribution *attribution);

/* Adds the next of the options' channels. The name and the model must outlive the attribution. */
int jm_attribution_add_channel(struct jm_attribution *attribution, const char *name,
                               const struct jm_model *model, uint64_t bit);

/*
 * Takes these intervals, and the promise that no more will begin before `watermark`. Returns -ETIME
 * if one was late, which its path is flagged for. A lack of memory also shows in the result.
 */
int jm_attribution_advance(struct jm_attribution *attribution, const struct jm_interval *intervals,
                           size_t count, double watermark);

/* A channel's polls come in order of time, and no later than the watermark. */
void jm_attribution_poll(struct jm_attribution *attribution, size_t channel, int readout,
                         const struct jm_poll *poll);

/* See jm_fit_break(). */
void jm_attribution_break(struct jm_attribution *attribution, size_t channel, double time);

/* See jm_fit_fall_back(). */
void jm_attribution_fall_back(struct jm_attribution *attribution, size_t channel, int readout);

/* Gives a channel the kernels that begin before `until`. Settling does so as it goes. */
void jm_attribution_take_kernels(struct jm_attribution *attribution, size_t channel, double until);

/* Settles what a channel can before `limit`, and forgets what no channel needs any more. */
void jm_attribution_settle(struct jm_attribution *attribution, size_t channel, double limit);

/* On one channel: the followed calls (see jm_fit_follow()), and all the calls of path 1. */
struct jm_followed_energy {
    struct jm_quantity followed[JM_FOLLOWED_CALLS], all_calls;
};

struct jm_attribution_question {
    double until; /* what has been settled beyond this counts too */
    /* For each path, its region in the result, or JM_TOP_LEVEL for none. May be NULL. */
    const uint32_t *regions;
    size_t paths;
    const struct jm_fit_sink *sink; /* for the pieces that are not yet settled; may be NULL */
    bool last;                      /* they go to the recorder, which then gets nothing more */
    bool ends;                      /* nothing more will be added or asked, which saves a copy */
    struct jm_followed_energy *followed; /* one for each of the result's channels; may be NULL */
    const double *doubtful_seconds;      /* as in struct jm_question */

    /* These are given `arg` and the number of a channel. Any may be NULL. */
    void *arg;
    /* Its index in the result, or -1 to leave it out. By default that is found by its name. */
    int (*place)(void *arg, size_t channel);
    /* The whole span's energy, if a counter gives that with no fit. */
    bool (*count)(void *arg, size_t channel, struct jm_quantity *counted);
    /* Called once the channel has its energy in the result, at `index`. */
    int (*judge)(void *arg, size_t channel, struct jm_result *result, size_t index,
                 struct jm_diagnosis *diagnosis);
};

/* Fills in the energies and groups of a result that has its channels, and its regions' times. */
int jm_attribution_conclude(struct jm_attribution *attribution,
                            const struct jm_attribution_question *question,
                            struct jm_result *result);

#endif
