/* Where a logged counter returns to 0, and whether it can have done so unseen. */
#ifndef JM_CLI_LOGS_WRAPS_H
#define JM_CLI_LOGS_WRAPS_H

#include "cli/logs/table.h"

/* The joules at which a running total wraps, as --wrap or its falls show it; or 0. */
double jm_find_wrap(const struct jm_table *table, const struct jm_log_channel *counter);

/*
 * A counter that wraps every few rows jumps about its whole range, and so looks like the energy of
 * single rows, or like several devices in turn.
 */
struct jm_frequent_wrap {
    double joules;   /* 0 unless the column could be such a counter */
    bool is_certain; /* it then gives a steady power */
};

struct jm_frequent_wrap jm_find_frequent_wrap(const struct jm_table *table,
                                              const struct jm_log_channel *channel);

/*
 * Makes a gap of each hole that is long enough to hide a whole wrap, and refuses a counter whose
 * usual rows are that far apart. The channel must have been judged, so that it has no wraps.
 */
int jm_check_hidden_wraps(const struct jm_table *table, struct jm_log_channel *counter);

#endif
