/*
 * What a profiler recorded, whichever one it was. A reader adds events in any order, and
 * jm_trace_nest() then puts them in order. Times are nanoseconds on the trace's own clock.
 *
 * A range is an operator or an annotation on a thread of the host. A launch is a thread's call of
 * the GPU's runtime, and its correlation is a number that the kernels which it started carry too.
 */
#ifndef JM_CLI_TRACES_TRACE_H
#define JM_CLI_TRACES_TRACE_H

#include "base/text_set.h"
#include "stats/moments.h"
#include "timeline/fold.h"

#define JM_NO_RANGE UINT32_MAX

/* Times up to the year 2116 can be added and subtracted without overflow. */
#define JM_LATEST_TRACE_NS (INT64_MAX / 2)

struct jm_trace_range {
    int64_t begin, end;
    union {
        uint32_t name; /* until it is nested */
        uint32_t path;
    };
    union {
        uint32_t place_in_file; /* until it is nested */
        uint32_t parent;        /* an earlier range of its thread, or JM_NO_RANGE */
    };
};

struct jm_trace_launch {
    int64_t time;
    uint64_t correlation;
};

struct jm_trace_thread {
    uint64_t process, id;
    bool runs_backward; /* PyTorch's, which runs a backward pass while its caller waits */
    JM_ARRAY(struct jm_trace_range) ranges;
    JM_ARRAY(struct jm_trace_launch) launches; /* until the trace is nested */
};

/* A kernel, a copy or a graph. */
struct jm_trace_kernel {
    int64_t begin, end;
    uint64_t correlation; /* 0 for none */
    uint32_t name, device, stream;
    uint32_t origin; /* the path that launched it, once the trace is nested */
};

/* A GPU as one process numbers it. */
struct jm_trace_device {
    uint32_t pid; /* 0 if the trace is of one process */
    uint32_t number;
    char product[96], uuid[48], bus[24]; /* each may be "" */
    bool is_used;
};

/* A name under one chain of parents. Path 0 is the root. */
struct jm_trace_path {
    uint32_t parent, name, depth;
    uint32_t threads;
    struct jm_moments call_seconds;
    double exclusive_seconds, longest_thread_seconds;
};

struct jm_trace {
    const char *file; /* borrowed */
    int64_t epoch;    /* the Unix time of the clock's 0; 0 if that is unknown, or 1970 */
    int64_t begin, end;
    struct jm_text_set names;
    JM_ARRAY(struct jm_trace_thread) threads;
    struct jm_index thread_index;
    JM_ARRAY(struct jm_trace_kernel) kernels;
    JM_ARRAY(struct jm_trace_device) devices;
    JM_ARRAY(struct jm_trace_path) paths;
    uint64_t untimed_kernels, untimed_ranges; /* left out, since their times make no sense */
    jm_strings warnings;
    struct jm_folder folder;
    bool has_too_many_names;
};

/* NULL without memory. */
struct jm_trace *jm_trace_new(const char *file);
void jm_trace_free(struct jm_trace *trace);

/* These find the thing or add it, and return its place or a negative error. */
int jm_trace_name(struct jm_trace *trace, const char *name);
int jm_trace_thread(struct jm_trace *trace, uint64_t process, uint64_t id);
int jm_trace_device(struct jm_trace *trace, uint32_t pid, uint32_t number);

/* The name loses its counters, so that "ProfilerStep#7" is a call of "ProfilerStep". */
int jm_trace_add_range(struct jm_trace *trace, int thread, const char *name, int64_t begin,
                       int64_t end);
int jm_trace_add_launch(struct jm_trace *trace, int thread, uint64_t correlation, int64_t begin,
                        int64_t end);
int jm_trace_add_kernel(struct jm_trace *trace, struct jm_trace_kernel kernel);

#define jm_trace_warn(trace, ...) jm_strings_add(&(trace)->warnings, jm_format(__VA_ARGS__))

/* Since the trace's first event. */
static inline double jm_trace_seconds(const struct jm_trace *trace, int64_t time)
{
    return 1e-9 * (double)(time - trace->begin);
}

#endif
