/* The runs of one command, and what they come to. */
#ifndef JM_RESULT_BENCHMARK_H
#define JM_RESULT_BENCHMARK_H

#include "base/index.h"
#include "base/string_list.h"
#include "stats/interval.h"

struct jm_run_sample {
    double seconds, user_seconds, system_seconds;
    struct jm_quantity joules; /* missing for a run too short to be measured on its own */
    int status;
    double peak_bytes; /* not above 0 if unknown */
};

enum jm_metric { JM_METRIC_ENERGY, JM_METRIC_TIME, JM_METRICS };

/* All zero is a run that did not have the part. */
struct jm_part_sample {
    struct jm_quantity of[JM_METRICS];
    double amount; /* of its unit */
};

/* A region of a command's runs, or a unit of work in one. A unit's figures are for one of it. */
struct jm_benchmark_part {
    char *path;     /* such as "step/forward"; "total" for the work of the whole */
    char *unit;     /* NULL for a region */
    uint32_t depth; /* 1 for a top-level region */
    JM_ARRAY(struct jm_part_sample) runs;

    /* Set by jm_benchmark_summarise(). */
    struct jm_part_sample mean;
    struct jm_quantity change[JM_METRICS];
};

/* The runs of one index were made side by side with the other commands'. */
struct jm_benchmark {
    char *name, *command;
    char *plain_name;      /* without the parameters that were added to tell it apart */
    jm_strings parameters; /* names and values in turn */
    JM_ARRAY(struct jm_run_sample) runs;
    JM_ARRAY(struct jm_benchmark_part) parts; /* parents first */
    struct jm_index part_index;
    struct jm_quantity pooled_watts; /* from one fit of all its runs; may be missing */

    /* Set by jm_benchmark_summarise(). Figures are means per run. */
    struct jm_moments times;
    struct jm_quantity seconds, joules, watts, joules_above_idle, energy_delay;
    struct jm_quantity change[JM_METRICS]; /* from the first command, as a fraction */
    size_t failures, outliers;
    bool is_pooled; /* its energy is not the mean of its runs' */
};

void jm_benchmark_free(struct jm_benchmark *benchmark);

/* NULL if it has none. */
const struct jm_benchmark_part *jm_benchmark_find_part(const struct jm_benchmark *benchmark,
                                                       const char *path, const char *unit);

/* Finds the part, or adds it. NULL without memory, and valid until the next is added. */
struct jm_benchmark_part *jm_benchmark_part(struct jm_benchmark *benchmark, const char *path,
                                            const char *unit, uint32_t depth);

/* One run's figure for a part, or for the whole if that is NULL. Work that it lacks is missing. */
struct jm_quantity jm_benchmark_figure(const struct jm_benchmark *benchmark,
                                       const struct jm_benchmark_part *part, size_t run,
                                       enum jm_metric metric);

/* In seconds. The deviation is over n - 1, and CPU times are means. NaN without enough runs. */
struct jm_run_times {
    double median, min, max, deviation, user, system;
};

int jm_benchmark_times(const struct jm_benchmark *benchmark, struct jm_run_times *times);

#endif
