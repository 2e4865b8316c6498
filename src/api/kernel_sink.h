/*
 * What a tracer of GPU kernels, such as the CUPTI adapter, tells the library. It is private to one
 * release, like private.h.
 *
 * The calls are a table because the adapter links no copy of the library: see host.h.
 */
#ifndef JM_API_KERNEL_SINK_H
#define JM_API_KERNEL_SINK_H

#include "profile/kernel_record.h"

#include <stdbool.h>
#include <stddef.h>

struct jm_kernel_sink {
    /*
     * These two take no lock, and any thread may call them, also from inside the driver.
     *
     * Every report first calls `flush`, which adds what has finished and advances the watermark,
     * without waiting for the GPU. `is_last` is true at the exit.
     */
    void (*announce)(void (*flush)(bool is_last));
    /* The region to charge for a launch by this thread, now. */
    uint32_t (*origin)(void);

    /*
     * The rest are for one thread, which the driver does not wait for: starting the library can
     * call CUDA. Unless this first one returns 0, none of the others may be called.
     */
    int (*open)(uint64_t began_ns, bool knows_origins);

    /* Names a device, before its first record. `uuid` has 16 bytes, or is NULL if unknown. */
    void (*device)(uint32_t device, const uint8_t *uuid);

    /*
     * Gives the next number to a name, which is copied, and may be mangled. Copies are named as
     * PyTorch names them, such as "Memcpy HtoD" and "Memset".
     */
    uint32_t (*name)(const char *text);

    /* In any order. */
    void (*add)(const struct jm_kernel_record *records, size_t count);

    /* Counts records that are lost, which flags the result. */
    void (*drop)(uint64_t count);

    /*
     * Says that everything that began before this time has been added, as far as can be told. Call
     * it several times a second, also while nothing runs.
     */
    void (*advance)(uint64_t watermark_ns);

    /* Adds a sentence to the result's warnings. */
    void (*warn)(const char *sentence);

    /*
     * Says that no more will come. `is_complete` is false if kernels go unreported from the
     * watermark on, as when another profiler has taken over, and that flags the result.
     */
    void (*close)(bool is_complete);
};

/*
 * The adapter's library and its entry point, which jm_trace_kernels() calls. That may be before or
 * after cuInit(), and more than once. It returns 0, or a negative errno and a clause in `reason`.
 */
#define JM_KERNEL_TRACER_LIBRARY "libjoulemark_cupti.so"
#define JM_KERNEL_TRACER_ENTRY "jm_cupti_start"
typedef int jm_kernel_tracer_start_fn(const struct jm_kernel_sink *sink, char *reason, size_t size);

#endif
