/*
 * The ranges that adapters push and pop. They go on the thread's lane, so they nest with the
 * program's own regions and with each other, and cost little more.
 *
 * But they come from several *stacks*, such as NVTX's domains, and each stack nests only within
 * itself. The program's own regions are one more. When a call ends while calls of other stacks are
 * open inside it, those are lifted off the lane and go on as spans. Every call thus keeps its path
 * and its length, and no jm_end() fails for a range that its caller knows nothing of.
 */
#ifndef JM_PROFILE_RANGES_H
#define JM_PROFILE_RANGES_H

#include "profile/edges.h"

/*
 * Ranges add no path to a profile that has this many, and a thread has only so many open. Others
 * count as the region around them.
 */
enum { JM_MOST_RANGE_PATHS = 20000, JM_MOST_OPEN_RANGES = 256 };

/*
 * Any address but NULL can stand for a stack. Both return the range's depth in it, from 0. A pop
 * with none open returns -1. A NULL region is a range that cannot be followed. They must not be
 * called from inside the library.
 */
int jm_ranges_push(struct jm_lane *lane, const void *stack, const struct jm_region *region);
int jm_ranges_pop(struct jm_lane *lane, const void *stack);

/* A range that belongs to no thread, or 0. It needs the guard. */
jm_span jm_ranges_start(struct jm_lane *lane, const struct jm_region *region, jm_place parent);

/* jm_lane_detach(), which open ranges do not stand in the way of. */
int jm_ranges_detach(struct jm_lane *lane);

#endif
