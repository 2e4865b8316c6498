/*
 * The ranks of a job as threads of one process. Each has a clock of its own, which its CPU time
 * and the messages that it receives move on, so the last one shows the critical path.
 */
#ifndef SIM_RANKS_H
#define SIM_RANKS_H

#include "job/transport.h"

struct sim_path {
    double seconds;
    int messages; /* on the longest chain */
};

/* A rank is held back until its parent wants to hear from it, so that few use memory at once. */
struct sim_path
sim_ranks_run(int count, void (*run)(const struct jm_transport *transport, void *arg), void *arg);

#endif
