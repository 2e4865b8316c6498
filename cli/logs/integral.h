/* The energy of a whole log of power, where a fit would have nothing to go by. */
#ifndef JM_CLI_LOGS_INTEGRAL_H
#define JM_CLI_LOGS_INTEGRAL_H

#include "cli/logs/log.h"
#include "sensor/model.h"
#include "stats/quantity.h"

/*
 * Adds up the rows by the trapezoid rule, with the nearest row's power from `begin` and to `end`.
 * False if the rows have a gap, or are of a known sensor and close enough to undo its filter.
 */
bool jm_log_integrate(const struct jm_log_channel *channel, const struct jm_filter *filter,
                      double begin, double end, struct jm_quantity *joules);

#endif
