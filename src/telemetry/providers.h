/*
 * Each provider is a file that adds the requested figures of one origin to the list. counters.c
 * calls them in turn. They fail only for lack of memory.
 */
#ifndef JM_TELEMETRY_PROVIDERS_H
#define JM_TELEMETRY_PROVIDERS_H

#include "telemetry/figures.h"

int jm_plan_events(struct jm_counters *counters);
int jm_plan_energy(struct jm_counters *counters);
int jm_plan_kernel_statistics(struct jm_counters *counters);
int jm_plan_heat(struct jm_counters *counters);
int jm_plan_limit_reasons(struct jm_counters *counters);
int jm_plan_gpus(struct jm_counters *counters);

#endif
