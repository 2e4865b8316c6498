/* Plays the rows of a log as if they were polls. */
#ifndef JM_CLI_LOGS_REPLAY_H
#define JM_CLI_LOGS_REPLAY_H

#include "cli/logs/analysis.h"

/* Of the log. */
struct span {
    double begin, end;
};

/*
 * Gives a result, which has the log's channels and the marks' regions, its energies.
 * `seconds_inside` is, for each region, the part of its time that the log covers.
 */
int jm_replay(const struct jm_analysis *analysis, struct span span, const double *seconds_inside,
              struct jm_result *result);
void jm_replay_readings(const struct jm_analysis *analysis, const struct jm_log_channel *channel,
                        struct jm_recorder *recorder);

#endif
