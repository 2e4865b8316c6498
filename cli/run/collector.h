/* Receives the regions of instrumented programs that run under `joulemark run`. */
#ifndef JM_CLI_RUN_COLLECTOR_H
#define JM_CLI_RUN_COLLECTOR_H

#include "result/result.h"

/* More than a program can spend on the sensors at its exit. A longer wait stays in the run. */
#define CLI_LONGEST_FINAL_WAIT 5.0

struct cli_collector {
    char *directory; /* NULL if none could be made */
    JM_ARRAY(struct jm_result) profiles;
    char *failure;
};

/*
 * Makes a private directory and names it in the environment. A run can do without, so it cannot
 * fail.
 */
void cli_collector_open(struct cli_collector *collector);

/* Reads what has been handed in so far, in place of what it read before. */
void cli_collector_read(struct cli_collector *collector);

/* How long a program that has just ended spent at its exit, only waiting for the sensors. */
double cli_collector_final_wait(const struct cli_collector *collector, double now);

int cli_collector_merge(const struct cli_collector *collector, double deducted_wait,
                        struct jm_result *result);
void cli_collector_close(struct cli_collector *collector);

#endif
