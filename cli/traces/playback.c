#include "cli/traces/playback.h"

#include "attribute/kernels.h"
#include "base/arena.h"
#include "base/number.h"
#include "cli/traces/cards.h"
#include "cli/traces/visits.h"

#include <stdlib.h>

/* The bit of every channel that regions are not charged for. */
enum { UNUSED_GPU = 1 };

/*
 * Visits are blurred over this part of the shortest update, and never more than when live. Beside
 * kernels they stay exact: a GPU waits while the host is in certain ranges, which are charged for
 * it.
 */
static const double BLURRED_PART = 0.25, LONGEST_BLUR = 0.025;

struct jm_playback {
    const struct jm_log *log;
    struct jm_trace *trace;
    struct jm_aligned_trace aligned;
    struct jm_visits visits;
    struct jm_kernels *kernels; /* NULL if the trace has none */
    size_t next_kernel;
    struct jm_arena arena;
    int *channels;            /* in the log, of each of the trace's devices */
    uint32_t *devices;        /* as `kernels` numbers them */
    uint32_t *names_plus_one; /* likewise */
};

static int warn_of_no_kernels(const struct jm_log *log, struct jm_result *result)
{
    for (size_t c = 0; c < log->channels.count; c++) {
        if (log->channels.at[c].kind == JM_KIND_GPU)
            return jm_result_warn(
                result, "the trace has no kernels, so a region gets what the GPU drew while it was "
                        "open on the host, which need not be its own work. Record the kernels too, "
                        "with ProfilerActivity.CUDA or `nsys profile --trace=cuda,nvtx`.");
    }
    return 0;
}

int jm_playback_open(struct jm_playback **opened, struct jm_trace *trace, const struct jm_log *log,
                     struct jm_trace_options options, struct span *span, struct jm_result *result)
{
    struct jm_playback *playback = *opened = calloc(1, sizeof *playback);
    if (!playback)
        return jm_out_of_memory();
    playback->log = log;
    playback->trace = trace;
    JM_TAKE(&playback->arena, playback->channels, trace->devices.count);
    JM_TAKE(&playback->arena, playback->devices, trace->devices.count);
    JM_TAKE(&playback->arena, playback->names_plus_one, trace->names.texts.count);
    int status = playback->arena.failed
                     ? -ENOMEM
                     : jm_trace_align(&playback->aligned, trace, log, *span, options.start, result);
    if (status == 0)
        status =
            jm_trace_match_cards(&playback->aligned, log, options.gpus, playback->channels, result);
    for (size_t i = 0; i < trace->warnings.count && status == 0; i++)
        status = jm_result_warn(result, "%s", trace->warnings.at[i]);
    *span = playback->aligned.span;
    return status == 0 && trace->kernels.count == 0 ? warn_of_no_kernels(log, result) : status;
}

void jm_playback_free(struct jm_playback *playback)
{
    if (!playback)
        return;
    jm_kernels_free(playback->kernels);
    jm_visits_free(&playback->visits);
    jm_arena_free(&playback->arena);
    free(playback);
}

static struct span span_of(const struct jm_playback *playback, int64_t begin, int64_t end)
{
    return (struct span){jm_aligned_time(&playback->aligned, begin),
                         jm_aligned_time(&playback->aligned, end)};
}

static void cover(const struct jm_playback *playback, uint32_t path, struct span work,
                  enum jm_coverage *coverage)
{
    if (path > 0)
        coverage[path - 1] |= jm_coverage_of(work, playback->aligned.span);
}

static void find_coverage(const struct jm_playback *playback, enum jm_coverage *coverage)
{
    const struct jm_trace *trace = playback->trace;
    for (size_t t = 0; t < trace->threads.count; t++) {
        for (const struct jm_trace_range *range = trace->threads.at[t].ranges.at;
             range < JM_END(trace->threads.at[t].ranges); range++)
            cover(playback, range->path, span_of(playback, range->begin, range->end), coverage);
    }
    for (const struct jm_trace_kernel *kernel = trace->kernels.at; kernel < JM_END(trace->kernels);
         kernel++)
        cover(playback, kernel->origin, span_of(playback, kernel->begin, kernel->end), coverage);
    for (size_t path = trace->paths.count; path-- > 1;) {
        if (trace->paths.at[path].parent > 0)
            coverage[trace->paths.at[path].parent - 1] |= coverage[path - 1];
    }
}

int jm_playback_add_regions(const struct jm_playback *playback, enum jm_coverage *coverage,
                            struct jm_result *result)
{
    const struct jm_trace *trace = playback->trace;
    for (const struct jm_trace_path *path = trace->paths.at + 1; path < JM_END(trace->paths);
         path++) {
        int index = jm_result_add_region(result, path->parent > 0 ? path->parent - 1 : JM_TOP_LEVEL,
                                         trace->names.texts.at[path->name]);
        if (index < 0)
            return index;
        struct jm_result_region *region = &result->regions.at[index];
        region->threads = path->threads;
        region->call_seconds = path->call_seconds;
        region->calls = path->call_seconds.count;
        region->seconds = path->call_seconds.total;
        region->exclusive_seconds = jm_max(0, path->exclusive_seconds);
        region->longest_thread_seconds = path->longest_thread_seconds;
    }
    find_coverage(playback, coverage);
    return 0;
}

