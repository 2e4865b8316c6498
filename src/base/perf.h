/* Counting perf events, as their units describe them in sysfs. */
#ifndef JM_BASE_PERF_H
#define JM_BASE_PERF_H

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

struct jm_perf_event {
    uint32_t type;
    uint64_t config[3];
    double scale; /* of a count; 1 if the unit gives none */
};

/*
 * `unit` is a directory such as /sys/bus/event_source/devices/power. -ENOENT if it lacks the event.
 */
int jm_perf_find(const char *unit, const char *name, struct jm_perf_event *event);

/* Builds an event from terms such as "event=0x02,umask=3,edge". */
int jm_perf_encode(const char *unit, const char *terms, struct jm_perf_event *event);

typedef JM_ARRAY(int) jm_cpus;

/* Appends the CPUs of a list such as "0,28-29". */
int jm_cpus_parse(const char *list, jm_cpus *cpus);

/*
 * Counts on one CPU, for every process. A descriptor, or a negative errno value without a message.
 */
int jm_perf_open(const struct jm_perf_event *event, int cpu);

int jm_perf_read(int fd, uint64_t *count);

enum { JM_PERF_GROUP_MOST = 8 };

/* As the kernel lays out a group. */
struct jm_perf_reading {
    uint64_t count; /* of values */
    uint64_t enabled_ns, running_ns;
    uint64_t values[JM_PERF_GROUP_MOST];
};

/* As jm_perf_open(), for jm_perf_read_group(). A `leader` of -1 begins a group. */
int jm_perf_open_in_group(const struct jm_perf_event *event, int cpu, int leader);

bool jm_perf_read_group(int leader, struct jm_perf_reading *reading);

#endif
