/* Which processors count what through perf, and how figures follow from the counts. */
#ifndef JM_TELEMETRY_CATALOGUE_H
#define JM_TELEMETRY_CATALOGUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct jm_generation {
    const char *key;
    unsigned bit;
    int models[2];
    int ranks;             /* that a memory channel can count */
    int dram_clock_factor; /* DRAM clocks for each tick of the fixed counter */
    bool counts_cke_off;   /* the rank event counts power-down, and not its opposite */
};

/* For Intel's family 6. Any other model, and -1, give a generation without uncore units. */
const struct jm_generation *jm_generation_of(int model);

enum jm_unit_kind {
    JM_UNIT_MEMORY,
    JM_UNIT_PCU,
    JM_UNIT_LINK,
    JM_UNIT_UNCORE,
    JM_UNIT_MSR,
    JM_UNIT_CORE,
    JM_UNIT_PACKAGE_SLEEP,
    JM_UNIT_CORE_SLEEP,
    JM_UNIT_MODULE_SLEEP,
    JM_UNIT_KINDS
};

/* What a unit's counts are measured against. */
enum jm_unit_clock {
    JM_CLOCK_EVENT, /* its event "clocks", in each group */
    JM_CLOCK_TSC,   /* the time-stamp counter, which is another unit's */
    JM_CLOCK_SUM    /* the sum of its events, which are only ever counted together */
};

struct jm_unit {
    enum jm_unit_kind kind;
    unsigned generations;
    const char *pmus[2]; /* the second is tried if the first is absent */
    const char *part;    /* what each one is called; NULL to add up those of a socket */
    size_t group_size;   /* the most events that count at once, the clock included */
    enum jm_unit_clock clock;
    bool on_every_cpu, only_first;
};

enum jm_event_variant { JM_PLAIN, JM_BAND_0, JM_BAND_1, JM_BAND_2, JM_PER_RANK };

struct jm_event {
    enum jm_unit_kind unit;
    unsigned generations;
    const char *name;
    uint64_t config;
    enum jm_event_variant variant;
    const char *alias; /* the kernel's name, if its encoding is read from sysfs */
};

/* With C for the clocks, A and B for the counts of its events, and n for the number of units. */
enum jm_formula {
    JM_CLOCKS,        /* C / n */
    JM_CLOCK_RATE,    /* C / n / seconds */
    JM_COUNT,         /* A */
    JM_PERCENT,       /* 100 A / C */
    JM_OCCUPANCY,     /* A / (C / n) */
    JM_ACTIVE_RATE,   /* C / n / seconds * A / B */
    JM_OFF_PERCENT,   /* 100 off / C, where off is A or C - A */
    JM_OFF_AVERAGE,   /* off / B */
    JM_PER_TRANSITION /* C / B */
};

/* A figure that is computed from the counts of one or two events. */
struct jm_metric {
    const char *group, *name, *unit;
    enum jm_unit_kind counted_by;
    enum jm_formula formula;
    const char *events[2];
};

extern const struct jm_metric jm_metrics[];
extern const size_t jm_metric_count;

/* NULL where the generation has none. */
const struct jm_unit *jm_unit_find(const struct jm_generation *generation, enum jm_unit_kind kind);
const struct jm_event *jm_event_find(const struct jm_generation *generation, enum jm_unit_kind unit,
                                     const char *name);

/* The events of a unit, one after another. Start with NULL. */
const struct jm_event *jm_event_next(const struct jm_generation *generation, enum jm_unit_kind unit,
                                     const struct jm_event *previous);

#endif
