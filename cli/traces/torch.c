/*
 * The JSON that torch.profiler writes, in Chrome's trace format:
 *
 *   {"traceEvents": [{"ph": "X", "cat": "kernel", "name": "gemm", "ts": 12.5, "dur": 3.25,
 *                     "args": {"device": 0, "stream": 7, "correlation": 41}}, ...],
 *    "deviceProperties": [{"id": 0, "name": "NVIDIA H100"}], "baseTimeNanoseconds": 1751...}
 *
 * Times are microseconds since the base, or since 1970 where there is none. The oldest files are
 * the list of events alone. Keys come in any order, so an event is judged at its closing brace.
 */
#include "base/libraries.h"
#include "base/number.h"
#include "cli/traces/readers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#define FUNCTIONS(X)                                                                               \
    X(yajl_alloc)                                                                                  \
    X(yajl_config)                                                                                 \
    X(yajl_parse)                                                                                  \
    X(yajl_complete_parse)                                                                         \
    X(yajl_get_bytes_consumed)                                                                     \
    X(yajl_free)

struct functions {
    FUNCTIONS(JM_FUNCTION_MEMBER)
};

/* A part of the file. The values that we keep come first. */
enum part {
    PHASE,
    CATEGORY,
    NAME,
    PID,
    TID,
    START,
    DURATION,
    DEVICE,
    STREAM,
    CORRELATION,
    THREAD_NAME,
    BASE,
    VALUES,
    IGNORED = VALUES,
    WHOLE,
    EVENTS,
    EVENT,
    ARGUMENTS,
    CARDS,
    CARD,
};

/* clang-format off */
#define KEY(inside, text, part) {inside, part, text, sizeof(text) - 1}
static const struct key {
    enum part inside, part;
    const char *text;
    size_t length;
} keys[] = {
    KEY(EVENT, "ph", PHASE), KEY(EVENT, "cat", CATEGORY), KEY(EVENT, "name", NAME),
    KEY(EVENT, "pid", PID), KEY(EVENT, "tid", TID), KEY(EVENT, "ts", START),
    KEY(EVENT, "dur", DURATION), KEY(EVENT, "args", ARGUMENTS),
    KEY(ARGUMENTS, "device", DEVICE), KEY(ARGUMENTS, "stream", STREAM),
    KEY(ARGUMENTS, "correlation", CORRELATION), KEY(ARGUMENTS, "name", THREAD_NAME),
    KEY(CARD, "id", DEVICE), KEY(CARD, "name", NAME),
    KEY(WHOLE, "traceEvents", EVENTS), KEY(WHOLE, "deviceProperties", CARDS),
    KEY(WHOLE, "baseTimeNanoseconds", BASE),
};
/* clang-format on */

struct reader {
    struct jm_trace *trace;
    enum part open[4]; /* the objects and lists around this point, outermost first */
    size_t depth;
    size_t ignored_depth; /* of those inside them that are of no interest */
    enum part next;       /* what the next value is, in an object */
    struct jm_text values[VALUES];
    bool has_events, is_closed;
    uint64_t events;
    int status;
};

static const char *value(const struct reader *reader, enum part part)
{
    return jm_text_string(&reader->values[part]);
}

/* In integers, since a double resolves only 0.25 us of a Unix time. -1 if it is no such time. */
static int64_t nanoseconds(const char *text, int64_t per_unit)
{
    uint64_t whole;
    double number;
    const char *rest = jm_scan_u64(text, &whole);
    if (rest && whole < (uint64_t)(JM_LATEST_TRACE_NS / per_unit)) {
        int64_t time = (int64_t)whole * per_unit, place = per_unit;
        for (rest += *rest == '.'; jm_is_digit(*rest); rest++)
            time += (*rest - '0') * (place /= 10);
        if (!*rest)
            return time;
    }
    bool is_time = jm_parse_double(text, &number) && number >= 0 &&
                   number * (double)per_unit < (double)(JM_LATEST_TRACE_NS - 1023);
    return is_time ? llround(number * (double)per_unit) : -1;
}

static uint64_t number_or_0(const char *text)
{
    uint64_t number;
    return jm_parse_u64(text, &number) ? number : 0;
}

/* Ids are numbers, or numbers in quotes, or words. */
static uint64_t id_of(const char *text)
{
    uint64_t number;
    return jm_parse_u64(text, &number) ? number : jm_hash_string(text);
}

static int thread_of(struct reader *reader)
{
    return jm_trace_thread(reader->trace, id_of(value(reader, PID)), id_of(value(reader, TID)));
}

