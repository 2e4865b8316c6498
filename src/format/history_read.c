#include "format/values_read.h"

#include "format/history.h"

static bool is_time(double seconds)
{
    return seconds >= 0 && seconds < 1e12;
}

bool saved_is_span(double begin, double end)
{
    return is_time(begin) && is_time(end) && end >= begin;
}

static float to_float(double number)
{
    return fabs(number) < 1e30 ? (float)number : NAN;
}

void saved_spans(struct saved *saved, const json_t *object, struct jm_curve *curve)
{
    const json_t *lists[JM_SPAN_FIELDS];
    curve->grain = fmax(0, saved_number(saved, object, "grain"));
    for (int field = 0; field < JM_SPAN_FIELDS; field++)
        lists[field] = saved_member(saved, object, jm_span_keys[field], JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(lists[JM_SPAN_START]) && saved->status == 0; i++) {
        double values[JM_SPAN_FIELDS];
        for (int field = 0; field < JM_SPAN_FIELDS; field++) {
            bool is_mean = (field == JM_SPAN_MIN || field == JM_SPAN_MAX) && !lists[field];
            values[field] = saved_item(saved, lists[is_mean ? JM_SPAN_MEAN : field], i);
        }
        struct jm_span span = {values[JM_SPAN_START],
                               values[JM_SPAN_END],
                               to_float(values[JM_SPAN_INSIDE]),
                               to_float(values[JM_SPAN_MEAN]),
                               to_float(values[JM_SPAN_MIN]),
                               to_float(values[JM_SPAN_MAX]),
                               to_float(values[JM_SPAN_UNCERTAINTY]),
                               0};
        if (saved_is_span(span.begin, span.end))
            saved_note(saved, JM_APPEND(curve->spans, span));
        else
            saved_refuse(saved, "a curve has a span from %g to %g s", span.begin, span.end);
    }
}

static void load_curve(struct saved *saved, const json_t *object)
{
    struct jm_result *result = saved->result;
    enum jm_curve_kind kind = (enum jm_curve_kind)saved_choice(saved, object, "kind",
                                                               jm_curve_kind_names, JM_CURVE_KINDS);
    const char *channel = saved_string(saved, object, "channel");
    int64_t subject = kind == JM_CURVE_REGION
                          ? (int64_t)saved_count(saved, object, "region", UINT32_MAX)
                          : jm_result_find_channel(result, channel ? channel : "");
    if (subject < 0 || (kind == JM_CURVE_REGION && (size_t)subject >= result->regions.count)) {
        saved_refuse(saved, "a curve belongs to no channel or region");
        return;
    }
    struct jm_curve *curve = jm_history_curve(&result->history, kind, (uint32_t)subject);
    if (saved_note(saved, curve ? 0 : -ENOMEM) && curve)
        saved_spans(saved, object, curve);
}

static void load_calls(struct saved *saved, const json_t *trace)
{
    struct jm_history *history = &saved->result->history;
    const json_t *calls = saved_member(saved, trace, "calls", JSON_ARRAY);
    history->most_calls = saved_count(saved, trace, "limit", SIZE_MAX);
    history->dropped_calls = saved_count(saved, trace, "dropped", UINT64_MAX);
    for (size_t i = 0; i < json_array_size(calls) && saved->status == 0; i++) {
        const json_t *call = json_array_get(calls, i);
        double region = saved_item(saved, call, 0), thread = saved_item(saved, call, 1),
               begin = saved_item(saved, call, 2), end = saved_item(saved, call, 3);
        if (region >= 0 && region < (double)saved->result->regions.count && thread >= 0 &&
            thread <= UINT32_MAX && is_time(begin) && is_time(end) && history->most_calls > 0)
            saved_note(saved,
                       JM_APPEND(history->calls,
                                 (struct jm_call){begin, end, (uint32_t)region, (uint32_t)thread}));
        else
            saved_refuse(saved, "call %zu of its trace is impossible", i + 1);
    }
}

void saved_history(struct saved *saved, const json_t *root)
{
    const json_t *history = saved_member(saved, root, "history", JSON_OBJECT),
                 *curves = saved_member(saved, history, "curves", JSON_ARRAY);
    saved->result->history.lacks_regions = json_is_true(json_object_get(history, "lacks_regions"));
    for (size_t i = 0; i < json_array_size(curves) && saved->status == 0; i++)
        load_curve(saved, json_array_get(curves, i));
    load_calls(saved, saved_member(saved, root, "trace", JSON_OBJECT));
}
