#include "report/benchmarks.h"

#include "report/changes.h"
#include "result/labels.h"

#include <stdlib.h>

struct view {
    const struct jm_result *result;
    const struct jm_report_options *options;
    struct jm_page *page;
    size_t *by_time; /* the commands' places, the fastest first */
    bool has_energy;
};

static int compare_times(const void *first, const void *second, void *result)
{
    const struct jm_benchmark *all = ((const struct jm_result *)result)->benchmarks.at;
    size_t a = *(const size_t *)first, b = *(const size_t *)second;
    int order = jm_descending(-all[a].seconds.value, -all[b].seconds.value);
    return order != 0 ? order : (a > b) - (a < b);
}

static const struct jm_benchmark *command_at(const struct view *view, size_t row)
{
    return &view->result->benchmarks
                .at[view->options->order == JM_ORDER_BY_TIME ? view->by_time[row] : row];
}

static struct jm_figure time_of(const struct view *view, struct jm_quantity seconds)
{
    const char *unit = view->options->time_unit;
    return unit ? jm_figure_in(seconds, unit) : jm_figure_of(seconds, "s");
}

static struct jm_figure if_known(struct jm_quantity quantity, const char *unit, bool has_energy)
{
    return has_energy ? jm_figure_of(quantity, unit) : JM_NO_FIGURE;
}

static void add_row(struct jm_layout *layout, const struct view *view,
                    const struct jm_benchmark *benchmark)
{
    const struct jm_labels *labels = &view->result->labels;
    bool has_energy = view->has_energy;
    struct jm_text flags = {0};
    if (benchmark->failures > 0)
        jm_text_printf(&flags, "%zu failed%s", benchmark->failures,
                       benchmark->joules.flags ? ", " : "");
    jm_flags_write(&flags, benchmark->joules.flags, "", ", ");
    jm_layout_row(layout);
    jm_layout_text(layout, 0, benchmark->name);
    jm_layout_figure(layout, jm_figure_count(benchmark->runs.count));
    jm_layout_figure(layout, time_of(view, benchmark->seconds));
    jm_layout_figure(layout, jm_figure_of(benchmark->joules, "J"));
    jm_layout_figure(layout, if_known(benchmark->joules_above_idle, "J", has_energy));
    jm_layout_figure(layout, if_known(benchmark->watts, "W", has_energy));
    jm_layout_figure(layout, if_known(benchmark->energy_delay, "J·s", has_energy));
    jm_layout_figure(layout,
                     if_known(jm_carbon_grams(labels, benchmark->joules), "g", labels->has_carbon));
    jm_layout_taking_text(layout, &flags);
}

static void write_spreads(const struct view *view)
{
    static const char *const headings[] = {"time of a run", "median", "range", "user", "system"};
    struct jm_layout layout = {0};
    jm_layout_headings(&layout, headings, JM_COUNT_OF(headings));
    for (size_t i = 0; i < view->result->benchmarks.count; i++) {
        struct jm_run_times times;
        view->page->out->failed |= jm_benchmark_times(command_at(view, i), &times) != 0;
        struct jm_figure longest = time_of(view, jm_exactly(times.max)),
                         range = jm_figure_in(jm_exactly(times.min), longest.unit);
        jm_format_into(range.error, sizeof range.error, "… %s", longest.value);
        jm_layout_row(&layout);
        jm_layout_text(&layout, 0, command_at(view, i)->name);
        jm_layout_figure(&layout, time_of(view, jm_exactly(times.median)));
        jm_layout_figure(&layout, isnan(times.min) ? longest : range);
        jm_layout_figure(&layout, time_of(view, jm_exactly(times.user)));
        jm_layout_figure(&layout, time_of(view, jm_exactly(times.system)));
    }
    jm_page_table(view->page, "spreads", &layout);
}

static void write_changes(const struct view *view)
{
    static const char *const headings[] = {"against the first", "time", "", "energy", ""};
    struct jm_layout layout = {0};
    jm_layout_headings(&layout, headings, JM_COUNT_OF(headings));
    for (size_t row = 0; row < view->result->benchmarks.count; row++) {
        size_t i = view->options->order == JM_ORDER_AS_GIVEN ? row : view->by_time[row];
        const struct jm_benchmark *benchmark = &view->result->benchmarks.at[i];
        if (i == 0)
            continue;
        jm_layout_row(&layout);
        jm_layout_text(&layout, 0, benchmark->name);
        for (int metric = JM_METRIC_TIME;
             metric >= (view->has_energy ? JM_METRIC_ENERGY : JM_METRIC_TIME); metric--)
            jm_change_lay_out(&layout, benchmark->change[metric], (enum jm_metric)metric,
                              "no clear difference");
    }
    jm_page_table(view->page, "differences", &layout);
}

