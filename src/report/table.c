/* The report for a terminal. */
#include "report/report.h"

#include "base/utf8.h"
#include "report/benchmarks.h"
#include "report/columns.h"
#include "report/counters.h"
#include "report/waveform.h"

static void write_title(const struct jm_result *result, struct jm_text *out)
{
    struct jm_text subject = {0};
    jm_command_write(&subject, result->subject.at, result->subject.count);
    jm_text_add(out, subject.length > 0                ? "joulemark: "
                     : result->kind == JM_RESULT_BENCH ? "joulemark bench"
                                                       : "joulemark");
    jm_utf8_add_printable(out, jm_text_string(&subject));
    jm_text_add(out, "\n\n");
    out->failed |= subject.failed;
    jm_text_free(&subject);
}

static void add_line(struct jm_layout *layout, const char *name, struct jm_figure figure)
{
    jm_layout_row(layout);
    jm_layout_text(layout, 0, name);
    jm_layout_figure(layout, figure);
}

static void write_summary(const struct jm_result *result, struct jm_text *out)
{
    struct jm_layout layout = {0};
    add_line(&layout, "time", jm_figure_exact(result->seconds, "s"));
    if (result->ranks > 0) {
        add_line(&layout, "ranks", jm_figure_count(result->ranks));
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
        jm_layout_text(&layout, 0, jm_text_string(&parts));
        jm_text_free(&parts);
    }
    if (!isnan(result->peak_memory))
        add_line(&layout, "peak memory", jm_figure_exact(result->peak_memory, "B"));
    if (result->exit_status != 0)
        add_line(&layout, "exit status", jm_figure_count((uint64_t)result->exit_status));
    if (result->channels.count == 0)
        add_line(&layout, "energy", jm_figure_exact(NAN, "J"));
    jm_layout_finish(&layout, out);
}

static void add_energy_row(struct jm_layout *layout, const struct jm_result *result,
                           const struct jm_result_channel *channel)
{
    struct jm_quantity energy =
        channel ? channel->energy : jm_result_total(result, NULL, JM_INCLUSIVE);
    struct jm_text flags = {0}, about = {0};
    struct jm_figure gain = {0};
    jm_flags_write(&flags, energy.flags, "", ", ");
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
    jm_layout_figure(layout, gain);
    jm_layout_text(layout, 0, jm_text_string(&about));
    jm_layout_text(layout, 0, jm_text_string(&flags));
    layout->strings.failed |= flags.failed || about.failed;
    jm_text_free(&flags);
    jm_text_free(&about);
}

static void write_channels(const struct jm_result *result, struct jm_text *out)
{
    static const char *const headings[] = {"channel",    "energy", "mean power",
                                           "gain error", "device", "flags"};
    struct jm_layout layout = {0};
    for (size_t i = 0; i < JM_COUNT_OF(headings); i++)
        jm_layout_heading(&layout, headings[i]);
    add_energy_row(&layout, result, NULL);
    for (int in_total = 1; in_total >= 0; in_total--) {
        for (size_t c = 0; c < result->channels.count; c++) {
            if (result->channels.at[c].in_total == in_total)
                add_energy_row(&layout, result, &result->channels.at[c]);
        }
    }
    jm_text_add(out, "\n");
    jm_layout_finish(&layout, out);
}

static void write_notes(const struct jm_result *result, struct jm_text *out)
{
    bool measured = false;
    for (size_t c = 0; c < result->channels.count; c++)
        measured |= !jm_is_missing(result->channels.at[c].energy) &&
                    !(result->channels.at[c].energy.flags & JM_ESTIMATED);
    jm_text_add(out, measured || result->reason || result->warnings.count > 0 ||
                             result->counters.count > 0
                         ? "\n"
                         : "");
    if (measured)
        jm_paragraph_write(out, "  ",
                           "Energy is the devices' own, idle draw and other programs included. ± "
                           "is a 95 % interval, without the sensors' gain error.");
    if (result->reason) {
        struct jm_text note = {0};
        jm_text_printf(&note, "No energy: %s. %s", result->reason,
                       result->remedy ? result->remedy : "");
        jm_paragraph_write(out, "  ! ", jm_text_string(&note));
        out->failed |= note.failed;
        jm_text_free(&note);
    }
    for (size_t i = 0; i < result->warnings.count; i++)
        jm_paragraph_write(out, "  ! ", result->warnings.at[i]);
}

int jm_table_write(const struct jm_result *result, const struct jm_report_options *options,
                   struct jm_text *out)
{
    int status = 0;
    write_title(result, out);
    (result->kind == JM_RESULT_BENCH ? jm_benchmarks_write : write_summary)(result, out);
    if (result->channels.count > 0 && result->kind != JM_RESULT_BENCH)
        write_channels(result, out);
    if (result->regions.count > 0) {
        struct jm_layout layout = {0};
        status = jm_columns_lay_out(result, options->columns, &layout);
        jm_text_add(out, "\n");
        jm_layout_finish(&layout, out);
    }
    for (size_t i = 0; i < result->waveforms.count; i++)
        jm_waveform_plot(&result->waveforms.at[i].waveform, result->waveforms.at[i].name, out);
    jm_counters_write(&result->counters, out);
    write_notes(result, out);
    jm_counters_explain(&result->counters, true, out);
    for (size_t i = 0; i < result->verdicts.count; i++) {
        jm_text_add(out, i == 0 ? "\n" : "");
        jm_paragraph_write(out, "  ", result->verdicts.at[i]);
    }
    return status;
}