static int take_range(struct reader *reader, int64_t begin, int64_t end)
{
    int thread = thread_of(reader);
    return thread < 0 ? thread
                      : jm_trace_add_range(reader->trace, thread, value(reader, NAME), begin, end);
}

static int take_launch(struct reader *reader, int64_t begin, int64_t end)
{
    int thread = thread_of(reader);
    return thread < 0 ? thread
                      : jm_trace_add_launch(reader->trace, thread,
                                            number_or_0(value(reader, CORRELATION)), begin, end);
}

/* A GPU is shown as a process whose threads are its streams, so those ids can stand in. */
static int take_kernel(struct reader *reader, int64_t begin, int64_t end)
{
    enum part device_is = *value(reader, DEVICE) ? DEVICE : PID,
              stream_is = *value(reader, STREAM) ? STREAM : TID;
    int name = jm_trace_name(reader->trace, value(reader, NAME));
    int device = name < 0 ? name
                          : jm_trace_device(reader->trace, 0,
                                            (uint32_t)number_or_0(value(reader, device_is)));
    if (device < 0)
        return device;
    return jm_trace_add_kernel(
        reader->trace, (struct jm_trace_kernel){begin, end, number_or_0(value(reader, CORRELATION)),
                                                (uint32_t)name, (uint32_t)device,
                                                (uint32_t)id_of(value(reader, stream_is)), 0});
}

/*
 * The names with capitals are those of PyTorch before 1.12. Two categories are left out on purpose:
 * gpu_user_annotation repeats the annotations, and python_function has every call of Python.
 */
static const struct category {
    const char *name;
    int (*take)(struct reader *reader, int64_t begin, int64_t end);
} categories[] = {
    {"cpu_op", take_range},        {"user_annotation", take_range}, {"Operator", take_range},
    {"cuda_runtime", take_launch}, {"cuda_driver", take_launch},    {"xpu_runtime", take_launch},
    {"Runtime", take_launch},      {"kernel", take_kernel},         {"gpu_memcpy", take_kernel},
    {"gpu_memset", take_kernel},   {"Kernel", take_kernel},         {"Memcpy", take_kernel},
    {"Memset", take_kernel},
};

static int take_event(struct reader *reader)
{
    reader->events++;
    if (strcmp(value(reader, PHASE), "M") == 0 &&
        strstr(value(reader, THREAD_NAME), "pt_autograd")) {
        int thread = thread_of(reader);
        if (thread < 0)
            return thread;
        reader->trace->threads.at[thread].runs_backward = true;
    }
    if (strcmp(value(reader, PHASE), "X") != 0)
        return 0;
    const char *category = value(reader, CATEGORY);
    for (size_t i = 0; i < JM_COUNT_OF(categories); i++) {
        if (*category != *categories[i].name || strcmp(category, categories[i].name) != 0)
            continue;
        int64_t begin = nanoseconds(value(reader, START), 1000),
                duration = nanoseconds(value(reader, DURATION), 1000);
        return categories[i].take(reader, begin, duration < 0 ? -1 : begin + duration);
    }
    return 0;
}

static int take_card(struct reader *reader)
{
    int place = jm_trace_device(reader->trace, 0, (uint32_t)number_or_0(value(reader, DEVICE)));
    if (place < 0)
        return place;
    struct jm_trace_device *device = &reader->trace->devices.at[place];
    jm_format_into(device->product, sizeof device->product, "%s", value(reader, NAME));
    return 0;
}

/* The callbacks return 0 to stop the parser. */

static int on_text(void *arg, const unsigned char *text, size_t length)
{
    struct reader *reader = arg;
    if (reader->ignored_depth > 0 || reader->next >= VALUES)
        return 1;
    struct jm_text *kept = &reader->values[reader->next];
    jm_text_truncate(kept, 0);
    jm_text_write(kept, text, length);
    reader->status = kept->failed ? jm_out_of_memory() : 0;
    return !kept->failed;
}

static int on_number(void *arg, const char *text, size_t length)
{
    return on_text(arg, (const unsigned char *)text, length);
}

static int on_key(void *arg, const unsigned char *text, size_t length)
{
    struct reader *reader = arg;
    reader->next = IGNORED;
    for (size_t i = 0; i < JM_COUNT_OF(keys) && reader->ignored_depth == 0; i++) {
        if (keys[i].length == length && (unsigned char)*keys[i].text == *text &&
            keys[i].inside == reader->open[reader->depth - 1] &&
            memcmp(keys[i].text, text, length) == 0) {
            reader->next = keys[i].part;
            break;
        }
    }
    return 1;
}

