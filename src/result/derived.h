/* All that the views work out from a result. Only what it is made from is loaded again. */
#ifndef JM_RESULT_DERIVED_H
#define JM_RESULT_DERIVED_H

#include "result/idle.h"
#include "result/per_unit.h"
#include "result/sums.h"

struct jm_derived {
    const struct jm_result *result;
    struct jm_work_totals work;
    struct jm_idle *idle;        /* for each channel; NULL if none was seen idle */
    struct jm_energies *outside; /* NULL without regions, and in a job */
    jm_name_sums name_sums;
    jm_strings kernel_names; /* the short one of each row of JM_KERNELS */
};

/* It borrows the result. Free it also on failure. */
int jm_derived_make(struct jm_derived *derived, const struct jm_result *result);
void jm_derived_free(struct jm_derived *derived);

#endif
