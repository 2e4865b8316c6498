#include "result/history.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>

void jm_history_free(struct jm_history *history)
{
    for (size_t i = 0; i < history->curves.count; i++)
        free(history->curves.at[i].spans.at);
    free(history->curves.at);
    free(history->calls.at);
    *history = (struct jm_history){0};
}

struct jm_curve *jm_history_curve(struct jm_history *history, enum jm_curve_kind kind,
                                  uint32_t subject)
{
    for (size_t i = history->curves.count; i-- > 0;) {
        if (history->curves.at[i].kind == kind && history->curves.at[i].subject == subject)
            return &history->curves.at[i];
    }
    if (JM_APPEND(history->curves, (struct jm_curve){.kind = kind, .subject = subject}) != 0) {
        history->lacks_memory = true;
        return NULL;
    }
    history->region_curves += kind == JM_CURVE_REGION;
    return &history->curves.at[history->curves.count - 1];
}

void jm_history_add_call(struct jm_history *history, struct jm_call call)
{
    history->threads = call.thread < history->threads ? history->threads : call.thread + 1;
    history->dropped_calls +=
        history->calls.count >= history->most_calls || JM_APPEND(history->calls, call) != 0;
}

/* All the regions share a number of spans that keeps a page small. Each keeps enough to be drawn.
 */
size_t jm_history_region_room(const struct jm_history *history)
{
    return (size_t)jm_clamp(24000 / (double)history->region_curves, 100, 2000);
}

/* NULL if there is no room for another. */
static struct jm_curve *region_curve(struct jm_history *history, uint32_t region)
{
    struct jm_curve *curve = jm_history_curve(history, JM_CURVE_REGION, region);
    if (history->region_curves <= JM_MOST_REGION_CURVES)
        return curve;
    history->curves.count--;
    history->region_curves--;
    history->lacks_regions = true;
    return NULL;
}

void jm_history_draw_calls(struct jm_history *history)
{
    for (size_t i = 0; i < history->calls.count; i++) {
        const struct jm_call *call = &history->calls.at[i];
        struct jm_curve *curve = region_curve(history, call->region);
        struct jm_span span = {call->begin, call->end, (float)(call->end - call->begin),
                               .uncertainty = NAN};
        history->lacks_memory |=
            curve && jm_curve_add(curve, span, jm_history_region_room(history)) != 0;
    }
}

static void merge_curve(struct jm_history *into, const struct jm_curve *from, uint32_t subject,
                        const struct jm_history_mapping *mapping)
{
    bool is_region = from->kind == JM_CURVE_REGION;
    struct jm_curve *curve =
        is_region ? region_curve(into, subject) : jm_history_curve(into, from->kind, subject);
    for (size_t i = 0; curve && i < from->spans.count; i++) {
        struct jm_span span = from->spans.at[i];
        double length = span.end - span.begin;
        span.begin = jm_max(0, span.begin + mapping->shift);
        span.end = jm_min(span.end + mapping->shift, mapping->until);
        span.weight *= is_region ? (float)((span.end - span.begin) / length) : 1;
        into->lacks_memory |=
            jm_curve_add(curve, span, is_region ? jm_history_region_room(into) : SIZE_MAX) != 0;
    }
    if (curve) {
        curve->grain = jm_max(curve->grain, from->grain);
        jm_curve_sort(curve);
    }
}

static uint32_t mapped(const struct jm_history_mapping *mapping, uint32_t region)
{
    return region < mapping->region_count ? mapping->regions[region] : UINT32_MAX;
}

void jm_history_merge(struct jm_history *into, const struct jm_history *from,
                      const struct jm_history_mapping *mapping)
{
    into->lacks_memory |= from->lacks_memory;
    into->lacks_regions |= from->lacks_regions;
    for (size_t i = 0; i < from->curves.count; i++) {
        const struct jm_curve *curve = &from->curves.at[i];
        uint32_t subject = mapping->regions ? mapped(mapping, curve->subject) : mapping->channel;
        if ((curve->kind == JM_CURVE_REGION) == (mapping->regions != NULL) && subject != UINT32_MAX)
            merge_curve(into, curve, subject, mapping);
    }
    if (!mapping->regions || from->most_calls == 0)
        return;

    uint32_t first_thread = mapping->new_threads ? into->threads : 0;
    into->most_calls = into->most_calls > from->most_calls ? into->most_calls : from->most_calls;
    into->dropped_calls += from->dropped_calls;
    for (size_t i = 0; i < from->calls.count; i++) {
        struct jm_call call = from->calls.at[i];
        call = (struct jm_call){jm_max(0, call.begin + mapping->shift),
                                jm_max(0, call.end + mapping->shift), mapped(mapping, call.region),
                                first_thread + call.thread};
        if (call.region != UINT32_MAX)
            jm_history_add_call(into, call);
    }
}

/* A span for about every pixel of a page, and fewer where many channels would swell the file. */
size_t jm_history_room(size_t channels)
{
    return (size_t)jm_clamp(8000 / (double)channels, 200, 1200);
}

static int add_between(struct jm_curve *into, size_t room, const struct jm_curve *from,
                       double shift, double begin, double end)
{
    int status = 0;
    for (size_t i = 0; i < from->spans.count && status == 0; i++) {
        struct jm_span span = from->spans.at[i];
        span.begin = jm_max(span.begin + shift, begin);
        span.end = jm_min(span.end + shift, end);
        span.weight = (float)(span.end - span.begin);
        status = jm_curve_add(into, span, room);
    }
    return status;
}

void jm_history_splice(struct jm_history *into, uint32_t channel, size_t room,
                       const struct jm_curve *better, double shift)
{
    struct jm_curve *curve = jm_history_curve(into, JM_CURVE_POWER, channel);
    if (!curve || curve->spans.count == 0 || better->spans.count == 0)
        return;
    struct jm_curve spliced = {JM_CURVE_POWER, channel,
                               .grain = jm_max(curve->grain, better->grain)};
    double last = curve->spans.at[curve->spans.count - 1].end;
    double begin = jm_clamp(better->spans.at[0].begin + shift, 0, last),
           end = jm_clamp(better->spans.at[better->spans.count - 1].end + shift, begin, last);
    if (add_between(&spliced, room, curve, 0, 0, begin) != 0 ||
        add_between(&spliced, room, better, shift, begin, end) != 0 ||
        add_between(&spliced, room, curve, 0, end, last) != 0) {
        free(spliced.spans.at);
        return;
    }
    free(curve->spans.at);
    *curve = spliced;
}
