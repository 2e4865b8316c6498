/*
 * All the performance monitoring units (PMUs) of one kind, such as the memory controllers. Each
 * counts the same groups of events. As in Intel's manuals, one such unit is called a box.
 */
#ifndef JM_TELEMETRY_PMU_SET_H
#define JM_TELEMETRY_PMU_SET_H

#include "base/descriptor.h"
#include "base/sysfs.h"
#include "telemetry/catalogue.h"
#include "telemetry/topology.h"

/* Events that are counted together. perf multiplexes groups that do not all fit at once. */
struct jm_event_group {
    struct jm_perf_event events[JM_PERF_GROUP_MOST];
    size_t count;
};

/* One PMU, on one die or CPU. */
struct jm_box {
    int cpu, socket;
    uint32_t type;
    int error; /* of opening it, or 0 */
};

struct jm_pmu_set {
    const struct jm_unit *unit; /* NULL until it is first wanted */
    jm_strings pmus;            /* their directories, in the order of their numbers */
    JM_ARRAY(struct jm_box) boxes;
    JM_ARRAY(struct jm_event_group) groups;
    JM_ARRAY(struct jm_descriptor) fds; /* JM_PERF_GROUP_MOST for each group of each box */
    char failure[200];                  /* why none can be read, or "" */
};

/* Lists the boxes, or sets `failure`. */
int jm_pmu_set_find(struct jm_pmu_set *pmu_set, const struct jm_unit *unit, const char *root,
                    const struct jm_topology *topology);

/* Puts the events into one group, and returns its number. `members` receives their places in it. */
int jm_pmu_set_place(struct jm_pmu_set *pmu_set, const struct jm_perf_event *events, size_t count,
                     size_t *members);

/* Starts counting. A failure that is not one box's alone sets `failure`. */
int jm_pmu_set_open(struct jm_pmu_set *pmu_set);

void jm_pmu_set_close(struct jm_pmu_set *pmu_set);

/* One for each group of each box. */
static inline size_t jm_pmu_set_readings(const struct jm_pmu_set *pmu_set)
{
    return pmu_set->fds.count / JM_PERF_GROUP_MOST;
}

/* A group that cannot be read is left with a count of 0. */
void jm_pmu_set_read(const struct jm_pmu_set *pmu_set, struct jm_perf_reading *readings);

#endif
