/* Chrome's trace events, for Perfetto: a slice for each call, and a counter for each channel. */
#include "report/writer.h"

#include "base/number.h"
#include "format/emitter.h"
#include "format/history.h"
#include "result/kernel_names.h"

#include <inttypes.h>
#include <stdlib.h>

enum process { CALLS = 1, REGIONS, POWER, SUMS, STREAMS };

/* A kernel may start before the last one on its stream has ended, and then needs another track. */
enum { TRACKS_PER_STREAM = 4 };

struct trace {
    struct jm_emitter json;
    const struct jm_result *result;
    JM_ARRAY(struct room {
        double from;
        double until;
    })
    rooms; /* what is left at each depth */
};

static void open_event(struct trace *trace, const char *phase, const char *name,
                       enum process process, uint64_t thread)
{
    jm_emit_open_inline(&trace->json, NULL, '{');
    jm_emit_string(&trace->json, "ph", phase);
    jm_emit_string(&trace->json, "name", name);
    jm_emit_count(&trace->json, "pid", process);
    jm_emit_count(&trace->json, "tid", thread);
}

/* Rounded as a saved result rounds them, and so that no child ends after its parent. */
static void emit_times(struct trace *trace, double begin, double end, double per_microsecond)
{
    double first = round(1e6 * per_microsecond * begin), last = round(1e6 * per_microsecond * end);
    jm_emit_rounded(&trace->json, "ts", "%.15g", first / per_microsecond);
    if (!isnan(end))
        jm_emit_rounded(&trace->json, "dur", "%.15g", (last - first) / per_microsecond);
}

static void name_track(struct trace *trace, enum process process, uint64_t thread, const char *name)
{
    open_event(trace, "M", thread > 0 ? "thread_name" : "process_name", process, thread);
    jm_emit_open(&trace->json, "args", '{');
    jm_emit_string(&trace->json, "name", name);
    jm_emit_close(&trace->json, '}');
    jm_emit_close(&trace->json, '}');
}

static void write_calls(struct trace *trace)
{
    const struct jm_history *history = &trace->result->history;
    name_track(trace, CALLS, 0, "calls");
    for (size_t i = 0; i < history->calls.count; i++) {
        const struct jm_call *call = &history->calls.at[i];
        open_event(trace, "X", trace->result->regions.at[call->region].name, CALLS,
                   (uint64_t)call->thread + 1);
        emit_times(trace, call->begin, call->end, 1000);
        jm_emit_close(&trace->json, '}');
    }
}

static double as_saved(double seconds)
{
    char digits[32];
    jm_format_into(digits, sizeof digits, "%.5g", seconds);
    return jm_parse_double(digits, &seconds) ? seconds : NAN;
}

/* Spans of several threads may overlap, which slices on one track must not. */
static void write_spans(struct trace *trace, const struct jm_curve *curve, const char *name,
                        enum process process, uint64_t track)
{
    const struct jm_span *spans = curve->spans.at;
    for (size_t first = 0, next; first < curve->spans.count; first = next) {
        double end = spans[first].end, inside = 0;
        for (next = first; next < curve->spans.count &&
                           (next == first || round(1e6 * spans[next].begin) < round(1e6 * end));
             next++) {
            end = jm_max(end, spans[next].end);
            inside += as_saved(spans[next].weight);
        }
        open_event(trace, "X", name, process, track);
        emit_times(trace, spans[first].begin, end, 1);
        jm_emit_open(&trace->json, "args", '{');
        jm_emit_rounded(&trace->json, process == REGIONS ? "thread seconds inside" : "seconds busy",
                        "%.5g", inside);
        jm_emit_close(&trace->json, '}');
        jm_emit_close(&trace->json, '}');
    }
}

static void write_region(struct trace *trace, const struct jm_curve *curve, uint64_t track)
{
    const char *name = trace->result->regions.at[curve->subject].name;
    name_track(trace, REGIONS, track, name);
    write_spans(trace, curve, name, REGIONS, track);
}

static void name_stream(struct trace *trace, const struct jm_stream *stream, uint64_t track,
                        const char *detail)
{
    char name[160];
    jm_format_into(name, sizeof name, "%.80s stream %" PRIu32 "%s%s", stream->channel,
                   stream->number, *detail ? ", " : "", detail);
    name_track(trace, STREAMS, track, name);
}

