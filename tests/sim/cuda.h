/* What tests call in the simulated libcuda.so.1, in place of a CUDA program. */
#ifndef SIM_CUDA_H
#define SIM_CUDA_H

#include "sim/machine.h"

/* Does what the runtime's cudaSetDevice() does: starts the driver and makes a context current. */
void sim_cuda_use_device(int ordinal);

/* Does what cudaDeviceReset() and a next call do: a new context, under the old one's handle. */
void sim_cuda_reset_device(void);

/* Queues a kernel on the current device, and returns at once. */
void sim_cuda_launch(double seconds, double watts);

/* What some work truly took. Work that overlaps divides the idle power, and adds its own. */
struct sim_tally {
    uint64_t calls;
    double seconds, joules;
    struct sim_tally *parent; /* counts it too */
};

enum sim_work_kind { SIM_KERNEL, SIM_TO_DEVICE, SIM_TO_HOST, SIM_ON_DEVICE, SIM_TO_PEER, SIM_SET };

struct sim_work {
    enum sim_work_kind kind;
    const char *name; /* of a kernel; it must last */
    unsigned stream;
    double begin; /* the earliest, on the machine's clock. The launch sets it to the true one */
    double seconds;
    double watts;                 /* of the card, if nothing else runs */
    struct sim_tally *tallies[2]; /* may be NULL */
};

/*
 * Queues work on the current device. It begins after that of its stream has ended, and not before
 * the work that was queued earlier has begun. Only one process may use a card in this way.
 */
void sim_cuda_submit(struct sim_work *work);
void sim_cuda_launch_graph(struct sim_work *nodes, size_t count);

/* Between these two, launches succeed and run nothing. */
void sim_cuda_begin_capture(void);
void sim_cuda_end_capture(void);

/* A launch that the driver refuses. */
void sim_cuda_launch_badly(void);

/* Completes the tallies of all that is queued on the current device. */
void sim_cuda_close_tallies(void);

int cuCtxSynchronize(void);

/* NULL before cuInit(), and for a thread without a context. */
struct sim_machine *sim_cuda_machine(void);
struct sim_gpu *sim_cuda_gpu(void);

/* Forgets the machine, as if in a new process. Returns how many events were never destroyed. */
int sim_cuda_forget(void);

#endif
