/* Puts a log's readings before the judge of live ones, and leaves out what it does not believe. */
#ifndef JM_CLI_LOGS_JUDGING_H
#define JM_CLI_LOGS_JUDGING_H

#include "cli/logs/log.h"

/* Sets the channel's range and judgement. Its rows must be in order of time. */
void jm_log_judge(struct jm_log_channel *channel);

#endif
