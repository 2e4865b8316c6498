/* Which column of a log holds the time, and in what unit. */
#ifndef JM_CLI_LOGS_TIME_COLUMN_H
#define JM_CLI_LOGS_TIME_COLUMN_H

#include "cli/logs/interpretation.h"

/* Sets `time`, and prepares the log's calendar. The values must have been found. */
int jm_find_time(struct jm_interpretation *interpretation, struct jm_log *log);

#endif
