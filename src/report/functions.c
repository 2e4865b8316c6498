#include "report/functions.h"

#include "report/names.h"

#include <inttypes.h>
#include <stdlib.h>

/* A row's figures, or the sum of those that are not shown. */
struct line {
    const struct jm_result_row *row; /* NULL for that sum */
    struct jm_quantity seconds, energy;
};

struct table {
    const struct jm_result *result;
    struct jm_page *page;
    enum jm_row_list list;
    struct jm_layout layout;
    bool has_energy;
    double busy_seconds; /* on a CPU, of which the shares of time are shares */
    size_t hidden;
};

/* The program's own code comes first, from the largest down. */
static int compare_lines(const void *first, const void *second)
{
    const struct line *a = first, *b = second;
    int order = (int)a->row->kind - (int)b->row->kind;
    order = order != 0 ? order : jm_descending(a->energy.value, b->energy.value);
    order = order != 0 ? order : jm_descending(a->seconds.value, b->seconds.value);
    return order != 0 ? order : (a->row > b->row) - (a->row < b->row);
}

static struct line line_of(const struct table *table, const struct jm_result_row *row)
{
    return (struct line){row, row->seconds,
                         jm_result_total_of(table->result, row->energy, JM_SHARE)};
}

/* A function that only called others has nothing of its own to show. */
static size_t list_lines(struct table *table, struct line *lines)
{
    const struct jm_result_rows *rows = &table->result->rows[table->list];
    size_t count = 0;
    for (const struct jm_result_row *row = rows->at; row < JM_END(*rows); row++) {
        struct line line = line_of(table, row);
        table->has_energy |= !jm_is_missing(line.energy);
        if (table->list != JM_FUNCTIONS || line.seconds.value > 0 || line.energy.value > 0)
            lines[count++] = line;
    }
    qsort(lines, count, sizeof *lines, compare_lines);
    return count;
}

static double busy_seconds(const struct jm_result_rows *rows)
{
    double sum = 0;
    for (const struct jm_result_row *row = rows->at; row < JM_END(*rows); row++)
        sum += row->kind == JM_ROW_IDLE || jm_is_missing(row->seconds) ? 0 : row->seconds.value;
    return sum;
}

/*
 * The ± of hundreds of small rows would add up to nothing of use. But the rest is also the whole
 * less the rows that are shown, so its ± is no more than all of theirs.
 */
static struct line sum_rest(const struct table *table, const struct line *lines, size_t count,
                            size_t from)
{
    struct line rest = {NULL, JM_MISSING, JM_MISSING}, shown = {NULL, jm_exactly(0), jm_exactly(0)};
    struct jm_quantity total = jm_result_total(table->result, NULL, JM_INCLUSIVE);
    for (size_t i = 0; i < count; i++) {
        struct line *sum = i >= from && i < from + table->hidden ? &rest : &shown;
        sum->seconds = jm_quantity_sum(sum->seconds, lines[i].seconds);
        sum->energy = jm_quantity_sum(sum->energy, lines[i].energy);
    }
    double unexplained = fabs(total.value - shown.energy.value - rest.energy.value);
    rest.energy.uncertainty =
        fmin(rest.energy.uncertainty, total.uncertainty + shown.energy.uncertainty + unexplained);
    /* Samples fall independently, so the errors of the times add in squares. */
    double variance = 0;
    for (size_t i = from; i < from + table->hidden; i++)
        variance += lines[i].seconds.uncertainty > 0 ? pow(lines[i].seconds.uncertainty, 2) : 0;
    rest.seconds.uncertainty = sqrt(variance);
    if (!jm_is_unresolved(rest.seconds))
        rest.seconds.flags &= ~(uint32_t)JM_BELOW_RESOLUTION;
    if (!jm_is_unresolved(rest.energy))
        rest.energy.flags &= ~(uint32_t)JM_BELOW_RESOLUTION;
    return rest;
}

