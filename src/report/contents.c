#include "report/contents.h"

#include "report/benchmarks.h"
#include "report/changes.h"
#include "report/columns.h"
#include "report/counters.h"
#include "report/functions.h"
#include "report/kernels.h"
#include "report/sums.h"
#include "report/waveform.h"
#include "report/work.h"
#include "result/labels.h"

#include <string.h>

static bool needs_quotes(const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
    return !*word || word[strspn(word, plain)];
}

/* A command's words, quoted as a shell needs them. */
static void write_command(struct jm_text *out, char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *quote = needs_quotes(words[i]) ? "'" : "";
        jm_text_printf(out, "%s%s", i > 0 ? " " : "", quote);
        for (const char *letter = words[i]; *letter; letter++)
            jm_text_write(out, *letter == '\'' ? "'\\''" : letter, *letter == '\'' ? 4 : 1);
        jm_text_add(out, quote);
    }
}

static void write_title(const struct jm_result *result, struct jm_page *page)
{
    struct jm_text title = {0};
    jm_text_add(&title, result->kind == JM_RESULT_COMPARISON ? "joulemark report "
                        : result->subject.count > 0          ? "joulemark: "
                        : result->kind == JM_RESULT_BENCH    ? "joulemark bench"
                                                             : "joulemark");
    write_command(&title, result->subject.at, result->subject.count);
    jm_page_title(page, &title);
}

static void add_line(struct jm_layout *layout, const char *name, struct jm_figure figure)
{
    jm_layout_row(layout);
    jm_layout_text(layout, 0, name);
    jm_layout_figure(layout, figure);
}

static void add_labelled_lines(struct jm_layout *layout, const struct jm_result *result)
{
    const struct jm_labels *labels = &result->labels;
    struct jm_quantity total = jm_result_total(result, NULL, JM_INCLUSIVE);
    const struct {
        bool is_given;
        const char *name, *unit;
        struct jm_quantity figure;
    } lines[] = {{labels->pue > 0, "energy × PUE", "J", jm_facility_energy(labels, total)},
                 {labels->has_carbon, "CO2e", "g", jm_carbon_grams(labels, total)}};
    for (size_t i = 0; i < JM_COUNT_OF(lines); i++) {
        if (!lines[i].is_given)
            continue;
        add_line(layout, lines[i].name, jm_figure_of(lines[i].figure, lines[i].unit));
        jm_layout_flags(layout, total.flags & ~(uint32_t)JM_INTEGRATED);
    }
}

static void write_summary(const struct jm_result *result, struct jm_page *page)
{
    struct jm_layout layout = {0};
    add_line(&layout, "time", jm_figure_exact(result->seconds, "s"));
    if (result->ranks > 0) {
        add_line(&layout, "ranks", jm_figure_count(result->ranks));
        if (result->missing_ranks.count > 0)
            add_line(&layout, "missing ranks", jm_figure_count(result->missing_ranks.count));
        add_line(&layout, "nodes", jm_figure_count(result->nodes.count));
    }
    if (!isnan(result->user_seconds)) {
        struct jm_text parts = {0};
        add_line(&layout, "CPU time",
                 jm_figure_exact(result->user_seconds + result->system_seconds, "s"));
        jm_text_add(&parts, "user ");
        jm_figure_write(&parts, jm_figure_exact(result->user_seconds, "s"));
        jm_text_add(&parts, ", system ");
        jm_figure_write(&parts, jm_figure_exact(result->system_seconds, "s"));
        jm_layout_taking_text(&layout, &parts);
    }
    if (!isnan(result->peak_memory))
        add_line(&layout, "peak memory", jm_figure_exact(result->peak_memory, "B"));
    if (result->exit_status != 0)
        add_line(&layout, "exit status", jm_figure_count((uint64_t)result->exit_status));
    if (result->channels.count == 0)
        add_line(&layout, "energy", jm_figure_exact(NAN, "J"));
    add_labelled_lines(&layout, result);
    jm_page_table(page, "summary", &layout);
}

