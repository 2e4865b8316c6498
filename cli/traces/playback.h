/* Plays a trace into an attribution, beside the log's polls. */
#ifndef JM_CLI_TRACES_PLAYBACK_H
#define JM_CLI_TRACES_PLAYBACK_H

#include "attribute/attribution.h"
#include "cli/logs/marks.h"

/* What the user has said of a trace. Each is NULL if its flag was not given. */
struct jm_trace_options {
    const char *start, *gpus;
};

struct jm_playback;

/*
 * Lines the trace up with the log, and narrows `span` from the log's time to that which both cover.
 * Outside it the GPU may have run anything. Free the playback also on failure.
 */
int jm_playback_open(struct jm_playback **playback, struct jm_trace *trace,
                     const struct jm_log *log, struct jm_trace_options options, struct span *span,
                     struct jm_result *result);
void jm_playback_free(struct jm_playback *playback);

/* Path p becomes region p - 1. `coverage` is set for each region. */
int jm_playback_add_regions(const struct jm_playback *playback, enum jm_coverage *coverage,
                            struct jm_result *result);

/* For jm_attribution_add_channel(). Regions are not charged for a GPU that ran no kernel. */
uint64_t jm_playback_channel_bit(const struct jm_playback *playback, size_t log_channel);

/* Gives an attribution, which has its channels, the paths and a source of kernels. */
int jm_playback_attach(struct jm_playback *playback, struct jm_attribution *attribution,
                       size_t most_calls);

/*
 * Adds the kernels that begin before `until`, and appends the threads' intervals. Those kernels
 * leave the trace, so it can be played only once.
 */
int jm_playback_advance(struct jm_playback *playback, double until, jm_intervals *intervals);

/* Keeps single calls of the ranges, if the history wants them. */
void jm_playback_add_calls(const struct jm_playback *playback, struct jm_history *history);

#endif
