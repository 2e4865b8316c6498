/*
 * The ± of regions on a traced GPU. Their fit takes each to have one power, although that follows
 * its kernels. The kernels' fit knows better, and can vouch for a figure that theirs doubts.
 */
#ifndef JM_ATTRIBUTE_REGION_INTERVALS_H
#define JM_ATTRIBUTE_REGION_INTERVALS_H

#include "attribute/kernel_shares.h"

/* Changes no value. The estimate has the host's numbers for its paths. */
void jm_regions_revise_intervals(struct jm_estimate *regions, const struct jm_timeline *host,
                                 const struct jm_kernels *kernels, size_t device,
                                 struct jm_kernel_shares *shares);

#endif
