/* What to make of a benchmark's figures: the warnings. */
#ifndef JM_CLI_BENCH_FINDINGS_H
#define JM_CLI_BENCH_FINDINGS_H

#include "cli/bench/plan.h"
#include "cli/common/load.h"

struct cli_disturbances {
    struct cli_load loads[2]; /* before and after the runs */
    bool throttled, wants_shell;
};

int cli_bench_warn(const struct cli_bench_plan *plan, struct cli_disturbances disturbances,
                   struct jm_result *result);

#endif