/* A row names its largest members, and the JSON has them all. */
static void add_members(struct table *table, const struct jm_result_row *group)
{
    struct jm_text names = {0};
    size_t named = 0, count = group->members.count, width = jm_page_name_width(table->page);
    struct line *members = calloc(count + 1, sizeof *members);
    names.failed = !members;
    for (size_t i = 0; members && i < count; i++)
        members[i] = line_of(table, &table->result->rows[JM_FUNCTIONS].at[group->members.at[i]]);
    if (members)
        qsort(members, count, sizeof *members, compare_lines);
    for (; members && named < count && (named < 2 || names.length < width / 2); named++) {
        jm_text_add(&names, named > 0 ? " + " : "");
        jm_name_shorten(&names, members[named].row->name, width / 2);
    }
    if (named < count)
        jm_text_printf(&names, " + %zu more", count - named);
    jm_layout_taking_text(&table->layout, &names);
    free(members);
}

static void add_names(struct table *table, const struct jm_result_row *row)
{
    char text[48] = "";
    if (!row) {
        jm_format_into(text, sizeof text, "[%zu more]", table->hidden);
        jm_layout_text(&table->layout, 0, text);
        *text = '\0';
    } else if (table->list == JM_FUNCTION_GROUPS) {
        add_members(table, row);
    } else {
        jm_page_name(table->page, &table->layout, row->name);
    }
    if (row && row->pid > 0)
        jm_format_into(text, sizeof text, "%" PRIu32, row->pid);
    else if (row && row->processes > 1)
        jm_format_into(text, sizeof text, "%" PRIu32 " processes", row->processes);
    jm_page_name(table->page, &table->layout, row && row->module ? row->module : text);
}

static struct jm_figure share_figure(struct jm_quantity part, double whole)
{
    return jm_is_missing(part) || jm_is_noise(part) ? JM_NO_FIGURE
                                                    : jm_figure_percent(part.value, whole);
}

/*
 * An error in the time mostly carries over to the energy, and cancels in their ratio. So the power
 * is known as well as the less certain of the two. Other programs' energy has no time to go with
 * it.
 */
static struct jm_figure power_figure(const struct line *line)
{
    struct jm_quantity power = {line->energy.value / line->seconds.value, 0, line->energy.flags};
    power.uncertainty = power.value * fmax(line->energy.uncertainty / line->energy.value,
                                           line->seconds.uncertainty / line->seconds.value);
    return !isfinite(power.value) || jm_is_noise(line->energy) || jm_is_noise(line->seconds) ||
                   (line->row && line->row->kind == JM_ROW_IDLE)
               ? JM_NO_FIGURE
               : jm_figure_of(power, "W");
}

static struct jm_figure inclusive_figure(const struct table *table, const struct jm_result_row *row)
{
    if (!row || row->kind != JM_ROW_CODE || jm_is_missing(row->inclusive_seconds))
        return JM_NO_FIGURE;
    return table->has_energy
               ? jm_figure_or_bound(jm_result_total_of(table->result, row->energy, JM_INCLUSIVE),
                                    "J")
               : jm_figure_or_bound(row->inclusive_seconds, "s");
}

static void add_line(struct table *table, const struct line *line)
{
    struct jm_layout *layout = &table->layout;
    bool is_idle = line->row && line->row->kind == JM_ROW_IDLE;
    jm_layout_row(layout);
    add_names(table, line->row);
    jm_layout_figure(layout, jm_is_missing(line->seconds) ? JM_NO_FIGURE
                                                          : jm_figure_or_bound(line->seconds, "s"));
    jm_layout_figure(layout, is_idle || (table->has_energy && !table->page->style->is_wide)
                                 ? JM_NO_FIGURE
                                 : share_figure(line->seconds, table->busy_seconds));
    jm_layout_figure(layout,
                     table->has_energy ? jm_figure_or_bound(line->energy, "J") : JM_NO_FIGURE);
    jm_layout_figure(
        layout,
        share_figure(line->energy, jm_result_total(table->result, NULL, JM_INCLUSIVE).value));
    jm_layout_figure(layout, power_figure(line));
    jm_layout_figure(layout, inclusive_figure(table, line->row));
    jm_layout_flags(layout, line->energy.flags | line->seconds.flags);
}

