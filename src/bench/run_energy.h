/*
 * The energy of a program that is run many times. A long run is measured on its own. Short runs are
 * pooled: all of them are calls of one region, and one fit gives their mean power.
 *
 * `period` is the time between the updates of the slowest sensor, in seconds.
 */
#ifndef JM_BENCH_RUN_ENERGY_H
#define JM_BENCH_RUN_ENERGY_H

#include "result/result.h"

/* Whether a run of this length can be measured on its own. */
bool jm_run_is_measurable(double seconds, double period);

/*
 * How long to pause after a run that is pooled. A random length makes the runs begin at all phases
 * of the sensor, and varies the mix of work and idling in its updates, which the fit needs.
 */
double jm_run_pause(double seconds, double period, uint64_t *random);

/* How long to do nothing, in order to measure the idle power. */
double jm_idle_seconds(double period);

/* The mean total power in a top-level region. Missing if a sensor missed part of its time. */
struct jm_quantity jm_pooled_watts(const struct jm_result *profile, const char *name);

/* Appends a copy, summarised against the result's first benchmark and its idle power. */
int jm_result_add_benchmark(struct jm_result *result, const struct jm_benchmark *benchmark);

#endif
