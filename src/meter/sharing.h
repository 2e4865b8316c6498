/*
 * Finds the cycles of energy meters that count the same joules, as those of a server's concurrent
 * requests do. Each has all that the device drew meanwhile, so they must not be added up.
 *
 * Cycles that nest on one thread or task, such as a step's in an epoch's, are meant to overlap, as
 * nested regions are. So are those of different channels that it starts and stops together.
 */
#ifndef JM_METER_SHARING_H
#define JM_METER_SHARING_H

#include "sources/machine.h"

/* One for each meter. Its owner sets `channels`, with their parts, and zeroes the rest. */
struct jm_sharing {
    jm_channel_set channels;
    uintptr_t owner; /* the task or thread of the running cycle; 0 if none runs */
    bool is_shared;
    struct jm_sharing *earlier;
};

/* `task` is 0 for the calling thread. */
void jm_sharing_begin(struct jm_sharing *sharing, uintptr_t task);

/* Whether the cycle was shared. Does nothing if none runs. */
bool jm_sharing_end(struct jm_sharing *sharing);

#endif
