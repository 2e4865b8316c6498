#include "attribute/cpu_estimate.h"

void jm_result_estimate_from_cpu_time(struct jm_result *result, struct jm_quantity watts,
                                      double deducted)
{
    double used = result->user_seconds + result->system_seconds;
    for (size_t c = 0; c < result->channels.count; c++) {
        struct jm_result_channel *channel = &result->channels.at[c];
        if (channel->kind != JM_KIND_ESTIMATE)
            continue;
        /* What was sampled ends with the span, but may lag. The report runs on one thread. */
        double sampled =
            jm_is_missing(channel->energy) ? used : channel->energy.value / watts.value;
        channel->energy = jm_quantity_times(watts, fmin(used, fmax(sampled, used - deducted)));
    }
}
