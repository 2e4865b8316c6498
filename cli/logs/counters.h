/* What a log's columns of energy are, as their numbers show it. */
#ifndef JM_CLI_LOGS_COUNTERS_H
#define JM_CLI_LOGS_COUNTERS_H

#include "cli/logs/table.h"

/*
 * Decides whether each is a running total or the energy of one row, finds its unit if none is
 * stated, and the point at which it wraps. Refuses one that contradicts the power beside it, or
 * that can be read in two ways. The rows must be in order, and the alternatives marked.
 */
int jm_settle_counters(struct jm_table *table);

/*
 * A signed counter runs over from its highest count to a negative one. This gives a negative
 * reading as the count that an unsigned counter would show, if the channel is seen to be such a
 * counter or --wrap says so. Otherwise it stays as it is.
 */
double jm_count_without_sign(const struct jm_table *table, struct jm_log_channel *channel,
                             double count);

/*
 * What to add to a message about such a reading, since a counter that is negative from the start is
 * not seen to run over. "" if the reading is no count.
 */
const char *jm_signed_advice(const struct jm_value *value, double reading);

#endif
