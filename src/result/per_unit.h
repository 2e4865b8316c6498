/* Energy for each unit of work, and units a second. */
#ifndef JM_RESULT_PER_UNIT_H
#define JM_RESULT_PER_UNIT_H

#include "result/result.h"

/*
 * A region's energy includes that of the regions inside it, so its work includes theirs. This has
 * those amounts for every region, and for the whole result. All zero is one without work.
 */
struct jm_work_totals {
    jm_work_amounts whole;
    JM_ARRAY(jm_work_amounts) regions;
};

/* Free them also on failure. */
int jm_work_totals_make(struct jm_work_totals *totals, const struct jm_result *result);
void jm_work_totals_free(struct jm_work_totals *totals);

/* JM_TOP_LEVEL stands for the whole result, here and below. */
const jm_work_amounts *jm_work_totals_of(const struct jm_work_totals *totals, uint32_t region);

struct jm_per_unit {
    struct jm_quantity joules; /* missing for an amount of 0 */
    struct jm_quantity per_second, seconds;
};

struct jm_per_unit jm_per_unit_of(const struct jm_result *result, uint32_t region, double amount);

#endif
