/* Long tables, in which a column of metrics says what each row's number is. */
#ifndef JM_CLI_LOGS_METRICS_H
#define JM_CLI_LOGS_METRICS_H

#include "cli/logs/interpretation.h"

/* If the table is a long one, sets its metric, and makes the values' columns the metric's. */
int jm_find_long_table(struct jm_interpretation *interpretation);

/*
 * For a row of a long table: the number of its metric, or an error. A new metric's values are
 * added. `rows` is at that row.
 */
int jm_find_metric(struct jm_interpretation *interpretation, const struct jm_rows *rows);

#endif
