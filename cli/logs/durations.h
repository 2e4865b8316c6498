/* Columns that say how long each row lasted, as in a table of runs with their mean power. */
#ifndef JM_CLI_LOGS_DURATIONS_H
#define JM_CLI_LOGS_DURATIONS_H

#include "cli/logs/table.h"

/*
 * The first unused column that is headed as a duration, or JM_NO_COLUMN. With `of_anything`, that
 * may be the duration of something that the heading names, as "step_time" is.
 */
size_t jm_find_durations(const struct jm_interpretation *interpretation, bool of_anything);

/*
 * For rows that are in order, and are read as polls. Where such a column disagrees with the time
 * between them, it refuses a mean power, and warns of any other.
 */
int jm_check_durations(const struct jm_table *table);

#endif
