#include "format/benchmarks.h"

#include "format/energy.h"
#include "result/labels.h"

#include <string.h>

static void emit_runs(struct jm_emitter *json, const struct jm_benchmark *benchmark)
{
    jm_emit_open(json, "runs", '[');
    for (const struct jm_run_sample *run = benchmark->runs.at; run < JM_END(benchmark->runs);
         run++) {
        jm_emit_open_inline(json, NULL, '{');
        jm_emit_number(json, "seconds", run->seconds);
        jm_emit_number(json, "joules", run->joules.value);
        jm_emit_number(json, "joules_uncertainty", jm_quantity_widened(run->joules).uncertainty);
        jm_emit_number(json, "user_seconds", run->user_seconds);
        jm_emit_number(json, "system_seconds", run->system_seconds);
        jm_emit_count(json, "exit_status", (uint64_t)run->status);
        if (run->peak_bytes > 0)
            jm_emit_number(json, "peak_memory_bytes", run->peak_bytes);
        jm_emit_close(json, '}');
    }
    jm_emit_close(json, ']');
}

static void emit_part(struct jm_emitter *json, const struct jm_benchmark_part *part,
                      bool is_compared, const char *reason)
{
    jm_emit_open(json, NULL, '{');
    jm_emit_string(json, "name", part->path);
    jm_emit_count(json, "depth", part->depth);
    if (part->unit) {
        jm_emit_string(json, "unit", part->unit);
        jm_emit_number(json, "amount", part->mean.amount);
    }
    jm_figure_emit(json, "seconds", part->mean.of[JM_METRIC_TIME], "a run lacks it");
    jm_figure_emit(json, "joules", part->mean.of[JM_METRIC_ENERGY], reason);
    if (is_compared) {
        const char *why = "a command lacks it, or failed";
        jm_figure_emit(json, "time_change", part->change[JM_METRIC_TIME], why);
        jm_figure_emit(json, "energy_change", part->change[JM_METRIC_ENERGY], why);
    }
    jm_emit_open(json, "runs", '[');
    for (const struct jm_part_sample *run = part->runs.at; run < JM_END(part->runs); run++) {
        jm_emit_open_inline(json, NULL, '{');
        jm_emit_number(json, "seconds", run->of[JM_METRIC_TIME].value);
        jm_emit_number(json, "joules", run->of[JM_METRIC_ENERGY].value);
        jm_emit_number(json, "joules_uncertainty",
                       jm_quantity_widened(run->of[JM_METRIC_ENERGY]).uncertainty);
        if (part->unit)
            jm_emit_number(json, "amount", run->amount);
        jm_emit_close(json, '}');
    }
    jm_emit_close(json, ']');
    jm_emit_close(json, '}');
}

static void emit_parts(struct jm_emitter *json, const struct jm_benchmark *benchmark,
                       bool is_compared, const char *reason)
{
    for (int is_work = 0; is_work < 2 && benchmark->parts.count > 0; is_work++) {
        jm_emit_open(json, is_work ? "work" : "regions", '[');
        for (size_t i = 0; i < benchmark->parts.count; i++) {
            if ((benchmark->parts.at[i].unit != NULL) == is_work)
                emit_part(json, &benchmark->parts.at[i], is_compared, reason);
        }
        jm_emit_close(json, ']');
    }
}

static void emit_parameters(struct jm_emitter *json, const jm_strings *parameters)
{
    if (parameters->count == 0)
        return;
    jm_emit_open_inline(json, "parameters", '{');
    for (size_t i = 0; i + 1 < parameters->count; i += 2)
        jm_emit_string(json, parameters->at[i], parameters->at[i + 1]);
    jm_emit_close(json, '}');
}

static void emit_as_hyperfine(struct jm_emitter *json, const struct jm_benchmark *benchmark)
{
    static const char *const lists[] = {"times", "memory_usage_byte", "exit_codes"};
    struct jm_run_times times;
    json->out->failed |= jm_benchmark_times(benchmark, &times) != 0;
    jm_emit_open(json, NULL, '{');
    jm_emit_string(json, "command", benchmark->plain_name);
    jm_emit_number(json, "mean", benchmark->seconds.value);
    jm_emit_number(json, "stddev", times.deviation);
    jm_emit_number(json, "median", times.median);
    jm_emit_number(json, "user", times.user);
    jm_emit_number(json, "system", times.system);
    jm_emit_number(json, "min", times.min);
    jm_emit_number(json, "max", times.max);
    for (size_t list = 0; list < JM_COUNT_OF(lists); list++) {
        jm_emit_open_inline(json, lists[list], '[');
        for (size_t i = 0; i < benchmark->runs.count; i++) {
            const struct jm_run_sample *run = &benchmark->runs.at[i];
            const double values[] = {run->seconds, run->peak_bytes > 0 ? run->peak_bytes : NAN,
                                     run->status};
            jm_emit_number(json, NULL, values[list]);
        }
        jm_emit_close(json, ']');
    }
    emit_parameters(json, &benchmark->parameters);
    jm_emit_close(json, '}');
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
        if (strcmp(benchmark->plain_name, benchmark->name) != 0)
            jm_emit_string(json, "plain_name", benchmark->plain_name);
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
        if (with_runs) {
            emit_parameters(json, &benchmark->parameters);
            emit_runs(json, benchmark);
            emit_parts(json, benchmark, i > 0, reason);
        }
        jm_emit_close(json, '}');
    }
    jm_emit_close(json, ']');
    if (!with_runs)
        return;
    jm_emit_open(json, "results", '[');
    for (size_t i = 0; i < result->benchmarks.count; i++) {
        if (result->benchmarks.at[i].runs.count > 0)
            emit_as_hyperfine(json, &result->benchmarks.at[i]);
    }
    jm_emit_close(json, ']');
}