static int earliest_first(const void *first, const void *second)
{
    const struct jm_stream_call *a = first, *b = second;
    int order = jm_descending(round(1e9 * b->begin), round(1e9 * a->begin));
    return order != 0 ? order : jm_descending(a->end, b->end);
}

static int write_kernels(struct trace *trace)
{
    const struct jm_result_kernels *kernels = &trace->result->kernels;
    struct jm_streams streams = trace->result->streams;
    struct {
        double free_from;
        bool is_named;
    } tracks[JM_MOST_STREAMS][TRACKS_PER_STREAM] = {0};
    jm_strings names = {0};
    int status = JM_DUPLICATE(streams.calls);
    if (status == 0 && (status = jm_kernels_short_names(kernels, &names)) == 0)
        qsort(streams.calls.at, streams.calls.count, sizeof *streams.calls.at, earliest_first);
    for (size_t i = 0; i < streams.calls.count && status == 0; i++) {
        const struct jm_stream_call *call = &streams.calls.at[i];
        const struct jm_stream *stream = &streams.streams.at[call->stream];
        size_t level = 0;
        while (level + 1 < TRACKS_PER_STREAM &&
               tracks[call->stream][level].free_from > round(1e9 * call->begin))
            level++;
        uint64_t track = 1 + (uint64_t)call->stream * TRACKS_PER_STREAM + level;
        if (!tracks[call->stream][level].is_named)
            name_stream(trace, stream, track, level > 0 ? "overlapping" : "");
        tracks[call->stream][level].is_named = true;
        tracks[call->stream][level].free_from = round(1e9 * call->end);
        open_event(trace, "X",
                   jm_kernel_short_name(kernels, &names, stream->channel,
                                        streams.names.texts.at[call->name]),
                   STREAMS, track);
        emit_times(trace, call->begin, call->end, 1000);
        jm_emit_close(&trace->json, '}');
    }
    jm_strings_free(&names);
    free(streams.calls.at);
    return status;
}

/* Where single kernels are lacking, each kind of them on a stream gets a track from its curve. */
static int write_streams(struct trace *trace)
{
    const struct jm_streams *streams = &trace->result->streams;
    uint64_t track = (uint64_t)JM_MOST_STREAMS * TRACKS_PER_STREAM;
    bool has_every_call = streams->most_calls > 0 && streams->dropped_calls == 0;
    if (streams->streams.count > 0)
        name_track(trace, STREAMS, 0, "GPU streams");
    for (size_t i = 0; i < streams->streams.count * JM_KERNEL_IDLE && !has_every_call; i++) {
        const struct jm_stream *stream = &streams->streams.at[i / JM_KERNEL_IDLE];
        const char *kind = jm_kernel_kind_names[i % JM_KERNEL_IDLE];
        if (stream->busy[i % JM_KERNEL_IDLE].spans.count == 0)
            continue;
        name_stream(trace, stream, ++track, kind);
        write_spans(trace, &stream->busy[i % JM_KERNEL_IDLE], kind, STREAMS, track);
    }
    return streams->calls.count > 0 ? write_kernels(trace) : 0;
}

/* Threads can give the children more time than their parent had, and then the last are cut. */
static int write_sum(const struct jm_result_region *region, uint32_t depth, void *arg)
{
    struct trace *trace = arg;
    struct room *left = &trace->rooms.at[depth],
                taken = {left->from, fmin(left->from + region->seconds, left->until)};
    left->from = taken.until;
    open_event(trace, "X", region->name, SUMS, 1);
    emit_times(trace, taken.from, taken.until, 1000);
    jm_emit_open(&trace->json, "args", '{');
    jm_emit_count(&trace->json, "calls", region->calls);
    jm_emit_number(&trace->json, "seconds", region->seconds);
    jm_emit_close(&trace->json, '}');
    jm_emit_close(&trace->json, '}');
    trace->rooms.count = depth + 1;
    return JM_APPEND(trace->rooms, taken);
}

static int write_sums(struct trace *trace)
{
    name_track(trace, SUMS, 0, "regions, summed: not in order of time");
    int status = JM_APPEND(trace->rooms, (struct room){0, INFINITY});
    if (status == 0)
        status = jm_result_walk(trace->result, write_sum, trace);
    free(trace->rooms.at);
    return status;
}

