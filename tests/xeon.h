/* Simulated servers for the tests of power-management counters. Their perf units are synthetic. */
#ifndef TESTS_XEON_H
#define TESTS_XEON_H

#include "check.h"
#include "sim/perf.h"

#define XEON_TSC 2.0e9

/* Two sockets of two CPUs, 0-1 and 2-3, with RAPL, the msr unit and C-state units. */
void xeon_create(int model);

void xeon_add_cpu(int cpu, int package, int die);
void xeon_add_core_units(const char *packages, const char *cores, const char *package_unit);

/* With the usual formats, on CPUs 0 and 2. */
void xeon_add_uncore(const char *unit);

void xeon_rate(const char *unit, uint64_t config, double per_second);

/* Starts the world if need be, and counts for that long. */
void xeon_count(struct jm_counters_request request, double seconds);

/* These look into world.result.counters. */
const struct jm_result_counter *counter_at(const char *device, const char *part, const char *name);
double figure_at(const char *device, const char *part, const char *name);

#endif
