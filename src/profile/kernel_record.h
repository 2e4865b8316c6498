/* A kernel, copy or graph node that has finished, as a tracer reports it. */
#ifndef JM_PROFILE_KERNEL_RECORD_H
#define JM_PROFILE_KERNEL_RECORD_H

#include <stdint.h>

/* Real programs have hundreds of names. The last number stands for all that find no room. */
enum { JM_MOST_KERNEL_NAMES = 1 << 14, JM_MOST_KERNEL_DEVICES = 64 };

/* Of a record whose launch was not seen. */
#define JM_UNKNOWN_ORIGIN UINT32_MAX

struct jm_kernel_record {
    uint64_t begin_ns, end_ns; /* on CLOCK_MONOTONIC */
    uint32_t name;
    uint32_t device; /* the tracer's own number for it, such as the CUDA ordinal */
    uint32_t stream;
    uint32_t origin; /* the path that launched it, in the global profile of its process */
};

#endif
