#include "attribute/cpu_estimate.h"

void jm_result_estimate_from_cpu_time(struct jm_result *result, double watts_per_core)
{
    for (size_t c = 0; c < result->channels.count; c++) {
        if (result->channels.at[c].kind == JM_KIND_ESTIMATE)
            result->channels.at[c].energy =
                jm_cpu_estimate(watts_per_core, result->user_seconds + result->system_seconds);
    }
}