/*
 * Unless the user has chosen their number, the rows end where only upper bounds are left, of one or
 * two samples each. A few are still named, as a hint of what a very short run did.
 */
static size_t rows_to_show(const struct jm_page *page, const struct line *lines, size_t count,
                           size_t top)
{
    enum { FEWEST = 3 };
    size_t telling = count;
    while (top == 0 && telling > FEWEST && jm_is_noise(lines[telling - 1].seconds))
        telling--;
    top = jm_page_top(page, top);
    /* A sum of one row would take as much room as the row. */
    return telling < top && telling + 1 < count ? telling : top;
}

static void write_table(const struct jm_result *result, enum jm_row_list list, size_t top,
                        struct jm_page *page)
{
    const char *const headings[] = {jm_row_nouns[list],
                                    list == JM_PROCESSES ? "pid" : "module",
                                    "CPU time",
                                    "time%",
                                    "energy",
                                    "energy%",
                                    "power",
                                    "with callees",
                                    "flags"};
    struct table table = {
        result, page, list,
        .busy_seconds = busy_seconds(&result->rows[list == JM_PROCESSES ? list : JM_FUNCTIONS])};
    struct line *lines = calloc(result->rows[list].count + 1, sizeof *lines);
    size_t count = lines ? list_lines(&table, lines) : 0, of_code = 0;
    page->out->failed |= !lines;
    while (of_code < count && lines[of_code].row->kind == JM_ROW_CODE)
        of_code++;
    top = rows_to_show(page, lines, of_code, top);
    table.hidden = of_code > top ? of_code - top : 0;
    /* One module's sum says nothing that the functions do not. */
    if (list == JM_MODULES && of_code < 2)
        count = 0;
    if (count > 0)
        jm_layout_headings(&table.layout, headings, JM_COUNT_OF(headings));
    for (size_t i = 0; i < count; i++) {
        struct line line = lines[i];
        if (i == top && table.hidden > 0) {
            line = sum_rest(&table, lines, count, top);
            i += table.hidden - 1;
        }
        add_line(&table, &line);
    }
    jm_page_table(page, jm_row_list_keys[list], &table.layout);
    free(lines);
}

void jm_functions_write(const struct jm_result *result, size_t top, struct jm_page *page)
{
    static const enum jm_row_list order[] = {JM_FUNCTIONS, JM_FUNCTION_GROUPS, JM_MODULES,
                                             JM_PROCESSES};
    for (size_t i = 0; i < JM_COUNT_OF(order); i++) {
        if (result->rows[order[i]].count > 0)
            write_table(result, order[i], top, page);
    }
}

void jm_functions_explain(const struct jm_result *result, struct jm_page *page)
{
    const struct jm_result_sampling *sampling = &result->sampling;
    struct jm_text note = {0};
    if (result->rows[JM_FUNCTIONS].count == 0 || !(sampling->rate > 0))
        return;
    jm_text_printf(
        &note, "The figures for functions come from %" PRIu64 " samples, taken %.6g times a second",
        sampling->samples, sampling->rate);
    if (sampling->lost_samples > 0)
        jm_text_printf(&note, ", and %" PRIu64 " more were lost", sampling->lost_samples);
    jm_text_add(&note, ".");
    if (jm_result_is_estimated(result))
        jm_text_add(
            &note,
            " The estimate gives them all one power, so it ranks them as their CPU time does.");
    else if (!jm_is_missing(jm_result_total(result, NULL, JM_INCLUSIVE)))
        jm_text_add(
            &note, " A function's energy includes its share of the base power, which the processor "
                   "draws whatever it runs. The power shown is for one thread in that function.");
    jm_page_note(page, JM_NOTE_PLAIN, &note);
}
