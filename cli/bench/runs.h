/* Runs the commands of a benchmark, and measures each run. */
#ifndef JM_CLI_BENCH_RUNS_H
#define JM_CLI_BENCH_RUNS_H

#include "bench/folding.h"
#include "cli/bench/drain.h"
#include "cli/bench/plan.h"
#include "cli/common/child.h"
#include "meter/meter.h"
#include "profile/collect.h"

/*
 * A run that is long enough gets an energy of its own, from a meter. All are also regions of one
 * profile, which pools those that are not. A command that has regions of its own gets a further
 * profile for each run.
 */
struct cli_runs {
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
    struct cli_drain drain;
    jm_strings warnings; /* about the regions of the first run that had any warnings */
};

/* Close them also when this fails. */
int cli_runs_open(struct cli_runs *runs, const struct cli_bench_plan *plan);
void cli_runs_close(struct cli_runs *runs);

/*
 * These run a line that is not measured (it may be NULL), run one command with its --prepare and
 * --conclude, and measure idle power. They return false once the benchmark has failed or been
 * interrupted.
 */
bool cli_runs_run_unmeasured(struct cli_runs *runs, const char *line);
bool cli_runs_run(struct cli_runs *runs, size_t command, bool counted);
bool cli_runs_idle(struct cli_runs *runs);

/*
 * Replaces `result` by the runs so far. With `pooled` it waits for the sensors and fits the short
 * runs too. Without, it returns at once, and those have no energy.
 */
int cli_runs_collect(struct cli_runs *runs, bool pooled, struct jm_result *result);

/* The power inside a run of one command. `result` must have been collected with `pooled`. */
int cli_runs_fold(struct cli_runs *runs, size_t command, const struct jm_result *result,
                  struct jm_waveform *waveform);

#endif
