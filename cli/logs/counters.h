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

#endif
