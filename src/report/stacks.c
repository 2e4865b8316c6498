#include "report/stacks.h"

#include "base/number.h"
#include "result/sums.h"

#include <stdlib.h>

static int add_frame(struct jm_stacks *stacks, struct jm_result_frame frame)
{
    return JM_APPEND(stacks->frames, frame);
}

/* A label with one frame. */
static int add_named(struct jm_stacks *stacks, const char *name, uint32_t parent, double seconds,
                     double joules)
{
    struct jm_result_frame frame = {(uint32_t)stacks->labels.count, parent, 0, seconds, joules};
    return JM_APPEND(stacks->labels, (struct jm_stack_label){.name = name}) == 0
               ? add_frame(stacks, frame)
               : -ENOMEM;
}

static int add_rows(struct jm_stacks *stacks, const struct jm_result *result, enum jm_row_list list)
{
    const struct jm_result_rows *rows = &result->rows[list];
    bool *has_frame = calloc(rows->count, sizeof *has_frame);
    int status = has_frame ? 0 : jm_out_of_memory();
    stacks->is_cpu_time = true;
    for (size_t i = 0; i < result->frames.count && status == 0; i++) {
        has_frame[result->frames.at[i].function] = true;
        status = add_frame(stacks, result->frames.at[i]);
    }
    for (uint32_t i = 0; i < rows->count && status == 0; i++) {
        const struct jm_result_row *row = &rows->at[i];
        status = JM_APPEND(stacks->labels,
                           (struct jm_stack_label){row->name, row->module, row->file, row->line});
        if (status == 0 && !has_frame[i])
            status = add_frame(
                stacks,
                (struct jm_result_frame){i, JM_TOP_LEVEL, row->samples, row->seconds.value,
                                         jm_result_total_of(result, row->energy, JM_SHARE).value});
    }
    for (size_t i = 0; i < stacks->frames.count && status == 0; i++) {
        if (rows->at[stacks->frames.at[i].function].kind == JM_ROW_IDLE)
            stacks->frames.at[i].seconds = 0;
    }
    free(has_frame);
    return status;
}

static double positive(double value)
{
    return value > 0 && isfinite(value) ? value : 0;
}

struct regions {
    const struct jm_result *result;
    struct jm_stacks *stacks;
    uint32_t *places;       /* each region's frame */
    double seconds, joules; /* that are left outside them */
};

/* Shares add up even where threads overlap. A region's own is what its children leave of it. */
static int add_region(const struct jm_result_region *region, uint32_t depth, void *arg)
{
    struct regions *regions = arg;
    double share = positive(jm_result_total(regions->result, region, JM_SHARE).value);
    uint32_t parent = depth > 0 ? regions->places[region->parent] : JM_TOP_LEVEL;
    if (depth > 0) {
        regions->stacks->frames.at[parent].joules -= share;
    } else {
        regions->joules -= share;
        regions->seconds -= region->seconds;
    }
    return add_named(regions->stacks, region->name, parent, region->exclusive_seconds, share);
}

static int add_regions(struct jm_stacks *stacks, const struct jm_result *result)
{
    struct regions regions = {result, stacks, jm_result_places(result),
                              result->seconds * jm_max(result->ranks, 1),
                              jm_result_total(result, NULL, JM_INCLUSIVE).value};
    int status = regions.places ? jm_result_walk(result, add_region, &regions) : jm_out_of_memory();
    free(regions.places);
    return status != 0 ? status
                       : add_named(stacks, result->regions.count > 0 ? JM_OUTSIDE_NAME : "total",
                                   JM_TOP_LEVEL, regions.seconds, regions.joules);
}

static int add_benchmarks(struct jm_stacks *stacks, const struct jm_result *result)
{
    for (const struct jm_benchmark *own = result->benchmarks.at; own < JM_END(result->benchmarks);
         own++) {
        if (add_named(stacks, own->name, JM_TOP_LEVEL, own->seconds.value, own->joules.value) != 0)
            return -ENOMEM;
    }
    return 0;
}

int jm_stacks_make(struct jm_stacks *stacks, const struct jm_result *result)
{
    *stacks = (struct jm_stacks){0};
    if (result->kind == JM_RESULT_COMPARISON)
        return jm_fail(EINVAL, "a comparison has no stacks. Save each result in this format, and "
                               "compare them in the viewer");
    int status = result->kind == JM_RESULT_BENCH        ? add_benchmarks(stacks, result)
                 : result->rows[JM_FUNCTIONS].count > 0 ? add_rows(stacks, result, JM_FUNCTIONS)
                 : result->regions.count == 0 && result->rows[JM_PROCESSES].count > 0
                     ? add_rows(stacks, result, JM_PROCESSES)
                     : add_regions(stacks, result);
    for (struct jm_result_frame *frame = stacks->frames.at; frame < JM_END(stacks->frames);
         frame++) {
        frame->seconds = positive(frame->seconds);
        frame->joules = positive(frame->joules);
        stacks->has_energy |= frame->joules > 0;
        stacks->is_estimated = stacks->has_energy && jm_result_is_estimated(result);
    }
    return status;
}

void jm_stacks_free(struct jm_stacks *stacks)
{
    free(stacks->labels.at);
    free(stacks->frames.at);
}

uint64_t jm_rounding_next(struct jm_rounding *rounding, double value)
{
    /* Viewers count in signed 64 bits. */
    double wanted = jm_min(value, 0x1p62 * rounding->unit) / rounding->unit + rounding->carried;
    double whole = value > 0 ? jm_max(round(wanted), 0) : 0;
    rounding->carried = wanted - whole;
    return (uint64_t)whole;
}