static void add_energy_row(struct jm_layout *layout, const struct jm_derived *derived,
                           const struct jm_result_channel *channel)
{
    const struct jm_result *result = derived->result;
    struct jm_quantity above = channel ? jm_above_idle(result, NULL, derived->idle,
                                                       (size_t)(channel - result->channels.at))
                                       : jm_total_above_idle(result, NULL, derived->idle);
    struct jm_quantity energy =
        channel ? channel->energy : jm_result_total(result, NULL, JM_INCLUSIVE);
    struct jm_text about = {0};
    struct jm_figure gain = JM_NO_FIGURE;
    if (channel && !isnan(channel->gain_error) && !jm_is_missing(energy))
        jm_format_into(gain.value, sizeof gain.value, "%.2g %%", 100 * channel->gain_error);
    if (channel && channel->device)
        jm_text_add(&about, channel->device);
    if (channel && !channel->in_total)
        jm_text_printf(&about, "%s(%s%s)", about.length > 0 ? " " : "",
                       channel->inside ? "inside " : "not in the total",
                       channel->inside ? channel->inside : "");
    jm_layout_row(layout);
    jm_layout_text(layout, channel && channel->in_total ? 2 : 0, channel ? channel->name : "total");
    jm_layout_figure(layout, jm_figure_of(energy, "J"));
    jm_layout_figure(
        layout,
        jm_figure_of(jm_mean_power(energy, energy.flags & JM_GAP ? 0 : result->seconds), "W"));
    jm_layout_figure(layout, jm_is_missing(above) ? JM_NO_FIGURE : jm_figure_or_bound(above, "J"));
    jm_layout_figure(layout, gain);
    jm_layout_taking_text(layout, &about);
    jm_layout_flags(layout, energy.flags);
}

static void write_channels(const struct jm_derived *derived, struct jm_page *page)
{
    const struct jm_result *result = derived->result;
    static const char *const headings[] = {"channel",    "energy", "mean power", "above idle",
                                           "gain error", "device", "flags"};
    struct jm_layout layout = {0};
    jm_layout_headings(&layout, headings, JM_COUNT_OF(headings));
    add_energy_row(&layout, derived, NULL);
    for (int in_total = 1; in_total >= 0; in_total--) {
        for (size_t c = 0; c < result->channels.count; c++) {
            if (result->channels.at[c].in_total == in_total)
                add_energy_row(&layout, derived, &result->channels.at[c]);
        }
    }
    jm_page_table(page, "channels", &layout);
}

/* A row names its first few members, and the JSON has them all. */
static void add_group_row(struct jm_layout *layout, const struct jm_result *result,
                          const struct jm_result_group *group)
{
    enum { NAMES_WIDTH = 48 };
    struct jm_quantity energy = jm_result_total(result, &group->sum, JM_INCLUSIVE);
    struct jm_text names = {0};
    double seconds = 0;
    /* Not if the energy is that of kernels which ran later, or if the time is a sum over threads.
     */
    bool has_power = true;
    size_t named = 0;
    if (group->sum.parent != JM_TOP_LEVEL)
        jm_text_printf(&names, "%s: ", jm_result_short_path(result, group->sum.parent).text);
    for (size_t i = 0; i < group->count; i++) {
        const struct jm_result_region *member = &result->regions.at[group->regions[i]];
        seconds += member->seconds;
        has_power &= !(member->gpu_seconds > 0) && member->threads <= 1;
        if (i < 2 || names.length < NAMES_WIDTH)
            jm_text_printf(&names, "%s%s", named++ > 0 ? " + " : "", member->name);
    }
    if (named < group->count)
        jm_text_printf(&names, " + %zu more", group->count - named);
    jm_layout_row(layout);
    jm_layout_taking_text(layout, &names);
    jm_layout_figure(layout, jm_figure_exact(seconds, "s"));
    jm_layout_figure(layout, jm_figure_of(energy, "J"));
    jm_layout_figure(layout,
                     has_power ? jm_figure_of(jm_mean_power(energy, seconds), "W") : JM_NO_FIGURE);
    jm_layout_flags(layout, energy.flags);
}

static void write_groups(const struct jm_result *result, struct jm_page *page)
{
    static const char *const headings[] = {"group", "time", "energy", "power", "flags"};
    struct jm_layout layout = {0};
    jm_layout_headings(&layout, headings, JM_COUNT_OF(headings));
    for (size_t g = 0; g < result->groups.count; g++)
        add_group_row(&layout, result, &result->groups.at[g]);
    jm_page_table(page, "groups", &layout);
}

