/*
 * The energy of regions on a traced GPU. Their own fit takes each to have one power, although that
 * follows its kernels. It is right for regions that the sensor sees apart. Among those that mingle
 * within an update, it mistakes a change of kernels for a difference between regions, and is sure
 * of it. So each region takes the better of that figure and the sum of its kernels.
 */
#ifndef JM_ATTRIBUTE_REGION_ENERGIES_H
#define JM_ATTRIBUTE_REGION_ENERGIES_H

#include "attribute/kernel_shares.h"
#include "attribute/traced.h"

/* The estimate is of the traced regions, and has the host's numbers for its paths. */
int jm_regions_revise_energies(struct jm_estimate *regions, const struct jm_timeline *host,
                               const struct jm_kernels *kernels, const struct jm_traced *traced,
                               struct jm_kernel_shares *shares);

#endif
