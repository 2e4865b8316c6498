/* The one reader of logs: takes the rows of a table as its interpretation says. */
#ifndef JM_CLI_LOGS_TABLE_LOG_H
#define JM_CLI_LOGS_TABLE_LOG_H

#include "cli/logs/table.h"

/* Fills the channels with the rows as they stand, unsorted. Free it also when this fails. */
int jm_table_read(struct jm_table *table, struct jm_log *log, struct jm_lines *lines,
                  const struct jm_log_format *format, const struct jm_log_options *options);
void jm_table_free(struct jm_table *table);

#endif
