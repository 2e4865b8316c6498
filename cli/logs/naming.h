/* What a log's channels are called, what they measure, and which make the total. */
#ifndef JM_CLI_LOGS_NAMING_H
#define JM_CLI_LOGS_NAMING_H

#include "cli/logs/table.h"

/* The alternatives must have been removed. If there is no total, the log gets a remedy. */
int jm_name_channels(struct jm_table *table);

#endif
