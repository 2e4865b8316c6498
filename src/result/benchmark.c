#include "result/benchmark.h"

#include <stdlib.h>

void jm_benchmark_free(struct jm_benchmark *benchmark)
{
    free(benchmark->name);
    free(benchmark->command);
    free(benchmark->runs.at);
}
