/* Which columns of a log hold power or energy, and in what unit. */
#ifndef JM_CLI_LOGS_VALUE_COLUMNS_H
#define JM_CLI_LOGS_VALUE_COLUMNS_H

#include "cli/logs/interpretation.h"

/* Sets the values, or for a long table where they will be found, and the unit and limit columns. */
int jm_find_values(struct jm_interpretation *reading, struct jm_log *log);

/*
 * For a row of a long table: the number of its metric, or an error. A new metric's values are
 * added. `rows` is at that row.
 */
int jm_find_metric(struct jm_interpretation *reading, const struct jm_rows *rows);

/* The refusal of a log in which no value was found. */
int jm_refuse_for_no_values(const struct jm_interpretation *reading);

#endif
