/* Which columns of a log tell its devices apart. */
#ifndef JM_CLI_LOGS_KEY_COLUMNS_H
#define JM_CLI_LOGS_KEY_COLUMNS_H

#include "cli/logs/interpretation.h"

/*
 * Sets the keys and the product, once the values and the time are known. Refuses a log whose rows
 * take turns by a column that may not name devices.
 */
int jm_find_keys(struct jm_interpretation *interpretation, struct jm_log *log);

#endif
