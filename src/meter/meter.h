/*
 * A meter: the rules and statistics that all share, around an instrument that does the measuring.
 */
#ifndef JM_METER_METER_H
#define JM_METER_METER_H

#include "job/meter.h"
#include "meter/kept.h"
#include "session/gauge.h"
#include "session/session.h"
#include "sources/cuda_streams.h"

/* Finished cycles. */
struct jm_cycles {
    struct jm_moments moments;
    double uncertainty; /* of their total */
    uint32_t flags;
};

/* Start and stop are only called in turn. `last` and `all` may wait for a sensor. */
struct jm_instrument {
    int (*start)(struct jm_meter *meter);
    int (*stop)(struct jm_meter *meter);
    int (*last)(struct jm_meter *meter, struct jm_quantity *last);
    int (*all)(struct jm_meter *meter, struct jm_cycles *all);
    int (*reset)(struct jm_meter *meter);
    int (*twin)(const struct jm_meter *meter, struct jm_meter **twin); /* an unused one like it */
    void (*close)(struct jm_meter *meter);                             /* may be NULL */
    /* Gives an empty result its channels, each with the finished cycles' energy. May be NULL. */
    int (*by_channel)(struct jm_meter *meter, struct jm_result *result);
    /*
     * Adds the cycles whose figures have become known to the meter's kept ones: all the finished
     * ones, if it may wait. NULL if `last` never waits.
     */
    int (*collect)(struct jm_meter *meter, bool may_wait);
};

enum jm_last_cycle { JM_NO_CYCLE, JM_MEASURED_CYCLE, JM_ADDED_CYCLE };

/* The first member of each instrument's own struct. */
struct jm_meter {
    const struct jm_instrument *instrument;
    char *name, *unit;
    bool active, synchronises;
    bool starts_by_ticks_alone; /* and so needs no guard for that */
    struct jm_named_stream named;
    int status;
    enum jm_last_cycle last_cycle;
    double last_added;
    struct jm_cycles added; /* from jm_meter_add() and jm_meter_merge() */
    struct jm_kept_cycles kept;
    uintptr_t task; /* that starts its cycles, or 0 for the thread */
};

/* Zeroed memory of `size` that starts with a meter. NULL without memory. */
void *jm_meter_new(size_t size, const struct jm_instrument *instrument, const char *name,
                   const char *unit);

/* Accepts NULL. */
void jm_meter_free(struct jm_meter *meter);

void jm_cycles_add(struct jm_cycles *into, const struct jm_cycles *from);

/* The measured cycles and the added ones. It may wait for a sensor. */
int jm_meter_all_cycles(struct jm_meter *meter, struct jm_cycles *all);

/* For jm_job_gather_meter(). An energy meter also gives the empty `devices` its channels. */
int jm_meter_sum_up(struct jm_meter *meter, struct jm_job_meter *sums, struct jm_result *devices);

/* The stream that the meter or its thread has named, or NULL. */
void *jm_meter_stream(const struct jm_meter *meter);

/* "time", or with `raw` "cycles". */
int jm_clock_meter_open(struct jm_meter **meter, const struct jm_time_source *clock, bool raw);

int jm_gauge_meter_open(struct jm_meter **meter, const struct jm_gauge *gauge);
int jm_cuda_meter_open(struct jm_meter **meter);

/* The session must outlive the meter. */
int jm_energy_meter_open(struct jm_meter **meter, struct jm_session *session, const char *channels);

#endif
