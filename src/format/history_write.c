#include "format/history.h"

#include <stdlib.h>

bool jm_curve_is_shown(const struct jm_result *result, const struct jm_curve *curve)
{
    return curve->spans.count > 0 && (curve->kind == JM_CURVE_REGION ||
                                      !jm_is_missing(result->channels.at[curve->subject].energy));
}

const char *const jm_span_keys[JM_SPAN_FIELDS] = {"start", "end", "seconds",    "watts",
                                                  "min",   "max", "uncertainty"};

static void emit_field(struct jm_emitter *json, const struct jm_curve *curve,
                       enum jm_span_field field)
{
    jm_emit_open_inline(json, jm_span_keys[field], '[');
    for (const struct jm_span *span = curve->spans.at; span < JM_END(curve->spans); span++) {
        const double values[] = {span->begin, span->end,  span->weight,     span->mean,
                                 span->least, span->most, span->uncertainty};
        if (field <= JM_SPAN_END)
            jm_emit_rounded(json, NULL, "%.15g", round(1e6 * values[field]) / 1e6);
        else
            jm_emit_rounded(json, NULL, field == JM_SPAN_UNCERTAINTY ? "%.3g" : "%.5g",
                            values[field]);
    }
    jm_emit_close(json, ']');
}

void jm_spans_emit(const struct jm_curve *curve, struct jm_emitter *json)
{
    bool is_region = curve->kind == JM_CURVE_REGION;
    jm_emit_number(json, "grain", curve->grain);
    emit_field(json, curve, JM_SPAN_START);
    emit_field(json, curve, JM_SPAN_END);
    emit_field(json, curve, is_region ? JM_SPAN_INSIDE : JM_SPAN_MEAN);
    if (!is_region && curve->grain > 0) {
        emit_field(json, curve, JM_SPAN_MIN);
        emit_field(json, curve, JM_SPAN_MAX);
    }
    if (curve->kind == JM_CURVE_POWER)
        emit_field(json, curve, JM_SPAN_UNCERTAINTY);
}

static void emit_curve(struct jm_emitter *json, const struct jm_result *result,
                       const struct jm_curve *curve, const uint32_t *places)
{
    jm_emit_open(json, NULL, '{');
    jm_emit_string(json, "kind", jm_curve_kind_names[curve->kind]);
    if (curve->kind == JM_CURVE_REGION)
        jm_emit_count(json, "region", places[curve->subject]);
    else
        jm_emit_string(json, "channel", result->channels.at[curve->subject].name);
    jm_spans_emit(curve, json);
    jm_emit_close(json, '}');
}

void jm_call_emit(uint32_t subject, uint32_t lane, double begin, double end,
                  struct jm_emitter *json)
{
    jm_emit_open_inline(json, NULL, '[');
    jm_emit_count(json, NULL, subject);
    jm_emit_count(json, NULL, lane);
    jm_emit_rounded(json, NULL, "%.9f", round(1e9 * begin) / 1e9);
    jm_emit_rounded(json, NULL, "%.9f", round(1e9 * end) / 1e9);
    jm_emit_close(json, ']');
}

static void emit_calls(struct jm_emitter *json, const struct jm_history *history,
                       const uint32_t *places)
{
    jm_emit_open(json, "trace", '{');
    jm_emit_count(json, "limit", history->most_calls);
    jm_emit_count(json, "dropped", history->dropped_calls);
    jm_emit_open(json, "calls", '[');
    for (const struct jm_call *call = history->calls.at; call < JM_END(history->calls); call++)
        jm_call_emit(places[call->region], call->thread, call->begin, call->end, json);
    jm_emit_close(json, ']');
    jm_emit_close(json, '}');
}

void jm_history_emit(const struct jm_result *result, bool with_calls, struct jm_emitter *json)
{
    const struct jm_history *history = &result->history;
    uint32_t *places = jm_result_places(result);
    json->out->failed |= !places;
    jm_emit_open(json, "history", '{');
    jm_emit_bool(json, "lacks_regions", history->lacks_regions);
    jm_emit_open(json, "curves", '[');
    for (size_t i = 0; places && i < history->curves.count; i++) {
        if (jm_curve_is_shown(result, &history->curves.at[i]))
            emit_curve(json, result, &history->curves.at[i], places);
    }
    jm_emit_close(json, ']');
    jm_emit_close(json, '}');
    if (places && with_calls && history->most_calls > 0)
        emit_calls(json, history, places);
    free(places);
}
