/*
 * When a benchmark's work runs. Bursts and pauses of random length put the calls at all phases of
 * the sensor, and let the fit tell work, reset and idle power apart.
 */
#ifndef JM_BENCH_SCHEDULE_H
#define JM_BENCH_SCHEDULE_H

#include "bench/folding.h"
#include "profile/collect.h"

/* The regions of its profile. */
#define JM_BENCH_WORK "work"
#define JM_BENCH_PAUSE "pause"

struct jm_schedule {
    /* Given. */
    struct jm_session *session;
    jm_channel_set channels;
    struct jm_profile *profile;
    struct jm_folding *folding; /* NULL without a waveform */
    void (*work)(void *), (*reset)(void *);
    int (*is_cancelled)(void *); /* may be NULL */
    void *arg;
    double period; /* the longest with which a sensor is seen to update; 0 without any */
    double lag;

    uint64_t random;
    bool has_paused;
    bool synchronises, reset_matters;
    struct jm_moments seconds; /* of the calls that count */
    uint32_t flags;            /* that their figures carry */
    int status;
};

/* Calls the work, and the reset before it, without counting them. */
void jm_schedule_call_uncounted(struct jm_schedule *schedule);

void jm_schedule_warm_up(struct jm_schedule *schedule, double seconds);

/* Goes on until that time, with at least one call. */
void jm_schedule_run(struct jm_schedule *schedule, double until);

/* Pauses for as long as the sensors need, and fills an empty result with the time before that. */
int jm_schedule_collect(struct jm_schedule *schedule, struct jm_result *result);

#endif
