/* What a command's runs come to, and how they compare with the first command's. */
#ifndef JM_BENCH_SUMMARY_H
#define JM_BENCH_SUMMARY_H

#include "result/benchmark.h"

/* `first` is NULL for the first command, which must have been summarised before the others. */
int jm_benchmark_summarise(struct jm_benchmark *benchmark, const struct jm_benchmark *first,
                           struct jm_quantity idle_watts);

/* Over its runs, of a part or, for NULL, of the whole. Missing if one of them is. */
struct jm_quantity jm_benchmark_mean(const struct jm_benchmark *benchmark,
                                     const struct jm_benchmark_part *part, enum jm_metric metric);

#endif
