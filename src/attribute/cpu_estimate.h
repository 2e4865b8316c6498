/* Energy estimated from CPU time, where the user has asked for that in place of a sensor. */
#ifndef JM_ATTRIBUTE_CPU_ESTIMATE_H
#define JM_ATTRIBUTE_CPU_ESTIMATE_H

#include "result/result.h"

static inline struct jm_quantity jm_cpu_estimate(double watts_per_core, double cpu_seconds)
{
    return (struct jm_quantity){watts_per_core * cpu_seconds, 0, JM_ESTIMATED};
}

/* Sets the estimate's channel, if the result has one, from the result's user and system time. */
void jm_result_estimate_from_cpu_time(struct jm_result *result, double watts_per_core);

#endif
