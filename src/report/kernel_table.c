#include "report/kernel_table.h"

#include "report/columns.h"

#include <stdlib.h>
#include <string.h>

struct jm_kernel_line jm_kernel_line_of(const struct jm_result_kernel *row, const char *name)
{
    bool has_kind = row->kind != JM_KERNEL_IDLE && row->members.count == 0;
    return (struct jm_kernel_line){name,        has_kind ? jm_kernel_kind_names[row->kind] : NULL,
                                   row->calls,  row->seconds,
                                   row->energy, row};
}

void jm_kernel_line_add(struct jm_kernel_line *sum, const struct jm_kernel_line *added)
{
    sum->energy = jm_energy_add(sum->energy, added->energy, sum->calls == 0);
    sum->calls += added->calls;
    sum->seconds += added->seconds;
}

void jm_kernel_table_start(struct jm_kernel_table *table, const char *heading)
{
    const char *const headings[] = {heading,  "kind",    "calls", "time",
                                    "energy", "energy%", "power", "flags"};
    jm_layout_headings(&table->layout, headings, JM_COUNT_OF(headings));
}

void jm_kernel_table_line(struct jm_kernel_table *table, size_t depth,
                          const struct jm_kernel_line *line)
{
    struct jm_layout *layout = &table->layout;
    bool has_energy = !jm_is_missing(line->energy);
    /* A percentage has no ± beside it, and a power that is this vague would only fill the table. */
    bool is_clear = line->energy.uncertainty <= line->energy.value / 2;
    jm_layout_row(layout);
    jm_layout_text(layout, 2 * depth, line->name);
    jm_layout_text(layout, 0, line->kind);
    jm_layout_figure(layout, line->calls > 0 ? jm_figure_count(line->calls) : JM_NO_FIGURE);
    jm_layout_figure(layout,
                     isnan(line->seconds) ? JM_NO_FIGURE : jm_figure_exact(line->seconds, "s"));
    jm_layout_figure(layout, has_energy ? jm_figure_or_bound(line->energy, "J") : JM_NO_FIGURE);
    jm_layout_figure(layout, is_clear && table->whole_joules > 0
                                 ? jm_figure_percent(line->energy.value, table->whole_joules)
                                 : JM_NO_FIGURE);
    jm_layout_figure(layout, is_clear && line->seconds > 0
                                 ? jm_figure_of(jm_mean_power(line->energy, line->seconds), "W")
                                 : JM_NO_FIGURE);
    jm_layout_flags(layout, line->energy.flags);
}

static int largest_first(const void *first, const void *second)
{
    const struct jm_kernel_line *a = first, *b = second;
    int order = jm_descending(a->energy.value, b->energy.value);
    order = order != 0 ? order : jm_descending(a->seconds, b->seconds);
    return order != 0 ? order : strcmp(a->name, b->name);
}

static int resolved_first(const void *first, const void *second)
{
    const struct jm_kernel_line *a = first, *b = second;
    int order =
        (int)(a->energy.flags & JM_BELOW_RESOLUTION) - (int)(b->energy.flags & JM_BELOW_RESOLUTION);
    return order != 0 ? order : largest_first(first, second);
}

void jm_kernel_lines_select(jm_kernel_lines *lines, size_t top, struct jm_quantity whole,
                            char (*rest_name)[32])
{
    if (lines->count == 0)
        return;
    /* A sum of one line would take as much room as the line. */
    size_t shown = lines->count - 1 > top ? top : lines->count;
    qsort(lines->at, lines->count, sizeof *lines->at, largest_first);
    qsort(lines->at, shown, sizeof *lines->at, resolved_first);
    if (shown == lines->count)
        return;
    struct jm_kernel_line rest = {*rest_name, .energy = JM_MISSING};
    struct jm_quantity others = jm_exactly(0);
    size_t kernels = 0;
    for (size_t i = 0; i < shown; i++)
        others = jm_quantity_sum(others, lines->at[i].energy);
    for (const struct jm_kernel_line *line = &lines->at[shown]; line < JM_END(*lines); line++) {
        jm_kernel_line_add(&rest, line);
        kernels += line->row && line->row->members.count > 0 ? line->row->members.count : 1;
    }
    rest.energy = jm_quantity_narrowed(rest.energy, jm_quantity_rest(whole, others));
    jm_format_into(*rest_name, sizeof *rest_name, "[%zu more]", kernels);
    lines->at[shown] = rest;
    lines->count = shown + 1;
}
