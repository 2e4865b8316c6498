/*
 * perf_event_open() as the kernel does it, for a program that is linked with --wrap for syscall,
 * read and close. The units are those in the simulated machine's sysfs.
 */
#ifndef SIM_PERF_H
#define SIM_PERF_H

#include <stdint.h>

/* Adds a unit. `cpumask` may be NULL. An uncore unit keeps the bits that its formats name. */
void sim_perf_add_unit(const char *root, const char *unit, const char *cpumask);
void sim_perf_add_file(const char *root, const char *unit, const char *name, const char *text);

#define SIM_ANY_CPU (-1)

/*
 * Says how fast an event counts, on units whose name starts with `unit`, when opened on that CPU.
 * The last word stands. Any other event counts at a rate that nothing else has.
 */
void sim_perf_set_rate(const char *root, const char *unit, int cpu, uint64_t config,
                       uint64_t config1, double per_second);

/* For this process, since the last call. */
struct sim_perf_tally {
    int opened, unknown; /* the latter are events without a rate */
};
struct sim_perf_tally sim_perf_take_tally(void);

int sim_perf_open_count(void);

#endif
