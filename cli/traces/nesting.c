#include "cli/traces/nesting.h"

#include "base/number.h"
#include "base/sorted.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Beyond these a range counts as a part of its parent. A path costs about 1 kB for each channel. */
enum { MOST_PATHS = 100000, MOST_DEPTH = 200 };

/* Older traces round each time to a microsecond, which can put a child's end past its parent's. */
enum { ROUNDING_NS = 1000 };

/* Origins that are no paths. */
#define NOT_LAUNCHED UINT32_MAX
#define CONTESTED (UINT32_MAX - 1)

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* A path's time on the latest thread that had it. */
struct thread_sum {
    const struct jm_trace_thread *thread;
    double seconds;
};

struct nesting {
    struct jm_trace *trace;
    struct jm_index path_index;
    JM_ARRAY(struct thread_sum) sums;
    uint64_t crossing_ranges, merged_ranges;
};

uint32_t jm_range_cursor_move(struct jm_range_cursor *cursor, int64_t time)
{
    const struct jm_trace_range *ranges = cursor->thread->ranges.at;
    while (cursor->next < cursor->thread->ranges.count && ranges[cursor->next].begin <= time)
        cursor->innermost = cursor->next++;
    while (cursor->innermost != JM_NO_RANGE && ranges[cursor->innermost].end <= time)
        cursor->innermost = ranges[cursor->innermost].parent;
    return cursor->innermost == JM_NO_RANGE ? 0 : ranges[cursor->innermost].path;
}

int64_t jm_range_cursor_next_edge(const struct jm_range_cursor *cursor)
{
    const struct jm_trace_range *ranges = cursor->thread->ranges.at;
    int64_t begin =
        cursor->next < cursor->thread->ranges.count ? ranges[cursor->next].begin : INT64_MAX;
    int64_t end = cursor->innermost != JM_NO_RANGE ? ranges[cursor->innermost].end : INT64_MAX;
    return begin < end ? begin : end;
}

static int outer_first(const void *left, const void *right)
{
    const struct jm_trace_range *a = left, *b = right;
    return a->begin != b->begin ? ORDER(a->begin, b->begin)
           : a->end != b->end   ? ORDER(b->end, a->end)
                                : ORDER(a->place_in_file, b->place_in_file);
}

static int by_time(const void *left, const void *right)
{
    const struct jm_trace_launch *a = left, *b = right;
    return ORDER(a->time, b->time);
}

static int by_correlation(const void *left, const void *right)
{
    const struct jm_trace_kernel *a = left, *b = right;
    return ORDER(a->correlation, b->correlation);
}

static int by_begin(const void *left, const void *right)
{
    const struct jm_trace_kernel *a = left, *b = right;
    return ORDER(a->begin, b->begin);
}

/* Returns the path, or its parent if there is no room for it. */
static int find_path(struct nesting *nesting, uint32_t parent, uint32_t name)
{
    struct jm_trace *trace = nesting->trace;
    uint32_t hash = jm_hash_under(jm_hash_under(0, name) >> 8, parent), item;
    for (size_t cursor = 0; jm_index_next(&nesting->path_index, hash, &cursor, &item);) {
        if (trace->paths.at[item].parent == parent && trace->paths.at[item].name == name)
            return (int)item;
    }
    struct jm_trace_path path = {parent, name, .depth = trace->paths.at[parent].depth + 1};
    if (trace->paths.count > MOST_PATHS || path.depth > MOST_DEPTH)
        return (int)parent;
    if (JM_APPEND(trace->paths, path) != 0 || JM_EXTEND(nesting->sums, trace->paths.count) != 0 ||
        jm_index_add(&nesting->path_index, hash, trace->paths.count - 1) != 0)
        return -ENOMEM;
    return (int)trace->paths.count - 1;
}

/* The innermost of the open ranges that holds all of this one. */
static uint32_t find_parent(struct nesting *nesting, struct jm_trace_range *ranges, uint32_t index)
{
    struct jm_trace_range *range = &ranges[index];
    uint32_t open = index > 0 ? index - 1 : JM_NO_RANGE;
    bool crosses = false;
    for (; open != JM_NO_RANGE; open = ranges[open].parent) {
        int64_t inside = ranges[open].end - range->begin, beyond = range->end - ranges[open].end;
        if (inside > 0 && beyond <= ROUNDING_NS && beyond <= inside) {
            range->end -= beyond > 0 ? beyond : 0;
            break;
        }
        crosses |= inside > ROUNDING_NS;
    }
    nesting->crossing_ranges += crosses;
    return open;
}

