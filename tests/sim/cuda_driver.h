/* What the files of the simulated libcuda share, and how the simulated libcupti hooks into it. */
#ifndef SIM_CUDA_DRIVER_H
#define SIM_CUDA_DRIVER_H

#include "sim/cuda.h"

/* CUPTI's numbers. */
enum { SIM_DRIVER_API = 1, SIM_RUNTIME_API = 2 };

struct sim_call {
    uint32_t domain, id;
    uint32_t correlation; /* given by the tool, on entry */
    int result;
};

struct sim_cuda_tool {
    void (*driver_started)(void);
    void (*enter)(struct sim_call *call);
    void (*leave)(struct sim_call *call);
    /* Within a call. `graph` is 0 for work outside one. */
    void (*queued)(const struct sim_call *call, const struct sim_work *work, uint32_t graph);
    void (*context_destroyed)(void);
};

extern const struct sim_cuda_tool *_Atomic sim_cuda_tool;

/* -1 for a card that is not visible. */
int sim_cuda_ordinal(const struct sim_gpu *gpu);

int cuDeviceGetUuid_v2(unsigned char *bytes, int device);

void sim_cuda_forget_queues(void);

#endif
