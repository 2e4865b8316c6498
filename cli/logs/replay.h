/* Plays the rows of a log as if they were polls. */
#ifndef JM_CLI_LOGS_REPLAY_H
#define JM_CLI_LOGS_REPLAY_H

#include "attribute/recorder.h"
#include "cli/logs/marks.h"
#include "result/result.h"

/* A log, and what to make of it. */
struct jm_analysis {
    const struct jm_log *log;
    const struct jm_marks *marks;   /* may be empty */
    const struct jm_sensor *sensor; /* NULL to go by the log */
    struct jm_recorder *recorder;   /* may be NULL */
    struct jm_progress progress;
    size_t most_calls; /* marks to keep one by one */
};

/* The time that the log covers. */
struct span {
    double begin, end;
};

/*
 * Gives a result, which has the log's channels and the marks' regions, its energies.
 * `seconds_inside` is, for each region, the part of its time that the log covers.
 */
int jm_replay(const struct jm_analysis *analysis, struct span span, const double *seconds_inside,
              struct jm_result *result);

/* Gives a recorder one channel's readings, without estimating anything. */
void jm_replay_readings(const struct jm_analysis *analysis, const struct jm_log_channel *channel,
                        struct jm_recorder *recorder);

#endif
