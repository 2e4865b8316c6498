/* Puts kernels into a result: their rows, their sums and groups, the streams and the warnings. */
#ifndef JM_ATTRIBUTE_KERNEL_ROWS_H
#define JM_ATTRIBUTE_KERNEL_ROWS_H

#include "attribute/findings.h"
#include "attribute/kernel_shares.h"

struct jm_kernels_question {
    double until;
    /* For each origin, its region in the result, or JM_TOP_LEVEL for none. May be NULL. */
    const uint32_t *regions;
    size_t origins;
};

/* The calls whose records were dropped, over those that came. */
double jm_kernels_dropped_part(const struct jm_kernels *kernels);

/* What the kernels that are missing mean for every figure that rests on the others. */
void jm_kernels_diagnose(const struct jm_kernels *kernels, double until,
                         struct jm_diagnosis *diagnosis);

/* What the kernels whose launch was not seen mean for the regions, besides. */
void jm_kernels_diagnose_regions(const struct jm_kernels *kernels, struct jm_diagnosis *diagnosis);

/* Adds one device's rows. Without `shares` they get only times, and `diagnosis` is not used. */
int jm_kernels_add_rows(const struct jm_kernels *kernels, size_t device,
                        const struct jm_kernels_question *question, struct jm_kernel_shares *shares,
                        const struct jm_diagnosis *diagnosis, struct jm_result *result);

/*
 * Adds the streams and the warnings, and the times of the devices that have no rows yet. An
 * attribution does this itself, so only a result without one needs the call.
 */
int jm_kernels_conclude(const struct jm_kernels *kernels,
                        const struct jm_kernels_question *question, struct jm_result *result);

#endif
