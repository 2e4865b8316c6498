/* Runs the commands of a benchmark, and measures each run. */
#ifndef JM_CLI_BENCH_RUNS_H
#define JM_CLI_BENCH_RUNS_H

#include "bench/folding.h"
#include "cli/bench/plan.h"
#include "cli/common/child.h"
#include "meter/meter.h"
#include "profile/profile.h"

/*
 * A run that is long enough gets an energy of its own, from a meter. All are also regions of one
 * profile, which pools those that are not.
 */
struct cli_trials {
    const struct cli_bench_plan *plan;
    struct cli_child child;
    struct jm_session session;
    struct jm_profile *profile;
    struct jm_meter *meter; /* NULL without a total */
    struct jm_folding folding;
    double period; /* of the slowest sensor in the total; 0 without one */
    uint64_t random;
    double children_cpu_seconds;
    int failure; /* the exit status that the first failure calls for */
    JM_ARRAY(struct jm_benchmark) benchmarks;
};

/* Close them also when this fails. */
int cli_trials_open(struct cli_trials *trials, const struct cli_bench_plan *plan);
void cli_trials_close(struct cli_trials *trials);

/* These return false once the benchmark has failed or been interrupted. */
bool cli_trials_run_aside(struct cli_trials *trials, const char *line);
bool cli_trials_run(struct cli_trials *trials, size_t contender, bool counted);
bool cli_trials_idle(struct cli_trials *trials);

/* Replaces `result`. Only with `pooled` does it wait for the sensors, and have the whole energy. */
int cli_trials_collect(struct cli_trials *trials, bool pooled, struct jm_result *result);

int cli_trials_fold(struct cli_trials *trials, size_t contender, const struct jm_result *result,
                    struct jm_waveform *waveform);

#endif
