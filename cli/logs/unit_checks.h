/* Checks the units and kinds that a log does not state against its numbers. */
#ifndef JM_CLI_LOGS_UNIT_CHECKS_H
#define JM_CLI_LOGS_UNIT_CHECKS_H

#include "cli/logs/table.h"

/* The rows must be in order. */
int jm_check_time_unit(const struct jm_table *table);

/* The channel must be a power or a running total by now. */
int jm_check_value_unit(const struct jm_table *table, const struct jm_log_channel *channel);

/* Refuses a --kind or a --unit that no column has taken. */
int jm_check_options_apply(const struct jm_table *table);

#endif
