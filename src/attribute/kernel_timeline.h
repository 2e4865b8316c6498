/*
 * One device's kernels as a timeline, for a fit that finds the power of each.
 *
 * A kernel's name is a key. Its calls share one path, but a launch that takes much of the time gets
 * a path of its own: a matrix product draws one power in "prefill" and another in "decode". So
 * do the calls that run beside an earlier kernel, since the powers of the two do not simply add.
 */
#ifndef JM_ATTRIBUTE_KERNEL_TIMELINE_H
#define JM_ATTRIBUTE_KERNEL_TIMELINE_H

#include "attribute/kernels.h"
#include "timeline/timeline.h"

enum { JM_PATH_OF_NAME, JM_PATH_OF_LAUNCH, JM_PATH_OF_OVERLAP, JM_LAUNCH_PATHS };

/* Where the calls of one launch went. A path is 0 until it has had one. */
struct jm_launch_paths {
    uint32_t paths[JM_LAUNCH_PATHS];
    double seconds[JM_LAUNCH_PATHS];
};

/* The paths that all launches of one kernel share. */
struct jm_name_paths {
    uint32_t usual, in_overlap;
    double overlap_seconds; /* of its calls that ran beside an earlier kernel */
};

/* All its paths lie directly under path 0. A path's `name` is the kernel's number, plus 1. */
struct jm_kernel_timeline {
    struct jm_timeline timeline;
    JM_ARRAY(struct jm_name_paths) names;
    JM_ARRAY(struct jm_launch_paths) launches;
    size_t further_paths; /* beyond one for each name */
    double busy_until;
    JM_ARRAY(double) lanes; /* when each is free again */
};

/* Free it also when these fail. */
int jm_kernel_timeline_init(struct jm_kernel_timeline *kernels, double begin);
int jm_kernel_timeline_copy(struct jm_kernel_timeline *copy,
                            const struct jm_kernel_timeline *kernels);
void jm_kernel_timeline_free(struct jm_kernel_timeline *kernels);

/* Adds the device's calls that begin before `until`, which are in order. */
int jm_kernel_timeline_advance(struct jm_kernel_timeline *kernels,
                               const struct jm_kernel_device *device, const jm_held_calls *calls,
                               double until);

#endif
