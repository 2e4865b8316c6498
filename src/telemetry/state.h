/* What the parts of this folder share. */
#ifndef JM_TELEMETRY_STATE_H
#define JM_TELEMETRY_STATE_H

#include "sources/condition.h"
#include "telemetry/bank.h"
#include "telemetry/counters.h"

#include <math.h>

/* Two running sums. A figure comes from their changes. */
struct jm_tallies {
    double amount, base;
};

enum jm_probe_kind {
    JM_PROBE_LEVEL,  /* the mean of the amounts that were read */
    JM_PROBE_RATIO,  /* the change of the amount, over that of the base */
    JM_PROBE_CHANGE, /* of the amount, unless the base has changed, which is a break */
    JM_PROBE_RATE    /* the same, per second */
};

struct jm_counters;

/* A figure that does not come from perf. */
struct jm_probe {
    enum jm_probe_kind kind;
    struct jm_tallies (*read)(const struct jm_probe *probe, const struct jm_counters *counters);
    double scale;     /* of the figure */
    double parameter; /* for `read`, as are the next two */
    size_t index;
    jm_strings paths;
    bool must_move;           /* no change means that it does not count */
    struct jm_tallies levels; /* the sum and the number of those that were read */
};

/* Where a figure from perf is counted. */
struct jm_wiring {
    const struct jm_recipe *recipe;
    size_t group, members[2];
    int socket;
    size_t box; /* for a unit whose boxes are not added up */
};

struct jm_entry {
    struct jm_result_counter figure;
    struct jm_wiring wiring; /* one of these two, if the figure is open */
    struct jm_probe probe;
};

struct jm_counters {
    struct jm_counters_request request; /* its list is only valid while opening */
    struct jm_topology topology;
    const struct jm_generation *generation;
    struct jm_bank banks[JM_UNIT_KINDS];
    size_t first_reading[JM_UNIT_KINDS], readings;
    JM_ARRAY(struct jm_entry) entries;
    jm_channel_set inspected;
    struct jm_condition conditions[JM_MAX_CHANNELS]; /* of those, at the last sample */
};

struct jm_snapshot {
    const struct jm_counters *counters;
    double time;
    struct jm_perf_reading *readings;
    struct jm_tallies tallies[]; /* for each entry */
};

/* counters.c */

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

/* Each of these files adds its figures. */
int jm_plan_events(struct jm_counters *counters);
int jm_plan_energy(struct jm_counters *counters);
int jm_plan_kernel_statistics(struct jm_counters *counters);
int jm_plan_heat(struct jm_counters *counters);
int jm_plan_limit_reasons(struct jm_counters *counters);
int jm_plan_gpus(struct jm_counters *counters);

/* formula.c */
void jm_formula_apply(const struct jm_wiring *wiring, const struct jm_snapshot *before,
                      const struct jm_snapshot *after, struct jm_result_counter *figure);

/* files.c: probes on files that hold one number each. */

/* Adds the path to the probe if that file can be read. */
int jm_probe_add_file(struct jm_probe *probe, const char *format, ...) JM_PRINTF(2);

/* Their sum, or NaN. */
struct jm_tallies jm_probe_read_sum(const struct jm_probe *probe,
                                    const struct jm_counters *counters);

/*
 * As jm_counters_add_probe(), scaled to the mean over the files if `averages`. Without any file the
 * figure is unavailable, for lack of `provider`.
 */
int jm_counters_add_files(struct jm_counters *counters, struct jm_label label,
                          struct jm_probe probe, bool averages, const char *provider);

#endif
