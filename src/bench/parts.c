#include "bench/parts.h"

#include "result/per_unit.h"
#include "result/sums.h"

struct adding {
    struct jm_benchmark *benchmark;
    const struct jm_result *run;
    struct jm_work_totals work;
};

static int add_sample(struct jm_benchmark *benchmark, const char *path, const char *unit,
                      uint32_t depth, struct jm_part_sample sample)
{
    struct jm_benchmark_part *part = jm_benchmark_part(benchmark, path, unit, depth);
    size_t count = benchmark->runs.count;
    if (!part)
        return -ENOMEM;
    bool is_repeated = part->runs.count == count;
    if (JM_EXTEND(part->runs, count) != 0)
        return -ENOMEM;
    /* A region named "a/b" has the path of a "b" inside an "a". */
    for (int metric = 0; metric < JM_METRICS && is_repeated && !unit; metric++)
        sample.of[metric] = jm_quantity_sum(sample.of[metric], part->runs.at[count - 1].of[metric]);
    part->runs.at[count - 1] = sample;
    return 0;
}

static int add_work(struct adding *adding, uint32_t region, const char *path, uint32_t depth)
{
    const jm_work_amounts *work = jm_work_totals_of(&adding->work, region);
    int status = 0;
    for (size_t i = 0; i < work->count && status == 0; i++) {
        struct jm_per_unit each = jm_per_unit_of(adding->run, region, work->at[i].amount);
        status = add_sample(adding->benchmark, path, work->at[i].unit, depth,
                            (struct jm_part_sample){
                                {[JM_METRIC_ENERGY] = each.joules, [JM_METRIC_TIME] = each.seconds},
                                work->at[i].amount});
    }
    return status;
}

static int add_region(const struct jm_result_region *region, uint32_t depth, void *arg)
{
    struct adding *adding = arg;
    uint32_t index = (uint32_t)(region - adding->run->regions.at);
    struct jm_text path = {0};
    struct jm_part_sample sample = {
        .of = {[JM_METRIC_ENERGY] = jm_result_total(adding->run, region, JM_INCLUSIVE),
               [JM_METRIC_TIME] = jm_region_expected_seconds(region)}};
    jm_result_path(adding->run, index, &path);
    int status =
        path.failed ? jm_out_of_memory()
                    : add_sample(adding->benchmark, jm_text_string(&path), NULL, depth + 1, sample);
    if (status == 0)
        status = add_work(adding, index, jm_text_string(&path), depth + 1);
    jm_text_free(&path);
    return status;
}

int jm_benchmark_add_regions(struct jm_benchmark *benchmark, const struct jm_result *run)
{
    struct adding adding = {.benchmark = benchmark, .run = run};
    int status = jm_work_totals_make(&adding.work, run);
    if (status == 0 && (status = add_work(&adding, JM_TOP_LEVEL, "total", 0)) == 0)
        status = jm_result_walk(run, add_region, &adding);
    jm_work_totals_free(&adding.work);
    return status;
}

int jm_benchmark_add_means(struct jm_benchmark *benchmark, const struct jm_benchmark *other)
{
    int status = 0;
    for (size_t i = 0; i < other->parts.count && status == 0; i++) {
        const struct jm_benchmark_part *part = &other->parts.at[i];
        status = add_sample(benchmark, part->path, part->unit, part->depth, part->mean);
    }
    return status;
}

int jm_benchmark_copy_parts(struct jm_benchmark *copy, const struct jm_benchmark *benchmark)
{
    for (size_t i = 0; i < benchmark->parts.count; i++) {
        const struct jm_benchmark_part *part = &benchmark->parts.at[i];
        struct jm_benchmark_part *own =
            jm_benchmark_part(copy, part->path, part->unit, part->depth);
        if (!own)
            return -ENOMEM;
        own->runs = part->runs;
        if (JM_DUPLICATE(own->runs) != 0)
            return -ENOMEM;
    }
    return 0;
}
