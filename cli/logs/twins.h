/* Channels that are one sensor, because it stands in the rows of several devices. */
#ifndef JM_CLI_LOGS_TWINS_H
#define JM_CLI_LOGS_TWINS_H

#include "cli/logs/table.h"

/* Keeps once a column that is its host's, and is repeated in the row of each device. */
void jm_drop_repeats_of_host(struct jm_table *table);

/* Refuses the log, or warns, if two channels of the total have the same readings in every row. */
int jm_check_twins(const struct jm_table *table, bool has_one_column);

#endif
