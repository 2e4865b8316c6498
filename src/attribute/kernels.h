/*
 * The kernels that ran on the GPUs, as a tracer or a recorded trace reports them: late, and in any
 * order. This counts them, and holds each device's calls until an attribution takes them (see
 * jm_attribution.kernels). It is pure arithmetic, and its owner does the locking.
 *
 * An origin is where a kernel was launched: a path of the attribution's timeline, or 0 outside
 * every region. A launch is one kernel's name together with one origin.
 */
#ifndef JM_ATTRIBUTE_KERNELS_H
#define JM_ATTRIBUTE_KERNELS_H

#include "base/text_set.h"
#include "result/streams.h"

/* One execution of a kernel, a copy or a graph node. */
struct jm_kernel_call {
    double begin, end;
    uint32_t name, device; /* as the functions below number them */
    uint32_t origin;
    uint32_t stream; /* any number. Calls may overlap, on one stream too */
};

struct jm_launch {
    uint32_t name, origin;
    uint64_t calls;
    double seconds;
};

struct jm_held_call {
    double begin, end;
    uint32_t launch, origin;
};

typedef JM_ARRAY(struct jm_held_call) jm_held_calls;

struct jm_kernel_device {
    char *channel; /* its name in the result; with a reason, any label */
    char *reason;  /* why no channel measures it, or NULL */
    JM_ARRAY(struct jm_launch) launches;
    struct jm_index index;
    JM_ARRAY(double) seconds_of_names;
    double seconds;
    bool lacks_launches; /* there were too many, so the later ones have no rows of their own */
    jm_held_calls held;  /* none if it has a reason */
};

#define JM_OTHER_KERNELS "[kernels of further names]"

struct jm_kernels {
    double begin;     /* of the measured span. What ran before it is left out */
    double watermark; /* every call that begins before this has arrived */
    /* If above 0, calls up to this many seconds later than that still count in full. */
    double grace;
    /* Kernels may have run unreported before the first of these, and after the second. */
    double untraced_until, untraced_from;
    uint64_t dropped;
    double unplaced_seconds; /* of the calls whose launch was not seen */
    double lost_seconds;     /* for which a process's kernels were never reported */
    bool lacks_origins; /* a tracer cannot tell them, so its regions are charged by the clock */
    bool lacks_memory;
    struct jm_text_set warnings; /* of the tracers */
    struct jm_text_set names;
    JM_ARRAY(enum jm_kernel_kind) kinds; /* one for each name */
    JM_ARRAY(struct jm_kernel_device) devices;
    struct jm_streams streams; /* set its `most_calls` to keep single calls */
};

int jm_kernels_new(struct jm_kernels **kernels, double begin);
void jm_kernels_free(struct jm_kernels *kernels);

/*
 * These copy what they are given, and return the thing's number or a negative error. The same text
 * gives the same number. A device that none of the attribution's channels measures must have a
 * `reason`, as a clause for a warning, and its kernels get only times. A kernel's name may be
 * mangled.
 */
int jm_kernels_device(struct jm_kernels *kernels, const char *channel, const char *reason);
int jm_kernels_name(struct jm_kernels *kernels, const char *text);

/* In any order. One whose time has been settled keeps its seconds, and its energy is flagged. */
int jm_kernels_add(struct jm_kernels *kernels, struct jm_kernel_call call);

/* Keeps a sentence for the result, once. */
void jm_kernels_warn(struct jm_kernels *kernels, const char *sentence);

/* Counts calls that were lost, which flags the result. */
void jm_kernels_drop(struct jm_kernels *kernels, uint64_t count);

/* Promises that no more calls will begin before `watermark`, which may be infinite. */
void jm_kernels_advance(struct jm_kernels *kernels, double watermark);

/* The time up to which calls may be taken: the promise less the grace, unless too many wait. */
double jm_kernels_watermark(const struct jm_kernels *kernels);

/* Replaces `calls` by those held that begin before `until`, in order. They stay held too. */
int jm_kernel_device_peek(const struct jm_kernel_device *device, double until,
                          jm_held_calls *calls);
void jm_kernel_device_release(struct jm_kernel_device *device, double until);

#endif
