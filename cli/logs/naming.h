/* What a log's channels are called, and what they measure. */
#ifndef JM_CLI_LOGS_NAMING_H
#define JM_CLI_LOGS_NAMING_H

#include "cli/logs/table.h"

/* The alternatives must have been removed. It goes on to choose the total: see total.h. */
int jm_name_channels(struct jm_table *table);

#endif
