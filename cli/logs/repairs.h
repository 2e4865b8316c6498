/* From rows as a tool wrote them to readings in order of time. */
#ifndef JM_CLI_LOGS_REPAIRS_H
#define JM_CLI_LOGS_REPAIRS_H

#include "cli/logs/table.h"

/* Sorts rows, takes out repeats and steps of the clock, and spreads rows that share a stamp. */
int jm_order_rows(struct jm_table *table);

/*
 * Turns values that each cover the time since the row before into a running total of joules.
 * `first_step` is the time that the first row covers, or 0 if that is unknown.
 */
int jm_log_accumulate(struct jm_log_channel *channel, double first_step);

#endif
