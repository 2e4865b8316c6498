#include "report/launches.h"

#include "report/kernel_table.h"
#include "result/kernel_merge.h"
#include "result/kernel_names.h"
#include "result/sums.h"

#include <stdlib.h>

struct view {
    const struct jm_result *result;
    size_t top;
    struct jm_kernel_line *sums;     /* of each region, with the regions inside it */
    uint32_t *shown_as;              /* each region itself, or the one around it that is shown */
    struct jm_result_kernels summed; /* over the devices, and by those regions */
    jm_strings names;
    struct jm_kernel_table table;
};

/*
 * The ± of its kernels would add up to little of use, so a region shows the figures that the fit
 * has for it on the GPUs. Those include the pauses between its kernels.
 */
static struct jm_kernel_line heading_of(const struct view *view, uint32_t index)
{
    const struct jm_result *result = view->result;
    const struct jm_result_region *region = &result->regions.at[index];
    struct jm_kernel_line line = view->sums[index];
    struct jm_quantity fitted = JM_MISSING;
    for (size_t c = 0; c < result->channels.count; c++) {
        struct jm_quantity part = region->energy[c].of[JM_INCLUSIVE];
        if (!(part.flags & JM_NOT_CHARGED) &&
            jm_kernel_find(&result->kernels.lists[JM_KERNELS], result->channels.at[c].name, NULL))
            fitted = jm_quantity_sum(fitted, part);
    }
    line.kind = "(region)";
    if (region->gpu_seconds > 0 && !jm_is_missing(fitted)) {
        line.seconds = region->gpu_seconds;
        line.energy = fitted;
    }
    return line;
}

static void sum_regions(struct view *view)
{
    const struct jm_result *result = view->result;
    const struct jm_kernel_rows *launches = &result->kernels.lists[JM_LAUNCHES];
    for (size_t r = 0; r < result->regions.count; r++)
        view->sums[r] = (struct jm_kernel_line){result->regions.at[r].name, .energy = JM_MISSING};
    for (const struct jm_result_kernel *row = launches->at; row < JM_END(*launches); row++) {
        struct jm_kernel_line line = jm_kernel_line_of(row, NULL);
        if (row->region != JM_TOP_LEVEL && row->calls > 0)
            jm_kernel_line_add(&view->sums[row->region], &line);
    }
    for (uint32_t r = (uint32_t)result->regions.count; r-- > 0;) {
        uint32_t parent = result->regions.at[r].parent;
        struct jm_kernel_line *sum = &view->sums[r];
        if (parent != JM_TOP_LEVEL && sum->calls > 0)
            jm_kernel_line_add(&view->sums[parent], sum);
    }
}

/* A parent is at least as long as its child and has a lower number, so it always comes first. */
static int longest_first(const void *first, const void *second, void *sums)
{
    const struct jm_kernel_line *lines = sums;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    int order = jm_descending(lines[a].seconds, lines[b].seconds);
    return order != 0 ? order : (a > b) - (a < b);
}

static size_t depth_of(const struct jm_result *result, uint32_t region)
{
    size_t depth = 0;
    for (; region != JM_TOP_LEVEL; region = result->regions.at[region].parent)
        depth++;
    return depth;
}

/* The kernels of a region that is not shown go to the one around it. */
static int choose_regions(struct view *view, struct jm_launch_limits limits)
{
    const struct jm_result *result = view->result;
    size_t count = result->regions.count, chosen = 0;
    uint32_t *order = calloc(count + 1, sizeof *order);
    if (!order)
        return jm_out_of_memory();
    for (uint32_t r = 0; r < count; r++) {
        order[r] = r;
        view->shown_as[r] = JM_TOP_LEVEL;
    }
    qsort_r(order, count, sizeof *order, longest_first, view->sums);
    for (size_t i = 0; i < count && chosen < limits.most_regions; i++) {
        if (view->sums[order[i]].calls == 0 ||
            (limits.depth > 0 && depth_of(result, order[i]) > limits.depth))
            continue;
        view->shown_as[order[i]] = order[i];
        chosen++;
    }
    for (uint32_t r = 0; r < count; r++) {
        if (view->shown_as[r] != r && result->regions.at[r].parent != JM_TOP_LEVEL)
            view->shown_as[r] = view->shown_as[result->regions.at[r].parent];
    }
    free(order);
    return 0;
}

