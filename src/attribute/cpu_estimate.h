/* Energy from CPU time alone, for a machine with no sensor. */
#ifndef JM_ATTRIBUTE_CPU_ESTIMATE_H
#define JM_ATTRIBUTE_CPU_ESTIMATE_H

#include "result/result.h"

/*
 * Sets the estimate channel, if there is one, from the result's user and system time. Those
 * include the program's report at exit, whose `deducted` seconds are no part of the result's span.
 */
void jm_result_estimate_from_cpu_time(struct jm_result *result, struct jm_quantity watts,
                                      double deducted);

#endif
