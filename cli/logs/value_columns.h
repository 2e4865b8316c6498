/* Which columns of a log hold power or energy, and in what unit. */
#ifndef JM_CLI_LOGS_VALUE_COLUMNS_H
#define JM_CLI_LOGS_VALUE_COLUMNS_H

#include "cli/logs/interpretation.h"

/* Sets the values, or for a long table where they will be found, and the unit and limit columns. */
int jm_find_values(struct jm_interpretation *interpretation, struct jm_log *log);

/* The refusal of a log in which no value was found. */
int jm_refuse_for_no_values(const struct jm_interpretation *interpretation);

#endif
