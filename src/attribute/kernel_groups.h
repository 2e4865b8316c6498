/*
 * Kernels that always run together cannot be told apart, but their errors offset each other. This
 * divides a device's kernels into the smallest sets whose sums are known.
 */
#ifndef JM_ATTRIBUTE_KERNEL_GROUPS_H
#define JM_ATTRIBUTE_KERNEL_GROUPS_H

#include "attribute/kernel_shares.h"

/*
 * `groups` has an entry for each name, which is 0 at first. The members of a group get its number,
 * from 1. Returns how many groups there are, or -ENOMEM.
 */
int jm_kernel_shares_find_groups(const struct jm_kernel_shares *shares, uint32_t *groups);

#endif
