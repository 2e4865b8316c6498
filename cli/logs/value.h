/* Gives one series of power or energy its unit and its kind, from its name and the options. */
#ifndef JM_CLI_LOGS_VALUE_H
#define JM_CLI_LOGS_VALUE_H

#include "cli/logs/interpretation.h"

/* The text of --sum or --column, or NULL. */
const char *jm_chosen_columns(const struct jm_interpretation *interpretation);
bool jm_column_is_chosen(const struct jm_interpretation *interpretation, size_t index,
                         const char *heading);

/*
 * Fills a value that has its name. `suffix` is the unit that its cells have, or "". Returns whether
 * it looks like a reading of power or energy.
 */
bool jm_value_describe(const struct jm_interpretation *interpretation, struct jm_value *value,
                       const char *suffix);

/* Applies --unit. Unless it `overrides`, a unit that the log states is kept. */
void jm_value_apply_unit(const struct jm_interpretation *interpretation, struct jm_value *value,
                         bool overrides);

/* Applies --kind, and finds how its numbers group thousands. */
int jm_value_settle_kind(const struct jm_interpretation *interpretation, struct jm_value *value);

/* The refusal of a value whose heading has an odd unit. */
int jm_value_refuse_unit(const struct jm_interpretation *interpretation,
                         const struct jm_value *value);

#endif
