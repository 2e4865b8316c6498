/* A running total that stands still for far longer than it usually does. */
#ifndef JM_CLI_LOGS_STANDSTILLS_H
#define JM_CLI_LOGS_STANDSTILLS_H

#include "cli/logs/log.h"

/*
 * If the counter then catches up, the rows in between are left out. If it does not, that time
 * becomes a gap for a device that always draws power, and gets a warning for one that may be off.
 * The channel must have been judged, so that it has no wraps.
 */
int jm_mend_standstills(struct jm_log *log, struct jm_log_channel *counter);

#endif
