/*
 * A channel whose GPU's kernels are reported. Its own fit goes over to a timeline of the regions as
 * the device saw them, and a second fit finds the kernels' energies. One fit for both would need a
 * path for every kernel under every region, which is more than the readings can bear.
 */
#ifndef JM_ATTRIBUTE_TRACED_H
#define JM_ATTRIBUTE_TRACED_H

#include "attribute/kernel_timeline.h"
#include "attribute/region_timeline.h"
#include "estimate/fit.h"

struct jm_traced {
    size_t device; /* its number among the kernels' */
    struct jm_region_timeline regions;
    struct jm_kernel_timeline kernels;
    struct jm_fit *fit; /* of the kernels; NULL in a copy */
};

/* The channel's `fit` has followed the host's timeline so far. Free it also when this fails. */
int jm_traced_new(struct jm_traced **traced, size_t device, const struct jm_fit *fit,
                  const struct jm_timeline *host, const struct jm_kernels *kernels);

/* For a report that must look beyond the watermark. Free it also when this fails. */
int jm_traced_copy(struct jm_traced **copy, const struct jm_traced *traced);
void jm_traced_free(struct jm_traced *traced);

/* The time up to which it has taken the calls and the host's intervals. */
static inline double jm_traced_position(const struct jm_traced *traced)
{
    return traced->regions.timeline.watermark;
}

/* Takes them up to `until`. The caller then releases the calls, unless this is a copy. */
int jm_traced_advance(struct jm_traced *traced, const struct jm_timeline *host,
                      const struct jm_kernels *kernels, double until);

/* Settles what both fits can before `limit`, and forgets what they no longer need. */
int jm_traced_settle(struct jm_traced *traced, struct jm_fit *fit, double limit);

#endif
