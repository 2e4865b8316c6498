/* Which of a log's channels make its total, so that nothing is counted twice. */
#ifndef JM_CLI_LOGS_TOTAL_H
#define JM_CLI_LOGS_TOTAL_H

#include "cli/logs/table.h"

/*
 * The channels must have their names and kinds. `has_one_column` says that no device has more. If
 * there is no total, the log gets a remedy. Each host adds a total of its own.
 */
int jm_choose_total(const struct jm_table *table, bool has_one_column);

#endif
