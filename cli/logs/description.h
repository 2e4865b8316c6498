/* Puts into words how a log was read. */
#ifndef JM_CLI_LOGS_DESCRIPTION_H
#define JM_CLI_LOGS_DESCRIPTION_H

#include "cli/logs/table.h"

/* Sets the log's `interpretation`: a line on its columns, and one on its rows. */
int jm_describe_table(const struct jm_table *table);

#endif
