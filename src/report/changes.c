#include "report/changes.h"

#include "report/work.h"
#include "result/kernel_names.h"
#include "result/labels.h"
#include "stats/interval.h"

static const char *const words[JM_METRICS][2] = {{"less", "more"}, {"faster", "slower"}};

/* Where there is no ±, a smaller change than this gets no word. */
static const double LEAST_EXACT_CHANGE = 0.01;

/* Such as "+6.1 ± 1.0 %", or "not resolved" where the ± leaves nothing of the figure. */
static struct jm_figure change_figure(struct jm_quantity fraction)
{
    struct jm_figure figure = {.value = "n/a", .number = fraction.value};
    if (jm_is_missing(fraction))
        return figure;
    /* The ± of a ratio is first-order, and means little once it is a third of the ratio. */
    if (fraction.uncertainty > 0.5 && fraction.uncertainty > (1 + fraction.value) / 3)
        return (struct jm_figure){.value = "not resolved", .number = NAN};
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

static const char *word_for(struct jm_quantity change, enum jm_metric metric, const char *unclear)
{
    double least = change.uncertainty == 0 ? LEAST_EXACT_CHANGE : change.uncertainty;
    return jm_is_missing(change)        ? ""
           : fabs(change.value) > least ? words[metric][change.value > 0]
                                        : unclear;
}

void jm_change_lay_out(struct jm_layout *layout, struct jm_quantity change, enum jm_metric metric,
                       const char *unclear)
{
    jm_layout_figure(layout, change_figure(change));
    jm_layout_text(layout, 0, word_for(change, metric, unclear));
}

static void add_line(struct jm_layout *layout, const struct jm_change *line, bool has_energy)
{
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
    jm_layout_flags(layout,
                    line->before[JM_METRIC_ENERGY].flags | line->after[JM_METRIC_ENERGY].flags);
}

/*
 * The ± of a ratio is first-order, and too narrow once that of its divisor is a third of it or so.
 * So the word rests on the difference, and a function of a few samples is not called new or gone.
 */
static void add_row_metric(struct jm_layout *layout, const struct jm_change *line,
                           enum jm_metric metric)
{
    const char *unit = metric == JM_METRIC_TIME ? "s" : "J", *word = "";
    struct jm_quantity before = line->before[metric], after = line->after[metric],
                       change = line->change[metric];
    bool is_new = jm_is_missing(line->before[JM_METRIC_TIME]),
         is_gone = jm_is_missing(line->after[JM_METRIC_TIME]);
    bool is_idle = metric == JM_METRIC_TIME && !(before.value > 0) && !(after.value > 0);
    bool has_ratio =
        !is_new && !is_gone && before.uncertainty < before.value / 3 && !jm_is_noise(after);
    double error = hypot(before.uncertainty, after.uncertainty);
    if (!is_idle && (is_new || is_gone))
        word = jm_is_noise(is_new ? after : before) ? "" : is_new ? "new" : "gone";
    else if (!jm_is_missing(change) && fabs(after.value - before.value) >
                                           (error > 0 ? error : LEAST_EXACT_CHANGE * before.value))
        word = words[metric][after.value > before.value];
    jm_layout_figure(layout, is_new || is_idle ? JM_NO_FIGURE : jm_figure_or_bound(before, unit));
    jm_layout_figure(layout, is_gone || is_idle ? JM_NO_FIGURE : jm_figure_or_bound(after, unit));
    jm_layout_figure(layout, has_ratio ? change_figure(change) : JM_NO_FIGURE);
    jm_layout_text(layout, 0, word);
}

struct list_style {
    const char *topic, *noun, *module, *time;
};

static const struct list_style LIST_STYLES[JM_COMPARED_WORK] = {
    [JM_COMPARED_FUNCTIONS] = {"functions", "function", "module", "CPU time before"},
    [JM_COMPARED_PROCESSES] = {"processes", "process", "module", "CPU time before"},
    [JM_COMPARED_KERNEL_KINDS] = {"kinds", "kind", "", "GPU time before"},
    [JM_COMPARED_KERNELS] = {"kernels", "kernel", "kind", "GPU time before"}};

/* Kernels are named as in the tables of one result, and are numbered among all that changed. */
static int shorten_kernels(const jm_changes *changes, struct jm_result_kernels *kernels,
                           jm_strings *names)
{
    for (size_t i = 0; i < changes->count; i++) {
        if (!jm_kernel_row(kernels, "", changes->at[i].name))
            return -ENOMEM;
    }
    return jm_kernels_short_names(kernels, names);
}

static void write_rows(const jm_changes *changes, enum jm_compared_list list, bool has_energy,
                       size_t top, struct jm_page *page)
{
    const struct list_style *style = &LIST_STYLES[list];
    const char *const headings[] = {style->noun, style->module,   style->time, "after",  "change",
                                    "",          "energy before", "after",     "change", ""};
    struct jm_layout layout = {0};
    struct jm_text rest = {0};
    struct jm_result_kernels kernels = {0};
    jm_strings names = {0};
    page->out->failed |=
        list == JM_COMPARED_KERNELS && shorten_kernels(changes, &kernels, &names) != 0;
    jm_layout_headings(&layout, headings, JM_COUNT_OF(headings));
    for (size_t i = 0; i < changes->count && i < top; i++) {
        jm_layout_row(&layout);
        if (list == JM_COMPARED_KERNELS)
            jm_layout_text(&layout, 0,
                           jm_kernel_short_name(&kernels, &names, "", changes->at[i].name));
        else
            jm_page_name(page, &layout, changes->at[i].name);
        jm_page_name(page, &layout, changes->at[i].module ? changes->at[i].module : "");
        add_row_metric(&layout, &changes->at[i], JM_METRIC_TIME);
        if (has_energy)
            add_row_metric(&layout, &changes->at[i], JM_METRIC_ENERGY);
    }
    jm_page_table(page, style->topic, &layout);
    if (changes->count > top) {
        jm_text_printf(&rest, "%zu more rows had smaller changes. `--top all` shows every row.",
                       changes->count - top);
        jm_page_note(page, JM_NOTE_PLAIN, &rest);
    }
    jm_result_kernels_free(&kernels);
    jm_strings_free(&names);
}

/* People think of speed as units a second, so that is what is shown, and how it changed. */
static void add_work_line(struct jm_layout *layout, const struct jm_change *line, bool has_energy)
{
    const char *unit = line->unit ? line->unit : "";
    struct jm_quantity before = jm_quantity_ratio(jm_exactly(1), line->before[JM_METRIC_TIME]),
                       after = jm_quantity_ratio(jm_exactly(1), line->after[JM_METRIC_TIME]),
                       change = jm_quantity_ratio(after, before);
    change.value -= 1;
    jm_layout_row(layout);
    jm_layout_text(layout, 0, line->name);
    jm_layout_figure(layout, jm_figure_rate(before, unit));
    jm_layout_figure(layout, jm_figure_rate(after, unit));
    jm_layout_figure(layout, change_figure(change));
    jm_layout_text(layout, 0, word_for(line->change[JM_METRIC_TIME], JM_METRIC_TIME, ""));
    if (!has_energy)
        return;
    jm_layout_figure(layout, jm_figure_per_unit(line->before[JM_METRIC_ENERGY], unit));
    jm_layout_figure(layout, jm_figure_per_unit(line->after[JM_METRIC_ENERGY], unit));
    jm_change_lay_out(layout, line->change[JM_METRIC_ENERGY], JM_METRIC_ENERGY, "");
    jm_layout_flags(layout,
                    line->before[JM_METRIC_ENERGY].flags | line->after[JM_METRIC_ENERGY].flags);
}

static void write_work(const jm_changes *changes, bool has_energy, struct jm_page *page)
{
    static const char *const headings[] = {"work", "rate before",   "after", "change",
                                           "",     "energy before", "after", "change",
                                           "",     "flags"};
    struct jm_layout layout = {0};
    if (changes->count > 0)
        jm_layout_headings(&layout, headings, JM_COUNT_OF(headings));
    for (size_t i = 0; i < changes->count; i++)
        add_work_line(&layout, &changes->at[i], has_energy);
    jm_page_table(page, "work", &layout);
}

/* Only of the whole, or of each command. It changes just as the energy does. */
static void write_carbon(const struct jm_result *result, struct jm_page *page)
{
    static const char *const headings[] = {"", "CO2e before", "after", "flags"};
    struct jm_layout layout = {0};
    jm_layout_headings(&layout, headings, JM_COUNT_OF(headings));
    for (const struct jm_change *line = result->changes.at; line < JM_END(result->changes);
         line++) {
        struct jm_quantity before = line->before[JM_METRIC_ENERGY],
                           after = line->after[JM_METRIC_ENERGY];
        if (line->depth > 0)
            continue;
        jm_layout_row(&layout);
        jm_layout_text(&layout, 0, line->name);
        jm_layout_figure(&layout, jm_figure_of(jm_carbon_grams(&result->labels, before), "g"));
        jm_layout_figure(&layout, jm_figure_of(jm_carbon_grams(&result->labels, after), "g"));
        jm_layout_flags(&layout, before.flags | after.flags);
    }
    jm_page_table(page, "emissions", &layout);
}

void jm_changes_write(const struct jm_result *result, const struct jm_report_options *options,
                      struct jm_page *page)
{
    static const char *const headings[] = {
        "", "time before", "after", "change", "", "energy before", "after", "change", ""};
    enum { OF_ENERGY = 4 }; /* the last of those */
    struct jm_layout layout = {0};
    struct jm_text note = {0};
    bool has_energy = false;
    for (size_t i = 0; i < result->changes.count; i++)
        has_energy |= !jm_is_missing(result->changes.at[i].before[JM_METRIC_ENERGY]) ||
                      !jm_is_missing(result->changes.at[i].after[JM_METRIC_ENERGY]);
    jm_layout_headings(&layout, headings, JM_COUNT_OF(headings) - (has_energy ? 0 : OF_ENERGY));
    jm_layout_heading(&layout, "flags");
    for (size_t i = 0; i < result->changes.count; i++) {
        if (options->depth == 0 || result->changes.at[i].depth <= options->depth)
            add_line(&layout, &result->changes.at[i], has_energy);
    }
    jm_page_table(page, "changes", &layout);
    if (result->labels.has_carbon)
        write_carbon(result, page);
    write_work(&result->row_changes[JM_COMPARED_WORK], has_energy, page);
    for (enum jm_compared_list list = 0; list < JM_COMPARED_WORK; list++) {
        if (result->row_changes[list].count > 0)
            write_rows(&result->row_changes[list], list, has_energy,
                       jm_page_top(page, options->top), page);
    }
    jm_text_add(&note, "Changes larger than their ±, which is a 95 % interval, are marked with a "
                       "word such as `more`. A change that has no ± is marked if it is above 1 %.");
    jm_page_note(page, JM_NOTE_PLAIN, &note);
}
