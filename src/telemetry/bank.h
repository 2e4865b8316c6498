/* All the perf units of one kind, each counting the same groups of events. */
#ifndef JM_TELEMETRY_BANK_H
#define JM_TELEMETRY_BANK_H

#include "base/descriptor.h"
#include "base/sysfs.h"
#include "telemetry/catalogue.h"
#include "telemetry/topology.h"

/* Events that are counted together. Groups that do not all fit take turns. */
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

struct jm_bank {
    const struct jm_unit *unit; /* NULL until it is first wanted */
    jm_strings pmus;            /* their directories, in the order of their numbers */
    JM_ARRAY(struct jm_box) boxes;
    JM_ARRAY(struct jm_event_group) groups;
    JM_ARRAY(struct jm_descriptor) fds; /* JM_PERF_GROUP_MOST for each group of each box */
    char failure[200];                  /* why none can be read, or "" */
};

/* Lists the boxes, or sets `failure`. */
int jm_bank_find(struct jm_bank *bank, const struct jm_unit *unit, const char *root,
                 const struct jm_topology *topology);

/* Puts the events into one group, and returns its number. `members` receives their places in it. */
int jm_bank_place(struct jm_bank *bank, const struct jm_perf_event *events, size_t count,
                  size_t *members);

/* Starts counting. A failure that is not one box's alone sets `failure`. */
int jm_bank_open(struct jm_bank *bank);

void jm_bank_close(struct jm_bank *bank);

/* One for each group of each box. */
static inline size_t jm_bank_readings(const struct jm_bank *bank)
{
    return bank->fds.count / JM_PERF_GROUP_MOST;
}

/* A group that cannot be read is left with a count of 0. */
void jm_bank_read(const struct jm_bank *bank, struct jm_perf_reading *readings);

#endif