static void write_watts(struct trace *trace, const char *name, double time, double watts)
{
    open_event(trace, "C", name, POWER, 0);
    emit_times(trace, time, NAN, 1);
    jm_emit_open(&trace->json, "args", '{');
    jm_emit_rounded(&trace->json, "W", "%.5g", watts);
    jm_emit_close(&trace->json, '}');
    jm_emit_close(&trace->json, '}');
}

static void write_power(struct trace *trace, const struct jm_curve *curve)
{
    const char *name = trace->result->channels.at[curve->subject].name;
    for (size_t i = 0; i < curve->spans.count; i++) {
        const struct jm_span *span = &curve->spans.at[i];
        write_watts(trace, name, span->begin, span->mean);
        /* A counter cannot be missing, and a viewer would hold its last value across a gap. */
        if (i + 1 == curve->spans.count || span[1].begin - span->end < 1e-3)
            continue;
        open_event(trace, "X", "gap: no readings", POWER, (uint64_t)curve->subject + 1);
        emit_times(trace, span->end, span[1].begin, 1);
        jm_emit_close(&trace->json, '}');
    }
}

/* The slice that spans the whole carries what a viewer has no other place for. */
static void write_whole(struct trace *trace)
{
    const struct jm_result *result = trace->result;
    open_event(trace, "X", "joulemark", POWER, 0);
    emit_times(trace, 0, result->seconds, 1000);
    jm_emit_open(&trace->json, "args", '{');
    jm_emit_strings(&trace->json, "subject", result->subject.at, result->subject.count);
    jm_emit_quantity(&trace->json, "joules", jm_result_total(result, NULL, JM_INCLUSIVE), NULL,
                     NULL);
    jm_emit_strings(&trace->json, "warnings", result->warnings.at, result->warnings.count);
    jm_emit_close(&trace->json, '}');
    jm_emit_close(&trace->json, '}');
}

int jm_trace_write(const struct jm_result *result, const struct jm_report_options *options,
                   struct jm_text *out)
{
    const struct jm_history *history = &result->history;
    struct trace trace = {.json = {.out = out, .is_shown = true}, .result = result};
    bool has_every_call = history->most_calls > 0 && history->dropped_calls == 0;
    (void)options;
    jm_emit_open(&trace.json, NULL, '{');
    jm_emit_string(&trace.json, "displayTimeUnit", "ms");
    jm_emit_open_inline(&trace.json, "otherData", '{');
    jm_emit_count(&trace.json, "recorded_calls", history->calls.count);
    jm_emit_count(&trace.json, "dropped_calls", history->dropped_calls);
    if (result->streams.streams.count > 0) {
        jm_emit_count(&trace.json, "recorded_kernels", result->streams.calls.count);
        jm_emit_count(&trace.json, "dropped_kernels", result->streams.dropped_calls);
    }
    if (history->most_calls == 0)
        jm_emit_string(&trace.json, "note",
                       result->kind == JM_RESULT_JOB
                           ? "a job's result has no single calls. To see them, have each rank "
                             "write its own trace, with %r in JOULEMARK_OUTPUT"
                           : "single calls were not recorded: set JOULEMARK_TRACE=1");
    jm_emit_close(&trace.json, '}');

    jm_emit_open(&trace.json, "traceEvents", '[');
    name_track(&trace, POWER, 0, "power");
    write_whole(&trace);
    if (history->calls.count > 0)
        write_calls(&trace);
    if (history->region_curves > 0 && !has_every_call)
        name_track(&trace, REGIONS, 0, "regions, with close calls merged");
    for (size_t i = 0, track = 0; i < history->curves.count; i++) {
        const struct jm_curve *curve = &history->curves.at[i];
        if (!jm_curve_is_shown(result, curve))
            continue;
        if (curve->kind == JM_CURVE_POWER)
            write_power(&trace, curve);
        else if (curve->kind == JM_CURVE_REGION && !has_every_call)
            write_region(&trace, curve, ++track);
    }
    int status = history->calls.count + history->region_curves == 0 && result->regions.count > 0
                     ? write_sums(&trace)
                     : 0;
    if (status == 0)
        status = write_streams(&trace);
    jm_emit_close(&trace.json, ']');
    jm_emit_close(&trace.json, '}');
    return status;
}
