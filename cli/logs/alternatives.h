/* A log may read one sensor in several ways, such as its counter and its power. One is used. */
#ifndef JM_CLI_LOGS_ALTERNATIVES_H
#define JM_CLI_LOGS_ALTERNATIVES_H

#include "cli/logs/table.h"

/*
 * Marks as dropped each channel whose sensor has a better one. One that misses a part of what
 * another covers is the worse, with a warning. The rows must be in order. Refuses a counter that
 * may be of a card or of a processor.
 */
int jm_mark_alternatives(struct jm_table *table);

/*
 * The same while rows are still being read. A sensor keeps both a counter and a power, since the
 * counter may yet fail.
 */
void jm_mark_spare_columns(struct jm_table *table);

/* The best power of the sensor that a counter reads, dropped or not. NULL if it has none. */
const struct jm_log_channel *jm_power_beside(const struct jm_table *table,
                                             const struct jm_log_channel *counter);

#endif
