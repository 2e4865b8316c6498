#include "report/benchmarks.h"

#include "report/changes.h"
#include "result/labels.h"

static struct jm_figure if_known(struct jm_quantity quantity, const char *unit, bool has_energy)
{
    return has_energy ? jm_figure_of(quantity, unit) : JM_NO_FIGURE;
}

static void add_row(struct jm_layout *layout, const struct jm_benchmark *benchmark,
                    const struct jm_labels *labels, bool has_energy)
{
    struct jm_text flags = {0};
    if (benchmark->failures > 0)
        jm_text_printf(&flags, "%zu failed%s", benchmark->failures,
                       benchmark->joules.flags ? ", " : "");
    jm_flags_write(&flags, benchmark->joules.flags, "", ", ");
    jm_layout_row(layout);
    jm_layout_text(layout, 0, benchmark->name);
    jm_layout_figure(layout, jm_figure_count(benchmark->runs.count));
    jm_layout_figure(layout, jm_figure_of(benchmark->seconds, "s"));
    jm_layout_figure(layout, jm_figure_of(benchmark->joules, "J"));
    jm_layout_figure(layout, if_known(benchmark->joules_above_idle, "J", has_energy));
    jm_layout_figure(layout, if_known(benchmark->watts, "W", has_energy));
    jm_layout_figure(layout, if_known(benchmark->energy_delay, "J·s", has_energy));
    jm_layout_figure(layout,
                     if_known(jm_carbon_grams(labels, benchmark->joules), "g", labels->has_carbon));
    jm_layout_taking_text(layout, &flags);
}

static void write_changes(const struct jm_result *result, bool has_energy, struct jm_page *page)
{
    static const char *const headings[] = {"against the first", "time", "", "energy", ""};
    struct jm_layout layout = {0};
    for (size_t i = 0; i < JM_COUNT_OF(headings); i++)
        jm_layout_heading(&layout, headings[i]);
    for (size_t i = 1; i < result->benchmarks.count; i++) {
        const struct jm_quantity *change = result->benchmarks.at[i].change;
        jm_layout_row(&layout);
        jm_layout_text(&layout, 0, result->benchmarks.at[i].name);
        jm_change_lay_out(&layout, change[JM_METRIC_TIME], JM_METRIC_TIME, "no clear difference");
        if (has_energy)
            jm_change_lay_out(&layout, change[JM_METRIC_ENERGY], JM_METRIC_ENERGY,
                              "no clear difference");
    }
    jm_page_table(page, "differences", &layout);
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

void jm_benchmarks_write(const struct jm_result *result, struct jm_page *page)
{
    static const char *const headings[] = {"command",       "runs",       "time",
                                           "energy",        "above idle", "power",
                                           "energy × time", "CO2e",       "flags"};
    struct jm_layout layout = {0};
    bool has_energy = false;
    for (size_t i = 0; i < result->benchmarks.count; i++)
        has_energy |= !jm_is_missing(result->benchmarks.at[i].joules);
    for (size_t i = 0; i < JM_COUNT_OF(headings); i++)
        jm_layout_heading(&layout, headings[i]);
    for (size_t i = 0; i < result->benchmarks.count; i++)
        add_row(&layout, &result->benchmarks.at[i], &result->labels, has_energy);
    jm_page_table(page, "commands", &layout);
    if (result->benchmarks.count > 1)
        write_changes(result, has_energy, page);
    if (!jm_is_missing(result->idle_watts))
        write_idle(result, page);
}