static void write_each(struct jm_page *page, enum jm_note_kind kind, const jm_strings *notes)
{
    for (size_t i = 0; i < notes->count; i++) {
        struct jm_text note = {0};
        jm_text_add(&note, notes->at[i]);
        jm_page_note(page, kind, &note);
    }
}

static void write_notes(const struct jm_derived *derived, struct jm_page *page)
{
    const struct jm_result *result = derived->result;
    struct jm_text note = {0};
    bool measured = false;
    for (size_t c = 0; c < result->channels.count; c++)
        measured |= !jm_is_missing(result->channels.at[c].energy) &&
                    !(result->channels.at[c].energy.flags & JM_ESTIMATED);
    if (measured) {
        jm_text_add(&note, "Energy is all that the devices drew, including idle power and other "
                           "programs. Each ± is a 95 % interval, and leaves out the sensors' gain "
                           "error (how far off their calibration is).");
        jm_page_note(page, JM_NOTE_PLAIN, &note);
    }
    if ((result->kind == JM_RESULT_BENCH && result->benchmarks.count > 1 &&
         jm_result_is_estimated(result)) ||
        (result->changes.count > 0 &&
         result->changes.at[0].change[JM_METRIC_ENERGY].flags & JM_ESTIMATED)) {
        jm_text_add(&note,
                    "A change in estimated energy is the change in CPU time. Its ± is that of the "
                    "CPU time, and it cannot show that one program draws more power than another.");
        jm_page_note(page, JM_NOTE_PLAIN, &note);
    }
    jm_functions_explain(result, page);
    jm_kernels_explain(result, page);
    jm_idle_explain(derived, page);
    jm_labels_explain(result, page);
    if (result->reason) {
        jm_text_printf(&note, "No energy: %s. %s", result->reason,
                       result->remedy ? result->remedy : "");
        jm_page_note(page, JM_NOTE_WARNING, &note);
    }
    write_each(page, JM_NOTE_WARNING, &result->warnings);
    jm_counters_explain(&result->counters, true, page);
    write_each(page, JM_NOTE_VERDICT, &result->verdicts);
}

static int write_regions(const struct jm_derived *derived, const struct jm_report_options *options,
                         struct jm_page *page)
{
    struct jm_layout layout = {0};
    struct jm_report_options shown = *options;
    shown.depth = page->style->folds ? 0 : shown.depth;
    int status = jm_columns_lay_out(derived, &shown, page->style->is_wide, &layout);
    jm_page_table(page, "regions", &layout);
    if (derived->result->groups.count > 0)
        write_groups(derived->result, page);
    jm_name_sums_write(derived, options->top, page);
    return status;
}

static int write_parts(const struct jm_derived *derived, const struct jm_report_options *options,
                       struct jm_page *page)
{
    const struct jm_result *result = derived->result;
    write_title(result, page);
    write_each(page, JM_NOTE_PLAIN, &result->interpretation);
    if (result->kind == JM_RESULT_COMPARISON)
        jm_changes_write(result, options, page);
    else if (result->kind == JM_RESULT_BENCH)
        jm_benchmarks_write(result, options, page);
    else
        write_summary(result, page);
    if (result->channels.count > 0 && result->kind != JM_RESULT_BENCH)
        write_channels(derived, page);
    int status = result->regions.count > 0 ? write_regions(derived, options, page) : 0;
    if (status == 0 && (status = jm_work_write(derived, options, page)) == 0)
        status = jm_kernels_write(result, options, page);
    jm_functions_write(result, options->top, page);
    for (size_t i = 0; i < result->waveforms.count; i++) {
        struct jm_text note = {0};
        jm_waveform_describe(&result->waveforms.at[i].waveform, result->waveforms.at[i].name,
                             &note);
        page->last_note = JM_NOTE_NONE;
        jm_page_note(page, JM_NOTE_PLAIN, &note);
        page->style->waveform(page, &result->waveforms.at[i].waveform);
        page->last_note = JM_NOTE_NONE;
    }
    jm_counters_write(&result->counters, page);
    write_notes(derived, page);
    return status;
}

int jm_contents_write(struct jm_page *page, const struct jm_result *result,
                      const struct jm_report_options *options)
{
    struct jm_derived derived;
    int status = jm_derived_make(&derived, result);
    if (status == 0)
        status = write_parts(&derived, options, page);
    jm_derived_free(&derived);
    return status;
}
