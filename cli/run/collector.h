/* Reads the results that processes hand over, where they cannot share their lanes (receiver.h). */
#ifndef JM_CLI_RUN_COLLECTOR_H
#define JM_CLI_RUN_COLLECTOR_H

#include "attribute/processes.h"

struct cli_collector {
    char *directory; /* NULL if none could be made */
    jm_processes processes;
    char *failure;
};

/* Makes a private directory for them to write to. A run can do without, so this cannot fail. */
void cli_collector_open(struct cli_collector *collector);

/* Reads what has been handed in so far, in place of what it read before. */
void cli_collector_read(struct cli_collector *collector);

/* jm_processes_merge(), with a warning if some could not be read. */
int cli_collector_merge(const struct cli_collector *collector, double deducted_wait,
                        struct jm_lifetimes others, struct jm_result *result);
void cli_collector_close(struct cli_collector *collector);

#endif
