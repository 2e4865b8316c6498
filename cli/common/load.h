/* How busy other programs keep the machine while something is measured. */
#ifndef JM_CLI_COMMON_LOAD_H
#define JM_CLI_COMMON_LOAD_H

#include "result/result.h"

struct cli_load {
    double time, others_seconds;
    double others_runnable; /* threads, at that moment */
};

/* `measured_seconds` is the CPU time that the measured programs have used so far. */
struct cli_load cli_load_now(double measured_seconds);

/* Warns if other programs were busy between the two. */
int cli_load_warn(struct cli_load begin, struct cli_load end, struct jm_result *result);

/* Whether a result has that warning. */
bool cli_load_was_seen(const struct jm_result *result);

#endif
