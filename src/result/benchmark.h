/* The runs of one command, and what they come to. */
#ifndef JM_RESULT_BENCHMARK_H
#define JM_RESULT_BENCHMARK_H

#include "base/array.h"
#include "stats/interval.h"

struct jm_run_sample {
    double seconds, user_seconds, system_seconds;
    struct jm_quantity joules; /* missing for a run too short to be measured on its own */
    int status;
};

enum jm_metric { JM_METRIC_ENERGY, JM_METRIC_TIME, JM_METRICS };

/* The runs of one index were made side by side with the other commands'. */
struct jm_benchmark {
    char *name, *command;
    JM_ARRAY(struct jm_run_sample) runs;
    struct jm_quantity pooled_watts; /* from one fit of all its runs; may be missing */

    /* Set by jm_benchmark_summarise(). Figures are means per run. */
    struct jm_moments times;
    struct jm_quantity seconds, joules, watts, joules_above_idle, energy_delay;
    struct jm_quantity change[JM_METRICS]; /* from the first command, as a fraction */
    size_t failures, outliers;
    bool is_pooled; /* its energy is not the mean of its runs' */
};

void jm_benchmark_free(struct jm_benchmark *benchmark);

#endif
