#include "result/benchmark.h"

#include <stdlib.h>
#include <string.h>

static void free_part(struct jm_benchmark_part *part)
{
    free(part->path);
    free(part->unit);
    free(part->runs.at);
}

void jm_benchmark_free(struct jm_benchmark *benchmark)
{
    for (size_t i = 0; i < benchmark->parts.count; i++)
        free_part(&benchmark->parts.at[i]);
    free(benchmark->parts.at);
    jm_index_free(&benchmark->part_index);
    jm_strings_free(&benchmark->parameters);
    free(benchmark->name);
    free(benchmark->plain_name);
    free(benchmark->command);
    free(benchmark->runs.at);
}

const struct jm_benchmark_part *jm_benchmark_find_part(const struct jm_benchmark *benchmark,
                                                       const char *path, const char *unit)
{
    uint32_t hash = jm_hash_string(path), item;
    for (size_t cursor = 0; jm_index_next(&benchmark->part_index, hash, &cursor, &item);) {
        const struct jm_benchmark_part *part = &benchmark->parts.at[item];
        if (strcmp(part->path, path) == 0 &&
            (unit && part->unit ? strcmp(part->unit, unit) == 0 : unit == part->unit))
            return part;
    }
    return NULL;
}

struct jm_benchmark_part *jm_benchmark_part(struct jm_benchmark *benchmark, const char *path,
                                            const char *unit, uint32_t depth)
{
    const struct jm_benchmark_part *found = jm_benchmark_find_part(benchmark, path, unit);
    if (found)
        return &benchmark->parts.at[found - benchmark->parts.at];
    size_t count = benchmark->parts.count;
    struct jm_benchmark_part part = {
        .path = strdup(path), .unit = unit ? strdup(unit) : NULL, .depth = depth};
    if (!part.path || (unit && !part.unit) || JM_RESERVE(benchmark->parts, count + 1) != 0 ||
        jm_index_add(&benchmark->part_index, jm_hash_string(path), count) != 0) {
        free_part(&part);
        (void)jm_out_of_memory();
        return NULL;
    }
    benchmark->parts.at[benchmark->parts.count++] = part;
    return &benchmark->parts.at[count];
}

struct jm_quantity jm_benchmark_figure(const struct jm_benchmark *benchmark,
                                       const struct jm_benchmark_part *part, size_t run,
                                       enum jm_metric metric)
{
    if (!part)
        return metric == JM_METRIC_TIME ? jm_exactly(benchmark->runs.at[run].seconds)
                                        : benchmark->runs.at[run].joules;
    struct jm_part_sample sample =
        run < part->runs.count ? part->runs.at[run] : (struct jm_part_sample){0};
    return part->unit && !(sample.amount > 0) ? JM_MISSING : sample.of[metric];
}

int jm_benchmark_times(const struct jm_benchmark *benchmark, struct jm_run_times *times)
{
    size_t count = benchmark->runs.count;
    struct jm_moments moments = {0};
    double *sorted = calloc(count + 1, sizeof *sorted), user = 0, system = 0;
    *times = (struct jm_run_times){NAN, NAN, NAN, NAN, NAN, NAN};
    if (!sorted)
        return jm_out_of_memory();
    for (size_t i = 0; i < count; i++) {
        jm_moments_add(&moments, sorted[i] = benchmark->runs.at[i].seconds);
        user += benchmark->runs.at[i].user_seconds;
        system += benchmark->runs.at[i].system_seconds;
    }
    jm_sort_doubles(sorted, count);
    if (count > 0)
        *times = (struct jm_run_times){
            (sorted[(count - 1) / 2] + sorted[count / 2]) / 2,
            moments.min,
            moments.max,
            count > 1 ? sqrt(moments.sum_square_deviation / (double)(count - 1)) : NAN,
            user / (double)count,
            system / (double)count};
    free(sorted);
    return 0;
}