static void add_part(struct jm_layout *layout, const struct view *view,
                     const struct jm_benchmark_part *part)
{
    struct jm_text name = {0};
    jm_text_printf(&name, "%s%s%s", part->path, part->unit ? ", per " : "",
                   part->unit ? part->unit : "");
    jm_layout_row(layout);
    jm_layout_taking_text(layout, &name);
    for (int metric = JM_METRIC_TIME; metric >= JM_METRIC_ENERGY; metric--) {
        struct jm_quantity mean = part->mean.of[metric], change = part->change[metric];
        jm_layout_figure(layout, metric == JM_METRIC_TIME ? time_of(view, mean)
                                                          : if_known(mean, "J", view->has_energy));
        if (jm_is_missing(change)) {
            jm_layout_figure(layout, JM_NO_FIGURE);
            jm_layout_text(layout, 0, "");
        } else {
            jm_change_lay_out(layout, change, (enum jm_metric)metric, "");
        }
    }
    jm_layout_flags(layout, part->mean.of[JM_METRIC_ENERGY].flags);
}

static void write_parts(const struct view *view, const struct jm_benchmark *benchmark)
{
    static const char *const headings[] = {
        "time", "against the first", "", "energy", "against the first", "", "flags"};
    struct jm_layout layout = {0};
    char title[100];
    jm_format_into(title, sizeof title, "regions of %s", benchmark->name);
    jm_layout_heading(&layout, title);
    jm_layout_headings(&layout, headings, JM_COUNT_OF(headings));
    for (int is_work = 0; is_work < 2; is_work++) {
        for (size_t i = 0; i < benchmark->parts.count; i++) {
            const struct jm_benchmark_part *part = &benchmark->parts.at[i];
            if ((part->unit != NULL) == is_work &&
                (view->options->depth == 0 || part->depth <= view->options->depth))
                add_part(&layout, view, part);
        }
    }
    jm_page_table(view->page, "parts", &layout);
}

static void write_idle(const struct jm_result *result, struct jm_page *page)
{
    struct jm_text note = {0}, *out = &note;
    const char *joint = " on ";
    jm_text_add(out, "Idle power is ");
    jm_figure_write(out, jm_figure_of(result->idle_watts, "W"));
    for (size_t c = 0; c < result->channels.count; c++) {
        if (result->channels.at[c].in_total && !jm_is_missing(result->channels.at[c].energy)) {
            jm_text_printf(out, "%s%s", joint, result->channels.at[c].name);
            joint = " + ";
        }
    }
    jm_text_add(out, ".");
    jm_page_note(page, JM_NOTE_PLAIN, &note);
}

void jm_benchmarks_write(const struct jm_result *result, const struct jm_report_options *options,
                         struct jm_page *page)
{
    static const char *const headings[] = {"command",       "runs",       "time",
                                           "energy",        "above idle", "power",
                                           "energy × time", "CO2e",       "flags"};
    struct jm_layout layout = {0};
    size_t count = result->benchmarks.count;
    struct view view = {result, options, page, calloc(count + 1, sizeof *view.by_time), false};
    if (!view.by_time) {
        page->out->failed = true;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        view.has_energy |= !jm_is_missing(result->benchmarks.at[i].joules);
        view.by_time[i] = i;
    }
    qsort_r(view.by_time, count, sizeof *view.by_time, compare_times, (void *)result);
    jm_layout_headings(&layout, headings, JM_COUNT_OF(headings));
    for (size_t i = 0; i < count; i++)
        add_row(&layout, &view, command_at(&view, i));
    jm_page_table(page, "commands", &layout);
    write_spreads(&view);
    if (count > 1)
        write_changes(&view);
    for (size_t i = 0; i < count; i++) {
        if (command_at(&view, i)->parts.count > 0)
            write_parts(&view, command_at(&view, i));
    }
    free(view.by_time);
    if (!jm_is_missing(result->idle_watts))
        write_idle(result, page);
}
