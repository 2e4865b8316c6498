#include "cli/compare/rows.h"

#include "result/kernel_names.h"

#include <stdlib.h>
#include <string.h>

static bool has_side(const struct cli_row_pair *pair, int side)
{
    return !jm_is_missing(pair->figures[side][JM_METRIC_TIME]);
}

static int compare_names(const void *first, const void *second)
{
    const struct cli_row_pair *a = first, *b = second;
    int order = strcmp(a->name, b->name);
    return order != 0 ? order : strcmp(a->module ? a->module : "", b->module ? b->module : "");
}

static double size_of_change(const struct cli_row_pair *pair, enum jm_metric metric)
{
    double before = pair->figures[0][metric].value, after = pair->figures[1][metric].value;
    return fabs((isfinite(after) ? after : 0) - (isfinite(before) ? before : 0));
}

static int compare_changes(const void *first, const void *second, void *metric)
{
    double a = size_of_change(first, *(enum jm_metric *)metric),
           b = size_of_change(second, *(enum jm_metric *)metric);
    return a != b ? (a < b) - (a > b) : compare_names(first, second);
}

/* Which card a program is given changes from run to run, so the channel is left out. */
static int add_kernels(const struct jm_result *result, enum jm_kernel_list list, int side,
                       cli_row_pairs *pairs)
{
    const struct jm_kernel_rows *rows = &result->kernels.lists[list];
    for (const struct jm_result_kernel *row = rows->at; row < JM_END(*rows); row++) {
        struct cli_row_pair pair = {jm_kernel_full_name(row),
                                    list == JM_KERNELS ? jm_kernel_kind_names[row->kind] : NULL,
                                    {{JM_MISSING, JM_MISSING}, {JM_MISSING, JM_MISSING}}};
        pair.figures[side][JM_METRIC_TIME] =
            jm_exactly(row->kind == JM_KERNEL_IDLE ? 0 : row->seconds);
        pair.figures[side][JM_METRIC_ENERGY] = row->energy;
        pair.figures[side][JM_METRIC_ENERGY].flags |= jm_is_missing(row->energy) ? JM_PARTIAL : 0;
        if (JM_APPEND(*pairs, pair) != 0)
            return -ENOMEM;
    }
    return 0;
}

static int add_rows(const struct jm_result *result, enum jm_row_list list, int side,
                    cli_row_pairs *pairs)
{
    for (const struct jm_result_row *row = result->rows[list].at; row < JM_END(result->rows[list]);
         row++) {
        struct cli_row_pair pair = {
            row->name, row->module, {{JM_MISSING, JM_MISSING}, {JM_MISSING, JM_MISSING}}};
        /* Idle time takes none of the program's time on a CPU. */
        pair.figures[side][JM_METRIC_TIME] =
            row->kind == JM_ROW_IDLE ? jm_exactly(0) : row->seconds;
        pair.figures[side][JM_METRIC_ENERGY] = jm_result_total_of(result, row->energy, JM_SHARE);
        /* A function that only called others has nothing of its own to compare. */
        bool has_own = row->kind == JM_ROW_IDLE || row->seconds.value > 0 ||
                       pair.figures[side][JM_METRIC_ENERGY].value > 0;
        if (has_own && has_side(&pair, side) && JM_APPEND(*pairs, pair) != 0)
            return -ENOMEM;
    }
    return 0;
}

static enum jm_kernel_list kernels_of(enum jm_compared_list list)
{
    return list == JM_COMPARED_KERNELS ? JM_KERNELS : JM_KERNEL_SUMS;
}

bool cli_rows_exist(const struct jm_result *result, enum jm_compared_list list)
{
    return list <= JM_COMPARED_PROCESSES ? result->rows[list].count > 0
                                         : result->kernels.lists[kernels_of(list)].count > 0;
}

static int add_side(const struct jm_result *result, enum jm_compared_list list, int side,
                    cli_row_pairs *pairs)
{
    return list <= JM_COMPARED_PROCESSES ? add_rows(result, (enum jm_row_list)list, side, pairs)
                                         : add_kernels(result, kernels_of(list), side, pairs);
}

static void add_pair(struct cli_row_pair *sum, const struct cli_row_pair *added)
{
    for (int side = 0; side < 2; side++) {
        for (int metric = 0; metric < JM_METRICS; metric++)
            sum->figures[side][metric] =
                jm_quantity_sum(sum->figures[side][metric], added->figures[side][metric]);
    }
}

static void join_equal(cli_row_pairs *pairs)
{
    size_t kept = 0;
    for (size_t i = 0; i < pairs->count; i++) {
        if (kept > 0 && compare_names(&pairs->at[kept - 1], &pairs->at[i]) == 0)
            add_pair(&pairs->at[kept - 1], &pairs->at[i]);
        else
            pairs->at[kept++] = pairs->at[i];
    }
    pairs->count = kept;
}

static void join_renamed(cli_row_pairs *pairs)
{
    size_t kept = 0;
    for (size_t i = 0, end; i < pairs->count; i = end) {
        struct cli_row_pair *first = &pairs->at[i];
        for (end = i + 1; end < pairs->count && strcmp(pairs->at[end].name, first->name) == 0;)
            end++;
        size_t count = end - i;
        if (count == 2 && has_side(first, 0) != has_side(first + 1, 0) &&
            has_side(first, 1) != has_side(first + 1, 1)) {
            first->module = has_side(first, 1) ? first->module : first[1].module;
            add_pair(first, first + 1);
            count = 1;
        }
        memmove(&pairs->at[kept], first, count * sizeof *first);
        kept += count;
    }
    pairs->count = kept;
}

int cli_rows_pair(const struct jm_result *const results[2], enum jm_compared_list list,
                  enum jm_metric metric, cli_row_pairs *pairs)
{
    if (add_side(results[0], list, 0, pairs) != 0 || add_side(results[1], list, 1, pairs) != 0)
        return -ENOMEM;
    if (pairs->count == 0)
        return 0;
    qsort(pairs->at, pairs->count, sizeof *pairs->at, compare_names);
    join_equal(pairs);
    join_renamed(pairs);
    qsort_r(pairs->at, pairs->count, sizeof *pairs->at, compare_changes, &metric);
    return 0;
}
