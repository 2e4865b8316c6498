/* Plays the rows of a log as if they were polls. */
#ifndef JM_CLI_LOGS_REPLAY_H
#define JM_CLI_LOGS_REPLAY_H

#include "attribute/recorder.h"
#include "cli/logs/marks.h"
#include "cli/traces/playback.h"
#include "result/result.h"

/* A log, and what to make of it. */
struct jm_analysis {
    const struct jm_log *log;
    const struct jm_marks *marks;   /* may be empty */
    const struct jm_sensor *sensor; /* NULL to go by the log */
    struct jm_recorder *recorder;   /* may be NULL */
    struct jm_progress progress;
    size_t most_calls; /* marks to keep one by one */
    struct jm_trace_options trace;
};

/*
 * Gives a result, which has the log's channels and the marks' regions, its energies within `span`.
 * `playback` is NULL unless the marks are a trace. `coverage` is that of each region.
 */
int jm_replay(const struct jm_analysis *analysis, struct jm_playback *playback, struct span span,
              const enum jm_coverage *coverage, struct jm_result *result);

/* Gives a recorder one channel's readings, without estimating anything. */
void jm_replay_readings(const struct jm_analysis *analysis, const struct jm_log_channel *channel,
                        struct jm_recorder *recorder);

#endif
