/* The one reader of logs: a table with a row for each reading, or for each device's. */
#ifndef JM_CLI_LOGS_TABLE_LOG_H
#define JM_CLI_LOGS_TABLE_LOG_H

#include "cli/logs/format.h"
#include "cli/logs/lines.h"

/* Fills the channels with the rows as they stand, unsorted. */
int jm_log_read_table(struct jm_log *log, struct jm_lines *lines,
                      const struct jm_log_format *format, const struct jm_log_options *options);

#endif
