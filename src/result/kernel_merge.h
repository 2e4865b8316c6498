/* Adding the kernels of one result to those of another. */
#ifndef JM_RESULT_KERNEL_MERGE_H
#define JM_RESULT_KERNEL_MERGE_H

#include "result/result.h"

struct jm_renamed_channel {
    const char *from, *to;
};

struct jm_kernel_mapping {
    const uint32_t *regions; /* the new place of each region; NULL to leave the launches out */
    uint32_t parent;         /* of what was launched outside every region */
    uint32_t flags;          /* to set on the energies */
    const struct jm_renamed_channel *renamed; /* a NULL `from` stands for every channel */
    size_t renamed_count;
};

/* Rows of one name and channel are added up. A group is kept if all its members' calls are in it.
 */
int jm_kernels_merge(struct jm_result_kernels *into, const struct jm_result_kernels *from,
                     const struct jm_kernel_mapping *mapping);

/*
 * Makes each channel's rows add up to it again after merges. Every process took the others'
 * kernels for idle time, and none saw the time before its start.
 */
void jm_kernels_balance(struct jm_result *result);

#endif
