#include "result/streams.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void jm_streams_free(struct jm_streams *streams)
{
    for (size_t i = 0; i < streams->streams.count; i++) {
        free(streams->streams.at[i].channel);
        for (size_t kind = 0; kind < JM_KERNEL_IDLE; kind++)
            free(streams->streams.at[i].busy[kind].spans.at);
    }
    free(streams->streams.at);
    free(streams->calls.at);
    jm_text_set_free(&streams->names);
    *streams = (struct jm_streams){0};
}

struct jm_stream *jm_streams_stream(struct jm_streams *streams, const char *channel,
                                    uint32_t number)
{
    for (size_t i = 0; i < streams->streams.count; i++) {
        struct jm_stream *stream = &streams->streams.at[i];
        if (stream->number == number && strcmp(stream->channel, channel) == 0)
            return stream;
    }
    struct jm_stream added = {.number = number};
    for (size_t kind = 0; kind < JM_KERNEL_IDLE; kind++)
        added.busy[kind].kind = JM_CURVE_REGION;
    if (streams->streams.count < JM_MOST_STREAMS && (added.channel = strdup(channel)) &&
        JM_APPEND(streams->streams, added) == 0)
        return &streams->streams.at[streams->streams.count - 1];
    free(added.channel);
    streams->lacks_streams = true;
    return NULL;
}

void jm_streams_add_call(struct jm_streams *streams, const struct jm_stream *stream,
                         const char *name, double begin, double end)
{
    if (streams->most_calls == 0)
        return;
    int place = stream && streams->calls.count < streams->most_calls
                    ? jm_text_set_add(&streams->names, name)
                    : -1;
    streams->dropped_calls +=
        place < 0 ||
        JM_APPEND(streams->calls,
                  (struct jm_stream_call){begin, end, (uint32_t)(stream - streams->streams.at),
                                          (uint32_t)place}) != 0;
}

/* A span for about every pixel of a page, and fewer where many streams would swell the file. */
static void add_span(struct jm_streams *streams, struct jm_curve *curve, struct jm_span span)
{
    size_t room = (size_t)jm_clamp(4000 / (double)streams->streams.count, 100, 1000);
    streams->lacks_streams |= jm_curve_add(curve, span, room) != 0;
}

void jm_streams_add(struct jm_streams *streams, const struct jm_stream_kernel *kernel)
{
    double begin = jm_max(0, kernel->begin), end = kernel->end;
    if (!(end >= begin))
        return;
    struct jm_stream *stream = jm_streams_stream(streams, kernel->channel, kernel->stream);
    if (stream)
        add_span(streams, &stream->busy[kernel->kind],
                 (struct jm_span){begin, end, (float)(end - begin), .uncertainty = NAN});
    jm_streams_add_call(streams, stream, kernel->name, begin, end);
}

static void merge_curve(struct jm_streams *streams, struct jm_curve *into,
                        const struct jm_curve *from, double shift, double until)
{
    for (size_t i = 0; i < from->spans.count; i++) {
        struct jm_span span = from->spans.at[i];
        double length = span.end - span.begin;
        span.begin = jm_max(0, span.begin + shift);
        span.end = jm_min(span.end + shift, until);
        if (!(span.end > span.begin))
            continue;
        span.weight *= (float)((span.end - span.begin) / length);
        add_span(streams, into, span);
    }
    into->grain = jm_max(into->grain, from->grain);
    jm_curve_sort(into);
}

void jm_streams_merge(struct jm_streams *into, const struct jm_streams *from, double shift,
                      double until)
{
    into->lacks_streams |= from->lacks_streams;
    into->most_calls = into->most_calls > from->most_calls ? into->most_calls : from->most_calls;
    into->dropped_calls += from->dropped_calls;
    for (const struct jm_stream *added = from->streams.at; added < JM_END(from->streams); added++) {
        struct jm_stream *stream = jm_streams_stream(into, added->channel, added->number);
        for (size_t kind = 0; stream && kind < JM_KERNEL_IDLE; kind++)
            merge_curve(into, &stream->busy[kind], &added->busy[kind], shift, until);
    }
    for (const struct jm_stream_call *call = from->calls.at; call < JM_END(from->calls); call++) {
        const struct jm_stream *added = &from->streams.at[call->stream];
        double begin = jm_max(0, call->begin + shift), end = jm_min(call->end + shift, until);
        if (end >= begin)
            jm_streams_add_call(into, jm_streams_stream(into, added->channel, added->number),
                                from->names.texts.at[call->name], begin, end);
    }
}
