#include "format/lists.h"

#include "format/energy.h"
#include "result/labels.h"

const char *const jm_change_keys[JM_METRICS][3] = {
    {"joules_before", "joules_after", "energy_change"},
    {"seconds_before", "seconds_after", "time_change"}};

const char *const jm_row_change_keys[JM_COMPARED_LISTS] = {
    "function_changes", "process_changes", "kernel_kind_changes", "kernel_changes", "work_changes"};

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
    jm_figure_emit(json, "idle_watts", result->idle_watts, reason);
    jm_emit_open(json, "benchmarks", '[');
    for (size_t i = 0; i < result->benchmarks.count; i++) {
        const struct jm_benchmark *benchmark = &result->benchmarks.at[i];
        jm_emit_open(json, NULL, '{');
        jm_emit_string(json, "name", benchmark->name);
        jm_emit_string(json, "command", benchmark->command);
        jm_figure_emit(json, "seconds", benchmark->seconds, "it has not run");
        jm_figure_emit(json, "joules", benchmark->joules, reason);
        jm_figure_emit(json, "joules_above_idle", benchmark->joules_above_idle, reason);
        jm_figure_emit(json, "watts", benchmark->watts, reason);
        jm_figure_emit(json, "energy_delay", benchmark->energy_delay, reason);
        if (result->labels.has_carbon)
            jm_figure_emit(json, "carbon_grams",
                           jm_carbon_grams(&result->labels, benchmark->joules), reason);
        if (i > 0) {
            const char *failed = benchmark->failures + result->benchmarks.at[0].failures > 0
                                     ? "a command failed"
                                     : NULL;
            jm_figure_emit(json, "time_change", benchmark->change[JM_METRIC_TIME],
                           failed ? failed : "it has not run");
            jm_figure_emit(json, "energy_change", benchmark->change[JM_METRIC_ENERGY],
                           failed ? failed : reason);
        }
        if (with_runs)
            emit_runs(json, benchmark);
        jm_emit_close(json, '}');
    }
    jm_emit_close(json, ']');
}

static void emit_changes(struct jm_emitter *json, const char *key, const jm_changes *changes,
                         bool are_nested)
{
    jm_emit_open(json, key, '[');
    for (const struct jm_change *line = changes->at; line < JM_END(*changes); line++) {
        jm_emit_open(json, NULL, '{');
        jm_emit_string(json, "name", line->name);
        if (are_nested)
            jm_emit_count(json, "depth", line->depth);
        else if (!line->unit)
            jm_emit_string(json, "module", line->module);
        if (line->unit) {
            jm_emit_string(json, "unit", line->unit);
            jm_emit_number(json, "amount_before", line->amounts[0]);
            jm_emit_number(json, "amount_after", line->amounts[1]);
        }
        for (int metric = 0; metric < JM_METRICS; metric++) {
            const struct jm_quantity figures[] = {line->before[metric], line->after[metric],
                                                  line->change[metric]};
            for (size_t f = 0; f < JM_COUNT_OF(figures); f++)
                jm_emit_quantity(json, jm_change_keys[metric][f], figures[f],
                                 jm_is_missing(figures[f]) ? "a result lacks it" : NULL, NULL);
        }
        jm_emit_close(json, '}');
    }
    jm_emit_close(json, ']');
}

void jm_changes_emit(const struct jm_result *result, struct jm_emitter *json)
{
    if (result->kind == JM_RESULT_COMPARISON)
        emit_changes(json, "changes", &result->changes, true);
}

void jm_row_changes_emit(const struct jm_result *result, struct jm_emitter *json)
{
    for (size_t list = 0; list < JM_COMPARED_LISTS; list++) {
        if (result->row_changes[list].count > 0)
            emit_changes(json, jm_row_change_keys[list], &result->row_changes[list], false);
    }
}

static void emit_numbers(struct jm_emitter *json, const char *key, const double *numbers,
                         size_t count)
{
    jm_emit_open_inline(json, key, '[');
    for (size_t i = 0; i < count; i++)
        jm_emit_number(json, NULL, numbers[i]);
    jm_emit_close(json, ']');
}

void jm_waveforms_emit(const struct jm_result *result, struct jm_emitter *json)
{
    if (result->waveforms.count == 0)
        return;
    jm_emit_open(json, "waveforms", '[');
    for (size_t i = 0; i < result->waveforms.count; i++) {
        const struct jm_waveform *waveform = &result->waveforms.at[i].waveform;
        jm_emit_open(json, NULL, '{');
        jm_emit_string(json, "name", result->waveforms.at[i].name);
        jm_emit_number(json, "bin_seconds", waveform->bin_seconds);
        jm_emit_number(json, "resolution_seconds", waveform->resolution);
        emit_numbers(json, "watts", waveform->watts, waveform->bins);
        emit_numbers(json, "uncertainty", waveform->uncertainty, waveform->bins);
        jm_emit_close(json, '}');
    }
    jm_emit_close(json, ']');
}

void jm_counters_emit(const jm_result_counters *counters, bool only_open, struct jm_emitter *json)
{
    if (counters->count == 0)
        return;
    jm_emit_open(json, "counters", '[');
    for (const struct jm_result_counter *counter = counters->at; counter < JM_END(*counters);
         counter++) {
        if (only_open && counter->state != JM_COUNTER_OPEN)
            continue;
        jm_emit_open_inline(json, NULL, '{');
        jm_emit_string(json, "group", counter->group);
        jm_emit_string(json, "device", counter->device);
        jm_emit_string(json, "part", counter->part);
        jm_emit_string(json, "name", counter->name);
        jm_emit_number(json, "value", counter->value);
        jm_emit_string(json, "unit", counter->unit);
        jm_emit_number(json, "counted", counter->counted);
        jm_emit_string(json, "state", jm_counter_state_names[counter->state]);
        if (*counter->reason)
            jm_emit_string(json, "reason", counter->reason);
        jm_emit_close(json, '}');
    }
    jm_emit_close(json, ']');
}
