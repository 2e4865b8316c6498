/* What to make of a benchmark's figures: the warnings. */
#ifndef JM_CLI_BENCH_FINDINGS_H
#define JM_CLI_BENCH_FINDINGS_H

#include "cli/bench/plan.h"

/* The CPU seconds that all the processes of this machine have used; NaN if that is hidden. */
double cli_machine_cpu_seconds(void);

struct cli_disturbances {
    double other_cores; /* kept busy by other programs, on average */
    bool throttled, wants_shell;
};

int cli_bench_warn(const struct cli_bench_plan *plan, struct cli_disturbances disturbances,
                   struct jm_result *result);

#endif