static int list_kernels(const struct view *view, uint32_t region, jm_kernel_lines *lines)
{
    const struct jm_kernel_rows *kernels = &view->summed.lists[JM_KERNELS],
                                *launches = &view->summed.lists[JM_LAUNCHES];
    for (const struct jm_result_kernel *row = launches->at; row < JM_END(*launches); row++) {
        if (row->region != region)
            continue;
        const struct jm_result_kernel *kernel = jm_kernel_find(kernels, row->channel, row->name);
        struct jm_kernel_line line = jm_kernel_line_of(row, view->names.at[kernel - kernels->at]);
        if (row->calls == kernel->calls)
            line.energy = jm_quantity_narrowed(line.energy, kernel->energy);
        if (JM_APPEND(*lines, line) != 0)
            return -ENOMEM;
    }
    return 0;
}

/* Below the line of their region. If that has no calls, it is given their sum. */
static int add_kernels(struct view *view, uint32_t region, size_t depth,
                       struct jm_kernel_line heading)
{
    jm_kernel_lines lines = {0};
    struct jm_kernel_line own = {heading.name, .energy = JM_MISSING};
    char rest_name[32];
    int status = list_kernels(view, region, &lines);
    for (size_t i = 0; i < lines.count; i++)
        jm_kernel_line_add(&own, &lines.at[i]);
    if (heading.calls + own.calls > 0)
        jm_kernel_table_line(&view->table, depth, heading.calls > 0 ? &heading : &own);
    jm_kernel_lines_select(&lines, view->top, JM_MISSING, &rest_name);
    for (size_t i = 0; i < lines.count; i++)
        jm_kernel_table_line(&view->table, depth + 1, &lines.at[i]);
    free(lines.at);
    return status;
}

static int add_region(const struct jm_result_region *region, uint32_t depth, void *arg)
{
    struct view *view = arg;
    uint32_t index = (uint32_t)(region - view->result->regions.at);
    return view->shown_as[index] == index ? add_kernels(view, index, depth, heading_of(view, index))
                                          : 0;
}

static int fill(struct view *view, struct jm_launch_limits limits)
{
    const struct jm_result *result = view->result;
    const struct jm_kernel_mapping mapping = {view->shown_as, JM_TOP_LEVEL,
                                              .renamed = &(struct jm_renamed_channel){NULL, ""},
                                              .renamed_count = 1};
    const char *rest = JM_OUTSIDE_NAME;
    sum_regions(view);
    if (choose_regions(view, limits) != 0 ||
        jm_kernels_merge(&view->summed, &result->kernels, &mapping) != 0 ||
        jm_kernels_short_names(&view->summed, &view->names) != 0)
        return -ENOMEM;
    for (size_t r = 0; r < result->regions.count; r++)
        rest = view->sums[r].calls > 0 && view->shown_as[r] == JM_TOP_LEVEL ? "[elsewhere]" : rest;
    jm_kernel_table_start(&view->table, "launched by");
    if (jm_result_walk(result, add_region, view) != 0)
        return -ENOMEM;
    return add_kernels(view, JM_TOP_LEVEL, 0, (struct jm_kernel_line){rest, .energy = JM_MISSING});
}

int jm_launches_write(const struct jm_result *result, struct jm_launch_limits limits,
                      struct jm_page *page)
{
    if (result->kernels.lists[JM_LAUNCHES].count == 0)
        return 0;
    struct view view = {result, limits.top,
                        .sums = calloc(result->regions.count + 1, sizeof *view.sums),
                        .shown_as = calloc(result->regions.count + 1, sizeof *view.shown_as)};
    int status = view.sums && view.shown_as ? fill(&view, limits) : jm_out_of_memory();
    jm_page_table(page, "launches", &view.table.layout);
    free(view.sums);
    free(view.shown_as);
    jm_result_kernels_free(&view.summed);
    jm_strings_free(&view.names);
    return status;
}
