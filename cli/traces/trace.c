#include "cli/traces/trace.h"

#include <stdlib.h>
#include <string.h>

/* Far more than any real trace has. They keep a file that is none from taking all the memory. */
enum { MOST_NAMES = 1 << 20, MOST_NAME_MIB = 128, MOST_THREADS = 1 << 16, MOST_DEVICES = 1024 };

struct jm_trace *jm_trace_new(const char *file)
{
    struct jm_trace *trace = calloc(1, sizeof *trace);
    if (!trace)
        return NULL;
    trace->file = file;
    trace->begin = JM_LATEST_TRACE_NS;
    jm_folder_configure(&trace->folder);
    return trace;
}

void jm_trace_free(struct jm_trace *trace)
{
    if (!trace)
        return;
    for (size_t t = 0; t < trace->threads.count; t++) {
        free(trace->threads.at[t].ranges.at);
        free(trace->threads.at[t].launches.at);
    }
    jm_folder_free(&trace->folder);
    jm_text_set_free(&trace->names);
    jm_strings_free(&trace->warnings);
    jm_index_free(&trace->thread_index);
    free(trace->threads.at);
    free(trace->kernels.at);
    free(trace->devices.at);
    free(trace->paths.at);
    free(trace);
}

int jm_trace_name(struct jm_trace *trace, const char *name)
{
    int number = jm_text_set_add(&trace->names, *name ? name : "unnamed");
    if (trace->names.texts.count > MOST_NAMES || trace->names.bytes > (size_t)MOST_NAME_MIB << 20)
        return jm_fail(EFBIG, "%s has too many different names: the limit is %d, or %d MiB",
                       trace->file, MOST_NAMES, MOST_NAME_MIB);
    return number;
}

int jm_trace_thread(struct jm_trace *trace, uint64_t process, uint64_t id)
{
    uint32_t hash = jm_hash_under((uint32_t)process, (uint32_t)id), item;
    for (size_t cursor = 0; jm_index_next(&trace->thread_index, hash, &cursor, &item);) {
        if (trace->threads.at[item].process == process && trace->threads.at[item].id == id)
            return (int)item;
    }
    if (trace->threads.count == MOST_THREADS)
        return jm_fail(EFBIG, "%s has too many threads: the limit is %d", trace->file,
                       MOST_THREADS);
    if (JM_APPEND(trace->threads, (struct jm_trace_thread){.process = process, .id = id}) != 0 ||
        jm_index_add(&trace->thread_index, hash, trace->threads.count - 1) != 0)
        return -ENOMEM;
    return (int)trace->threads.count - 1;
}

int jm_trace_device(struct jm_trace *trace, uint32_t pid, uint32_t number)
{
    for (size_t d = 0; d < trace->devices.count; d++) {
        if (trace->devices.at[d].pid == pid && trace->devices.at[d].number == number)
            return (int)d;
    }
    if (trace->devices.count == MOST_DEVICES)
        return jm_fail(EFBIG, "%s has too many devices: the limit is %d", trace->file,
                       MOST_DEVICES);
    if (JM_APPEND(trace->devices, (struct jm_trace_device){.pid = pid, .number = number}) != 0)
        return -ENOMEM;
    return (int)trace->devices.count - 1;
}

/* Where timing failed, CUPTI gives 0 for both times, and PyTorch a negative duration. */
static bool is_timed(int64_t begin, int64_t end)
{
    return begin >= 0 && end >= begin && end > 0 && end <= JM_LATEST_TRACE_NS;
}

static void widen(struct jm_trace *trace, int64_t begin, int64_t end)
{
    trace->begin = begin < trace->begin ? begin : trace->begin;
    trace->end = end > trace->end ? end : trace->end;
}

int jm_trace_add_range(struct jm_trace *trace, int thread, const char *name, int64_t begin,
                       int64_t end)
{
    if (!is_timed(begin, end)) {
        trace->untimed_ranges++;
        return 0;
    }
    const struct jm_name *folded = jm_fold(&trace->folder, name);
    if (!folded)
        return jm_out_of_memory();
    trace->has_too_many_names |= jm_name_is_overflow(folded);
    int number = jm_trace_name(trace, folded->text);
    if (number < 0)
        return number;
    struct jm_trace_thread *owner = &trace->threads.at[thread];
    if (owner->ranges.count == JM_NO_RANGE)
        return jm_fail(EFBIG, "%s has more than 4 billion ranges on one thread", trace->file);
    widen(trace, begin, end);
    return JM_APPEND(owner->ranges,
                     (struct jm_trace_range){begin, end, .name = (uint32_t)number,
                                             .place_in_file = (uint32_t)owner->ranges.count});
}

/* Older traces count whole microseconds, so a call's own edges may fall on those of a range. */
int jm_trace_add_launch(struct jm_trace *trace, int thread, uint64_t correlation, int64_t begin,
                        int64_t end)
{
    if (!is_timed(begin, end) || correlation == 0)
        return 0;
    return JM_APPEND(trace->threads.at[thread].launches,
                     (struct jm_trace_launch){begin + (end - begin) / 2, correlation});
}

int jm_trace_add_kernel(struct jm_trace *trace, struct jm_trace_kernel kernel)
{
    if (!is_timed(kernel.begin, kernel.end)) {
        trace->untimed_kernels++;
        return 0;
    }
    widen(trace, kernel.begin, kernel.end);
    trace->devices.at[kernel.device].is_used = true;
    return JM_APPEND(trace->kernels, kernel);
}