uint64_t jm_playback_channel_bit(const struct jm_playback *playback, size_t log_channel)
{
    const struct jm_trace *trace = playback->trace;
    for (size_t d = 0; d < trace->devices.count; d++) {
        if (playback->channels[d] == (int)log_channel)
            return 0;
    }
    return trace->kernels.count > 0 && playback->log->channels.at[log_channel].kind == JM_KIND_GPU
               ? UNUSED_GPU
               : 0;
}

static int add_devices(struct jm_playback *playback)
{
    const struct jm_trace *trace = playback->trace;
    for (size_t d = 0; d < trace->devices.count; d++) {
        char label[40];
        int c = playback->channels[d];
        if (!trace->devices.at[d].is_used)
            continue;
        jm_trace_device_label(trace, d, label, sizeof label);
        int device =
            c >= 0 ? jm_kernels_device(playback->kernels, playback->log->channels.at[c].name, NULL)
                   : jm_kernels_device(playback->kernels, label, "the log does not measure it");
        if (device < 0)
            return device;
        playback->devices[d] = (uint32_t)device;
    }
    return 0;
}

int jm_playback_attach(struct jm_playback *playback, struct jm_attribution *attribution,
                       size_t most_calls)
{
    const struct jm_trace *trace = playback->trace;
    double blur = trace->kernels.count > 0 ? 0 : LONGEST_BLUR;
    for (size_t c = 0; c < attribution->count; c++)
        blur = jm_min(blur, BLURRED_PART * attribution->channels[c].model->readouts[0].period);
    playback->visits =
        (struct jm_visits){&playback->aligned, .longest_run = blur, .left_out = UNUSED_GPU};
    int status = 0;
    for (size_t p = 1; p < trace->paths.count && status == 0; p++)
        status = jm_timeline_add_path(&attribution->timeline, trace->paths.at[p].parent,
                                      (uint64_t)trace->paths.at[p].name + 1);
    if (status != 0 || trace->kernels.count == 0 ||
        (status = jm_kernels_new(&playback->kernels, playback->aligned.span.begin)) != 0)
        return status;
    playback->kernels->streams.most_calls = most_calls;
    attribution->kernels = playback->kernels;
    jm_kernels_drop(playback->kernels, trace->untimed_kernels);
    return add_devices(playback);
}

static int add_kernel(struct jm_playback *playback, const struct jm_trace_kernel *kernel)
{
    struct span span = playback->aligned.span, ran = span_of(playback, kernel->begin, kernel->end);
    if (jm_coverage_of(ran, span) == JM_OUTSIDE_LOG)
        return 0;
    uint32_t *name = &playback->names_plus_one[kernel->name];
    if (*name == 0) {
        int number =
            jm_kernels_name(playback->kernels, playback->trace->names.texts.at[kernel->name]);
        if (number < 0)
            return number;
        *name = (uint32_t)number + 1;
    }
    return jm_kernels_add(playback->kernels,
                          (struct jm_kernel_call){jm_clamp(ran.begin, span.begin, span.end),
                                                  jm_clamp(ran.end, span.begin, span.end),
                                                  *name - 1, playback->devices[kernel->device],
                                                  kernel->origin, kernel->stream});
}

/* Kernels are most of a large trace, and the fit grows as it goes. Moving the rest is cheap. */
static void free_played_kernels(struct jm_playback *playback)
{
    struct jm_trace *trace = playback->trace;
    if (playback->next_kernel <= trace->kernels.count / 8)
        return;
    JM_DROP_FIRST(trace->kernels, playback->next_kernel);
    playback->next_kernel = 0;
    struct jm_trace_kernel *rest =
        realloc(trace->kernels.at, (trace->kernels.count + 1) * sizeof *rest);
    if (rest) {
        trace->kernels.at = rest;
        trace->kernels.capacity = trace->kernels.count + 1;
    }
}

int jm_playback_advance(struct jm_playback *playback, double until, jm_intervals *intervals)
{
    const struct jm_trace *trace = playback->trace;
    for (; playback->next_kernel < trace->kernels.count; playback->next_kernel++) {
        const struct jm_trace_kernel *kernel = &trace->kernels.at[playback->next_kernel];
        if (jm_aligned_time(&playback->aligned, kernel->begin) >= until)
            break;
        int status = add_kernel(playback, kernel);
        if (status != 0)
            return status;
    }
    free_played_kernels(playback);
    if (playback->kernels)
        jm_kernels_advance(playback->kernels, until);
    return jm_visits_give(&playback->visits, until, intervals);
}

void jm_playback_add_calls(const struct jm_playback *playback, struct jm_history *history)
{
    const struct jm_trace *trace = playback->trace;
    struct span span = playback->aligned.span;
    for (uint32_t t = 0; t < trace->threads.count && history->most_calls > 0; t++) {
        for (const struct jm_trace_range *range = trace->threads.at[t].ranges.at;
             range < JM_END(trace->threads.at[t].ranges); range++) {
            struct span open = span_of(playback, range->begin, range->end);
            if (range->path > 0 && jm_coverage_of(open, span) != JM_OUTSIDE_LOG)
                jm_history_add_call(history,
                                    (struct jm_call){jm_max(0, open.begin - span.begin),
                                                     open.end - span.begin, range->path, t});
        }
    }
}