static void count_call(struct nesting *nesting, const struct jm_trace_thread *thread,
                       const struct jm_trace_range *range)
{
    struct jm_trace_path *paths = nesting->trace->paths.at, *path = &paths[range->path];
    struct thread_sum *sum = &nesting->sums.at[range->path];
    double seconds = 1e-9 * (double)(range->end - range->begin);
    if (sum->thread != thread) {
        *sum = (struct thread_sum){thread, 0};
        path->threads++;
    }
    sum->seconds += seconds;
    path->longest_thread_seconds = jm_max(path->longest_thread_seconds, sum->seconds);
    jm_moments_add(&path->call_seconds, seconds);
    path->exclusive_seconds += seconds;
    if (range->parent != JM_NO_RANGE)
        paths[path->parent].exclusive_seconds -= seconds;
}

/*
 * For a GPU, PyTorch runs the backward pass on a thread of its own. What that does belongs under
 * the ranges of the thread that called backward(), which the trace does not name. It is taken to be
 * the busiest other thread of the process, since that ran the forward pass.
 */
static struct jm_range_cursor caller_of(const struct jm_trace *trace,
                                        const struct jm_trace_thread *thread)
{
    static const struct jm_trace_thread nobody;
    const struct jm_trace_thread *caller = &nobody;
    for (const struct jm_trace_thread *other = trace->threads.at;
         thread->runs_backward && other < JM_END(trace->threads); other++) {
        if (other->process == thread->process && !other->runs_backward &&
            other->ranges.count + other->launches.count >
                caller->ranges.count + caller->launches.count)
            caller = other;
    }
    return jm_range_cursor_of(caller);
}

/* Before PyTorch 1.10 the nodes of the graph, such as AddBackward0, were the outermost ranges. */
static bool begins_with_backward(const struct jm_trace *trace, const struct jm_trace_thread *thread)
{
    const char *name =
        thread->ranges.count > 0 ? trace->names.texts.at[thread->ranges.at->name] : "";
    const char *word = strstr(name, "Backward");
    return jm_starts_with(name, "autograd::engine::") ||
           (word && word > name && !strchr(name, ' ') && !word[8 + strspn(word + 8, "0123456789")]);
}

static int nest_thread(struct nesting *nesting, struct jm_trace_thread *thread)
{
    struct jm_range_cursor caller = caller_of(nesting->trace, thread);
    struct jm_trace_range *ranges = thread->ranges.at;
    for (uint32_t i = 0; i < thread->ranges.count; i++) {
        uint32_t parent = ranges[i].parent = find_parent(nesting, ranges, i);
        uint32_t above = parent != JM_NO_RANGE ? ranges[parent].path
                                               : jm_range_cursor_move(&caller, ranges[i].begin);
        int path = find_path(nesting, above, ranges[i].name);
        if (path < 0)
            return path;
        ranges[i].path = (uint32_t)path;
        if (ranges[i].path == above)
            nesting->merged_ranges++;
        else
            count_call(nesting, thread, &ranges[i]);
    }
    return 0;
}

/* The kernels are in order of correlation. One launch of a graph starts many. */
static void charge_launch(struct jm_trace *trace, uint64_t correlation, uint32_t path)
{
    struct jm_trace_kernel *kernels = trace->kernels.at;
    size_t k;
    JM_BISECT(k, trace->kernels.count, kernels[k].correlation < correlation);
    for (; k < trace->kernels.count && kernels[k].correlation == correlation &&
           kernels[k].origin != path && kernels[k].origin != CONTESTED;
         k++)
        kernels[k].origin = kernels[k].origin == NOT_LAUNCHED ? path : CONTESTED;
}

static void charge_launches(struct jm_trace *trace, struct jm_trace_thread *thread)
{
    struct jm_range_cursor own = jm_range_cursor_of(thread), caller = caller_of(trace, thread);
    JM_SORT(thread->launches, by_time);
    for (const struct jm_trace_launch *launch = thread->launches.at;
         launch < JM_END(thread->launches); launch++) {
        uint32_t path = jm_range_cursor_move(&own, launch->time);
        charge_launch(trace, launch->correlation,
                      path > 0 ? path : jm_range_cursor_move(&caller, launch->time));
    }
}

