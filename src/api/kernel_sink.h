/*
 * What a tracer of GPU kernels, such as the CUPTI adapter, tells the library. It is private to one
 * release, like private.h.
 *
 * The calls are a table because a program may hold a static copy of the library, beside the shared
 * one that the adapter links. The copy that starts the tracer gives it its own table.
 *
 * Any thread may call them, and several at once. In a forked child they do nothing.
 */
#ifndef JM_API_KERNEL_SINK_H
#define JM_API_KERNEL_SINK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A kernel, copy or graph node that has finished. */
struct jm_kernel_record {
    uint64_t begin_ns, end_ns; /* on CLOCK_MONOTONIC */
    uint32_t name;             /* from name() */
    uint32_t device;           /* the tracer's own number for it, such as the CUDA ordinal */
    uint32_t stream;
    uint32_t origin; /* from origin(), at its launch; 0 if that is unknown */
};

struct jm_kernel_sink {
    /*
     * Says that tracing has begun, and comes before the other calls. It may be called from inside
     * cuInit(). Every report first calls `flush`, which adds what has finished and advances the
     * watermark, without waiting for the GPU. `is_last` is true at the exit.
     */
    int (*open)(void (*flush)(bool is_last));

    /*
     * Names a device, before or after its first records. `uuid` has 16 bytes, or is NULL if it
     * cannot be known. For a MIG instance it is the instance's or the card's.
     */
    void (*device)(uint32_t device, const uint8_t *uuid, bool is_mig);

    /*
     * The number of a name, which is copied, and may be mangled. The same text gives the same
     * number. Copies are named as PyTorch names them: "Memcpy HtoD", "Memcpy DtoH", "Memcpy DtoD",
     * "Memcpy PtoP" and "Memset".
     */
    uint32_t (*name)(const char *text);

    /* The region to charge for a launch by this thread, now. It takes no lock. */
    uint32_t (*origin)(void);

    /* In any order. Records whose stamps make no sense are counted as dropped. */
    void (*add)(const struct jm_kernel_record *records, size_t count);

    /*
     * Promises that everything that began before this time has been added. Call it several times a
     * second, also while nothing runs.
     */
    void (*advance)(uint64_t watermark_ns);

    /* Counts records that are lost, which flags the result. */
    void (*drop)(uint64_t count);

    /*
     * Says that no more will come. `is_complete` is false if the program goes on untraced, as when
     * another profiler has taken over, and that flags the result.
     */
    void (*close)(bool is_complete);

    /*
     * Adds a sentence to the result's warnings. A tracer that cannot start says why with this,
     * without calling open().
     */
    void (*warn)(const char *sentence);
};

/*
 * The adapter's library and its entry point, which jm_trace_kernels() calls. That may be before or
 * after cuInit(), and more than once. It returns 0, or a negative errno and a sentence in `reason`.
 */
#define JM_KERNEL_TRACER_LIBRARY "libjoulemark_cupti.so"
#define JM_KERNEL_TRACER_ENTRY "jm_cupti_start"
typedef int jm_kernel_tracer_start_fn(const struct jm_kernel_sink *sink, char *reason, size_t size);

#endif
