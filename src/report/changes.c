#include "report/changes.h"

struct jm_figure jm_figure_change(struct jm_quantity fraction)
{
    struct jm_figure figure = {.value = "n/a", .number = fraction.value};
    if (jm_is_missing(fraction))
        return figure;
    int decimals = fraction.uncertainty < 0.00995 ? 2 : fraction.uncertainty >= 0.0995 ? 0 : 1;
    jm_format_into(figure.value, sizeof figure.value, "%+.*f", decimals,
                   fabs(100 * fraction.value) < 0.5 * pow(10, -decimals) ? 0
                                                                         : 100 * fraction.value);
    if (fraction.uncertainty > 0)
        jm_format_into(figure.error, sizeof figure.error, "± %.*f", decimals,
                       fmax(100 * fraction.uncertainty, 0.01));
    jm_format_into(figure.unit, sizeof figure.unit, "%%");
    return figure;
}

void jm_change_lay_out(struct jm_layout *layout, struct jm_quantity change, enum jm_metric metric,
                       const char *unclear)
{
    static const char *const words[JM_METRICS][2] = {{"less", "more"}, {"faster", "slower"}};
    double least = change.uncertainty == 0 ? 0.01 : change.uncertainty;
    jm_layout_figure(layout, jm_figure_change(change));
    jm_layout_text(layout, 0,
                   jm_is_missing(change)        ? ""
                   : fabs(change.value) > least ? words[metric][change.value > 0]
                                                : unclear);
}

static void add_line(struct jm_layout *layout, const struct jm_change *line, bool has_energy)
{
    struct jm_text flags = {0};
    bool is_new = jm_is_missing(line->before[JM_METRIC_TIME]),
         is_gone = jm_is_missing(line->after[JM_METRIC_TIME]);
    jm_layout_row(layout);
    jm_layout_text(layout, 2 * (size_t)line->depth, line->name);
    for (int metric = JM_METRIC_TIME; metric >= (has_energy ? JM_METRIC_ENERGY : JM_METRIC_TIME);
         metric--) {
        const char *unit = metric == JM_METRIC_TIME ? "s" : "J";
        jm_layout_figure(layout, is_new ? JM_NO_FIGURE : jm_figure_of(line->before[metric], unit));
        jm_layout_figure(layout, is_gone ? JM_NO_FIGURE : jm_figure_of(line->after[metric], unit));
        if (is_new || is_gone) {
            jm_layout_figure(layout, JM_NO_FIGURE);
            jm_layout_text(layout, 0, is_new ? "new" : "gone");
        } else {
            jm_change_lay_out(layout, line->change[metric], (enum jm_metric)metric, "");
        }
    }
    jm_flags_write(&flags,
                   line->before[JM_METRIC_ENERGY].flags | line->after[JM_METRIC_ENERGY].flags, "",
                   ", ");
    jm_layout_taking_text(layout, &flags);
}

void jm_changes_write(const struct jm_result *result, struct jm_page *page)
{
    static const char *const headings[] = {
        "", "time before", "after", "change", "", "energy before", "after", "change", ""};
    struct jm_layout layout = {0};
    struct jm_text note = {0};
    bool has_energy = false;
    for (size_t i = 0; i < result->changes.count; i++)
        has_energy |= !jm_is_missing(result->changes.at[i].before[JM_METRIC_ENERGY]) ||
                      !jm_is_missing(result->changes.at[i].after[JM_METRIC_ENERGY]);
    for (size_t i = 0; i < (has_energy ? JM_COUNT_OF(headings) : 5); i++)
        jm_layout_heading(&layout, headings[i]);
    jm_layout_heading(&layout, "flags");
    for (size_t i = 0; i < result->changes.count; i++)
        add_line(&layout, &result->changes.at[i], has_energy);
    jm_page_table(page, "changes", &layout);
    jm_text_add(&note, "A word marks each change that exceeds its ±, a 95 % interval, or 1 % where "
                       "there is none.");
    jm_page_note(page, JM_NOTE_PLAIN, &note);
}