static int find_origins(struct jm_trace *trace)
{
    size_t unknown = 0;
    for (size_t k = 0; k < trace->kernels.count; k++)
        trace->kernels.at[k].origin = NOT_LAUNCHED;
    JM_SORT(trace->kernels, by_correlation);
    for (size_t t = 0; t < trace->threads.count; t++)
        charge_launches(trace, &trace->threads.at[t]);
    /* They are a fifth of a trace, and the fit will need the room. */
    for (struct jm_trace_thread *thread = trace->threads.at; thread < JM_END(trace->threads);
         thread++) {
        free(thread->launches.at);
        memset(&thread->launches, 0, sizeof thread->launches);
    }
    JM_SORT(trace->kernels, by_begin);
    for (struct jm_trace_kernel *kernel = trace->kernels.at; kernel < JM_END(trace->kernels);
         kernel++) {
        unknown += kernel->origin >= CONTESTED;
        kernel->origin = kernel->origin >= CONTESTED ? 0 : kernel->origin;
    }
    if (unknown == 0 || trace->paths.count == 1)
        return 0;
    return jm_trace_warn(trace,
                         "the trace does not say what launched %zu of its %zu kernels and copies, "
                         "as when they were queued before it began. They are charged to no region.",
                         unknown, trace->kernels.count);
}

static int warn_of_ranges(const struct nesting *nesting)
{
    struct jm_trace *trace = nesting->trace;
    int status = trace->has_too_many_names ? jm_trace_warn(trace, JM_FOLD_WARNING) : 0;
    if (status == 0 && trace->untimed_ranges > 0)
        status = jm_trace_warn(
            trace, "%" PRIu64 " of the trace's ranges have no valid times, and are left out.",
            trace->untimed_ranges);
    if (status == 0 && nesting->crossing_ranges > 0)
        status = jm_trace_warn(trace,
                               "%" PRIu64 " of the trace's ranges begin inside another and end "
                               "after it. What happens in both is charged to the later one only.",
                               nesting->crossing_ranges);
    if (status == 0 && nesting->merged_ranges > 0)
        status = jm_trace_warn(trace,
                               "%" PRIu64 " of the trace's ranges count as parts of their parents, "
                               "since the limits are %d regions and a depth of %d.",
                               nesting->merged_ranges, MOST_PATHS, MOST_DEPTH);
    return status;
}

static int nest_threads(struct nesting *nesting)
{
    struct jm_trace *trace = nesting->trace;
    for (struct jm_trace_thread *thread = trace->threads.at; thread < JM_END(trace->threads);
         thread++) {
        JM_SORT(thread->ranges, outer_first);
        thread->runs_backward |= begins_with_backward(trace, thread);
    }
    int status = JM_EXTEND(trace->paths, 1);
    /* Callers come first. */
    for (int backward = 0; backward < 2; backward++) {
        for (size_t t = 0; t < trace->threads.count && status == 0; t++) {
            if (trace->threads.at[t].runs_backward == backward)
                status = nest_thread(nesting, &trace->threads.at[t]);
        }
    }
    return status == 0 ? warn_of_ranges(nesting) : status;
}

int jm_trace_nest(struct jm_trace *trace)
{
    if (trace->end <= trace->begin)
        return jm_fail(EINVAL,
                       "%s holds no kernels, operators or annotations that took any time. Is it "
                       "from torch.profiler, or from Nsight Systems with --trace=cuda,nvtx?",
                       trace->file);
    struct nesting nesting = {.trace = trace};
    int status = nest_threads(&nesting);
    jm_index_free(&nesting.path_index);
    free(nesting.sums.at);
    return status == 0 ? find_origins(trace) : status;
}

uint32_t jm_trace_levels_within(const struct jm_trace *trace, size_t most_paths, uint32_t *deepest)
{
    size_t at_depth[MOST_DEPTH + 1] = {0};
    *deepest = 0;
    for (const struct jm_trace_path *path = trace->paths.at; path < JM_END(trace->paths); path++) {
        at_depth[path->depth]++;
        *deepest = path->depth > *deepest ? path->depth : *deepest;
    }
    size_t paths = at_depth[1];
    for (uint32_t levels = 1; levels < *deepest; levels++) {
        if ((paths += at_depth[levels + 1]) > most_paths)
            return levels;
    }
    return 0;
}
