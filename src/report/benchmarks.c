#include "report/benchmarks.h"

#include "report/changes.h"

static struct jm_figure if_known(struct jm_quantity quantity, const char *unit, bool has_energy)
{
    return has_energy ? jm_figure_of(quantity, unit) : JM_NO_FIGURE;
}

static void add_row(struct jm_layout *layout, const struct jm_benchmark *benchmark, bool has_energy)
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
    static const char *const headings[] = {"command",    "runs",  "time",          "energy",
                                           "above idle", "power", "energy × time", "flags"};
    struct jm_layout layout = {0};
    bool has_energy = false;
    for (size_t i = 0; i < result->benchmarks.count; i++)
        has_energy |= !jm_is_missing(result->benchmarks.at[i].joules);
    for (size_t i = 0; i < JM_COUNT_OF(headings); i++)
        jm_layout_heading(&layout, headings[i]);
    for (size_t i = 0; i < result->benchmarks.count; i++)
        add_row(&layout, &result->benchmarks.at[i], has_energy);
    jm_page_table(page, "commands", &layout);
    if (result->benchmarks.count > 1)
        write_changes(result, has_energy, page);
    if (!jm_is_missing(result->idle_watts))
        write_idle(result, page);
}

static void emit_figure(struct jm_emitter *json, const char *key, struct jm_quantity figure,
                        const char *reason)
{
    jm_emit_quantity(json, key, figure, jm_is_missing(figure) ? reason : NULL, NULL);
}

static void emit_runs(struct jm_emitter *json, const struct jm_benchmark *benchmark)
{
    jm_emit_open(json, "runs", '[');
    for (const struct jm_run_sample *run = benchmark->runs.at; run < JM_END(benchmark->runs);
         run++) {
        jm_emit_open_inline(json, NULL, '{');
        jm_emit_number(json, "seconds", run->seconds);
        jm_emit_number(json, "joules", run->joules.value);
        jm_emit_number(json, "joules_uncertainty", run->joules.uncertainty);
        jm_emit_number(json, "user_seconds", run->user_seconds);
        jm_emit_number(json, "system_seconds", run->system_seconds);
        jm_emit_count(json, "exit_status", (uint64_t)run->status);
        jm_emit_close(json, '}');
    }
    jm_emit_close(json, ']');
}

void jm_benchmarks_emit(const struct jm_result *result, bool with_runs, struct jm_emitter *json)
{
    if (result->kind != JM_RESULT_BENCH)
        return;
    const struct jm_result_channel *cause = jm_result_total_cause(result);
    const char *reason = cause            ? cause->reason
                         : result->reason ? result->reason
                                          : "it has not been measured";
    emit_figure(json, "idle_watts", result->idle_watts, reason);
    jm_emit_open(json, "benchmarks", '[');
    for (size_t i = 0; i < result->benchmarks.count; i++) {
        const struct jm_benchmark *benchmark = &result->benchmarks.at[i];
        jm_emit_open(json, NULL, '{');
        jm_emit_string(json, "name", benchmark->name);
        jm_emit_string(json, "command", benchmark->command);
        emit_figure(json, "seconds", benchmark->seconds, "it has not run");
        emit_figure(json, "joules", benchmark->joules, reason);
        emit_figure(json, "joules_above_idle", benchmark->joules_above_idle, reason);
        emit_figure(json, "watts", benchmark->watts, reason);
        emit_figure(json, "energy_delay", benchmark->energy_delay, reason);
        if (i > 0) {
            const char *failed = benchmark->failures + result->benchmarks.at[0].failures > 0
                                     ? "a command failed"
                                     : NULL;
            emit_figure(json, "time_change", benchmark->change[JM_METRIC_TIME],
                        failed ? failed : "it has not run");
            emit_figure(json, "energy_change", benchmark->change[JM_METRIC_ENERGY],
                        failed ? failed : reason);
        }
        if (with_runs)
            emit_runs(json, benchmark);
        jm_emit_close(json, '}');
    }
    jm_emit_close(json, ']');
}
