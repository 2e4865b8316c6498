/* Rows whose device has no number, among those of devices that have one. */
#ifndef JM_CLI_LOGS_ODD_DEVICES_H
#define JM_CLI_LOGS_ODD_DEVICES_H

#include "cli/logs/table.h"

/*
 * Among GPUs 0 and 1, a GPU called "-" or "Summe" is seldom a third one. It is left out, with a
 * warning, if its readings are few, or are the sum of the others'. Otherwise the log is refused.
 * Any other device that reads the sum of the rest gets a warning, and is left out if it has a name
 * such as "cluster".
 */
int jm_check_odd_devices(struct jm_table *table);

#endif
