/*
 * The list of figures that a set of counters reports. A figure is one number for one device, such
 * as the temperature of socket 0. It is either a metric that perf counts (catalogue.h), or it has a
 * probe: a function that reads it from somewhere else.
 */
#ifndef JM_TELEMETRY_FIGURES_H
#define JM_TELEMETRY_FIGURES_H

#include "result/counter.h"
#include "sources/condition.h"
#include "telemetry/pmu_set.h"
#include "telemetry/request.h"

#include <math.h>

/* Two running sums. A figure comes from their changes. */
struct jm_sums {
    double amount, base;
};

enum jm_probe_kind {
    JM_PROBE_LEVEL,  /* the mean of the amounts that were read */
    JM_PROBE_RATIO,  /* the change of the amount, over that of the base */
    JM_PROBE_CHANGE, /* of the amount; the base counts restarts, and must not have changed */
    JM_PROBE_RATE    /* the same, per second */
};

struct jm_counters;

/* A figure that does not come from perf. */
struct jm_probe {
    enum jm_probe_kind kind;
    struct jm_sums (*read)(const struct jm_probe *probe, const struct jm_counters *counters);
    double scale;     /* of the figure */
    double parameter; /* for `read`, as are the next two */
    size_t index;
    jm_strings paths;
    bool must_move;        /* if it does not change, it is reported as not working */
    struct jm_sums levels; /* the sum and the number of those that were read */
};

/* Which of a PMU set's event groups, and which members of it, count a metric's events. */
struct jm_placement {
    const struct jm_metric *metric;
    size_t group, members[2];
    int socket;
    size_t box; /* for a unit whose boxes are not added up */
};

struct jm_entry {
    struct jm_result_counter figure;
    struct jm_placement placement; /* one of these two, if the figure is open */
    struct jm_probe probe;
};

struct jm_counters {
    struct jm_counters_request request; /* its list is only valid while opening */
    struct jm_topology topology;
    const struct jm_generation *generation;
    struct jm_pmu_set pmu_sets[JM_UNIT_KINDS];
    size_t first_reading[JM_UNIT_KINDS]; /* where each set's readings begin in a snapshot */
    size_t readings;
    JM_ARRAY(struct jm_entry) entries;
    jm_channel_set inspected;                        /* the GPUs whose condition is sampled */
    struct jm_condition conditions[JM_MAX_CHANNELS]; /* of those, at the last sample */
};

struct jm_label {
    const char *group, *name, *unit;
    const char *device; /* "cpu" or "gpu" */
    int index;
    const char *part; /* may be NULL */
};

bool jm_counters_want(const struct jm_counters *counters, const char *group, const char *name);

/* Adds an open figure, which is valid until the next is added. NULL without memory. */
struct jm_entry *jm_counters_add(struct jm_counters *counters, struct jm_label label);

/* These two do nothing for a figure that is not wanted. The first takes the probe's paths. */
int jm_counters_add_probe(struct jm_counters *counters, struct jm_label label,
                          struct jm_probe probe);
int jm_counters_refuse(struct jm_counters *counters, struct jm_label label,
                       enum jm_counter_state state, const char *reason);

#endif
