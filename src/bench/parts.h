/* Keeps the regions and the work of each run of a command. */
#ifndef JM_BENCH_PARTS_H
#define JM_BENCH_PARTS_H

#include "result/result.h"

/* Both add to the benchmark's last run. The first takes the result of that one run. */
int jm_benchmark_add_regions(struct jm_benchmark *benchmark, const struct jm_result *run);
int jm_benchmark_add_means(struct jm_benchmark *benchmark, const struct jm_benchmark *other);

/* For a benchmark that has no parts yet. */
int jm_benchmark_copy_parts(struct jm_benchmark *copy, const struct jm_benchmark *benchmark);

#endif
