#include "result/derived.h"

#include "result/kernel_names.h"

#include <stdlib.h>

int jm_derived_make(struct jm_derived *derived, const struct jm_result *result)
{
    *derived = (struct jm_derived){.result = result};
    /* The ranks of a job leave their regions at different times, which nobody has kept. */
    if (result->regions.count > 0 && result->ranks == 0 &&
        !(derived->outside = jm_outside_energies(result)))
        return jm_out_of_memory();
    bool failed = jm_work_totals_make(&derived->work, result) != 0 ||
                  jm_idle_find(result, &derived->idle) != 0 ||
                  jm_name_sums_make(&derived->name_sums, result) != 0 ||
                  jm_kernels_short_names(&result->kernels, &derived->kernel_names) != 0;
    return failed ? -ENOMEM : 0;
}

void jm_derived_free(struct jm_derived *derived)
{
    jm_work_totals_free(&derived->work);
    free(derived->idle);
    free(derived->outside);
    jm_name_sums_free(&derived->name_sums);
    jm_strings_free(&derived->kernel_names);
}
