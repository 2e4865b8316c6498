/* The binary table that amdgpu calls gpu_metrics. Its layouts are in Linux's kgd_pp_interface.h. */
#ifndef JM_SOURCES_GPU_METRICS_H
#define JM_SOURCES_GPU_METRICS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct jm_gpu_metrics {
    bool of_apu;
    bool has_energy;
    uint64_t energy; /* in units of 2^-16 J */
    uint64_t range;  /* at which that wraps, or 0 if it never does */
};

/* Any bytes may be given. A table that is unknown or damaged has no energy. */
struct jm_gpu_metrics jm_gpu_metrics_parse(const unsigned char *bytes, size_t length);

#endif
