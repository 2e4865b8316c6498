#include "format/lists.h"

#include "result/labels.h"

const char *const jm_change_keys[JM_METRICS][3] = {
    {"joules_before", "joules_after", "energy_change"},
    {"seconds_before", "seconds_after", "time_change"}};

const char *const jm_row_change_keys[JM_COMPARED_LISTS] = {
    "function_changes", "process_changes", "kernel_kind_changes", "kernel_changes", "work_changes"};

static void emit_figure(struct jm_emitter *json, const char *key, struct jm_quantity figure)
{
    jm_emit_quantity(json, key, figure, jm_is_missing(figure) ? "a result lacks it" : NULL, NULL);
}

static void emit_changes(struct jm_emitter *json, const char *key, const jm_changes *changes,
                         bool are_nested, const struct jm_labels *labels)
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
                emit_figure(json, jm_change_keys[metric][f], figures[f]);
        }
        if (labels->has_carbon) {
            emit_figure(json, "carbon_grams_before",
                        jm_carbon_grams(labels, line->before[JM_METRIC_ENERGY]));
            emit_figure(json, "carbon_grams_after",
                        jm_carbon_grams(labels, line->after[JM_METRIC_ENERGY]));
        }
        jm_emit_close(json, '}');
    }
    jm_emit_close(json, ']');
}

void jm_changes_emit(const struct jm_result *result, struct jm_emitter *json)
{
    if (result->kind == JM_RESULT_COMPARISON)
        emit_changes(json, "changes", &result->changes, true, &result->labels);
}

void jm_row_changes_emit(const struct jm_result *result, struct jm_emitter *json)
{
    for (size_t list = 0; list < JM_COMPARED_LISTS; list++) {
        if (result->row_changes[list].count > 0)
            emit_changes(json, jm_row_change_keys[list], &result->row_changes[list], false,
                         &result->labels);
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