static int open_part(struct reader *reader, enum part part)
{
    reader->next = IGNORED;
    if (reader->ignored_depth > 0 || part == IGNORED) {
        reader->ignored_depth++;
        return 1;
    }
    reader->open[reader->depth++] = part;
    reader->has_events |= part == EVENTS;
    for (enum part kept = 0; kept < BASE && (part == EVENT || part == CARD); kept++)
        jm_text_truncate(&reader->values[kept], 0);
    return 1;
}

static int on_object(void *arg)
{
    struct reader *reader = arg;
    if (reader->depth == 0)
        return open_part(reader, WHOLE);
    enum part around = reader->open[reader->depth - 1];
    return open_part(reader, around == EVENTS            ? EVENT
                             : around == CARDS           ? CARD
                             : reader->next == ARGUMENTS ? ARGUMENTS
                                                         : IGNORED);
}

static int on_list(void *arg)
{
    struct reader *reader = arg;
    return open_part(reader, reader->depth == 0                                ? EVENTS
                             : reader->next == EVENTS || reader->next == CARDS ? reader->next
                                                                               : IGNORED);
}

static int on_close(void *arg)
{
    struct reader *reader = arg;
    reader->next = IGNORED;
    if (reader->ignored_depth > 0) {
        reader->ignored_depth--;
        return 1;
    }
    enum part closed = reader->open[--reader->depth];
    reader->is_closed = reader->depth == 0;
    reader->status = closed == EVENT ? take_event(reader) : closed == CARD ? take_card(reader) : 0;
    return reader->status == 0;
}

static int refuse_other_json(const struct reader *reader)
{
    return jm_fail(EINVAL,
                   "%s is JSON, but not a trace of torch.profiler: it has no \"traceEvents\". Save "
                   "one with export_chrome_trace(), or from Nsight Systems with `nsys export "
                   "--type sqlite`",
                   reader->trace->file);
}

static int refuse_syntax(const struct reader *reader, uint64_t offset)
{
    if (reader->is_closed && !reader->has_events)
        return refuse_other_json(reader);
    return jm_fail(EINVAL, "%s is not valid JSON at byte %" PRIu64 ", after %" PRIu64 " events",
                   reader->trace->file, offset, reader->events);
}

static int parse(struct reader *reader, const struct functions *yajl, yajl_handle parser,
                 struct jm_trace_input input)
{
    unsigned char bytes[1 << 16];
    size_t length;
    for (uint64_t offset = 0;; offset += length) {
        int status = input.read(input.arg, bytes, sizeof bytes, &length);
        if (status != 0)
            return status;
        if (length == 0)
            break;
        if (yajl->yajl_parse(parser, bytes, length) != yajl_status_ok)
            return reader->status != 0
                       ? reader->status
                       : refuse_syntax(reader, offset + yajl->yajl_get_bytes_consumed(parser));
    }
    /* The kernels, and the base of the times, are written last. So a part is of no use. */
    if (yajl->yajl_complete_parse(parser) != yajl_status_ok)
        return jm_fail(EINVAL,
                       "%s is cut off after %" PRIu64 " events: it was not written or copied to "
                       "its end",
                       reader->trace->file, reader->events);
    if (!reader->has_events)
        return refuse_other_json(reader);
    reader->trace->epoch = *value(reader, BASE) ? nanoseconds(value(reader, BASE), 1) : 0;
    return reader->trace->epoch >= 0
               ? 0
               : jm_fail(EINVAL, "%s: baseTimeNanoseconds is not a Unix time", reader->trace->file);
}

int jm_torch_read(struct jm_trace *trace, struct jm_trace_input input)
{
    static const struct jm_symbol symbols[] = {FUNCTIONS(JM_FUNCTION_SYMBOL)};
    static const yajl_callbacks callbacks = {.yajl_number = on_number,
                                             .yajl_string = on_text,
                                             .yajl_start_map = on_object,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_close,
                                             .yajl_start_array = on_list,
                                             .yajl_end_array = on_close};
    struct functions yajl;
    int status = jm_library_load(JM_YAJL, symbols, JM_COUNT_OF(symbols), &yajl);
    if (status != 0)
        return status;
    struct reader reader = {.trace = trace, .next = IGNORED};
    yajl_handle parser = yajl.yajl_alloc(&callbacks, NULL, &reader);
    /* PyTorch copies names byte for byte, whether or not they are UTF-8. */
    yajl.yajl_config(parser, yajl_dont_validate_strings, 1);
    status = parse(&reader, &yajl, parser, input);
    yajl.yajl_free(parser);
    for (size_t i = 0; i < VALUES; i++)
        jm_text_free(&reader.values[i]);
    return status;
}
