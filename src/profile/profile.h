/* The call trees of all threads, merged by path, and their energy. */
#ifndef JM_PROFILE_PROFILE_H
#define JM_PROFILE_PROFILE_H

#include "profile/calls.h"
#include "profile/drain.h"
#include "profile/tally.h"
#include "session/gauge.h"

#include <pthread.h>

/* A region under its parent. Path 0 is the top level. */
struct jm_region_path {
    const struct jm_region *region;
    uint32_t parent;
};

/* Profiles that were merged under one path. */
struct jm_lap {
    uint32_t path;
    struct jm_result result;
};

/* Makes the GPU finish its work. */
struct jm_synchroniser {
    void (*hook)(void *arg); /* NULL for the CUDA driver's own way */
    void *arg;
};

/* The locks are taken in this order. */
struct jm_profile {
    struct jm_session *session;
    struct jm_measurement_options measurement_options;
    uint64_t id; /* never used again in this process */
    atomic_uint generation;
    bool has_energy;
    atomic_bool too_deep;

    struct jm_gauge gauges[JM_MAX_GAUGES]; /* they own their strings, and never change */
    atomic_size_t gauge_count;
    atomic_bool gauge_failed[JM_MAX_GAUGES];
    _Atomic(const struct jm_synchroniser *) synchroniser;
    size_t most_calls;

    /* A forked child starts afresh from here on. */
    pthread_mutex_t reporting;
    JM_ARRAY(struct jm_lap) laps;

    pthread_mutex_t estimating;
    struct jm_measurement *measurement;
    struct jm_observer observer;
    bool lost_energy; /* for lack of memory */

    pthread_mutex_t structure;
    struct jm_drain drain;
    double begin;
    JM_ARRAY(struct jm_region_path) paths;
    struct jm_index path_index;
    JM_ARRAY(struct jm_lane *) lanes;
    uint32_t lanes_made;
    _Atomic(struct jm_call_log *) calls; /* NULL unless they are recorded */
    JM_ARRAY(struct jm_tally) retired;   /* per path: the lanes of threads that have exited */
    JM_ARRAY(struct jm_synchroniser *) synchronisers; /* each that was ever set */
};

/* The session and the recorder must outlive the profile. NULL options measure every channel. */
int jm_profile_new(struct jm_profile **profile, struct jm_session *session,
                   const struct jm_measurement_options *options);
void jm_profile_free(struct jm_profile *profile);

/* In a forked child, starts the profile afresh. Every other call needs this done first. */
int jm_profile_adopt(struct jm_profile *profile);

/* This thread's lane. NULL without memory. */
struct jm_lane *jm_profile_lane(struct jm_profile *profile);

/* Copies the gauge's strings. */
int jm_profile_take_gauge(struct jm_profile *profile, struct jm_gauge gauge);

/* Copies the synchroniser. NULL removes it. */
int jm_profile_take_synchroniser(struct jm_profile *profile,
                                 const struct jm_synchroniser *synchroniser);

int jm_profile_log_calls(struct jm_profile *profile, size_t most);
int jm_profile_clear(struct jm_profile *profile);

/* collect.c */

struct jm_collection {
    bool last;         /* the recorder gets the rest of its series */
    double earlier_by; /* the span ends this long ago: within the holdback, and after every edge */
};

/* Fills an empty result. */
int jm_profile_collect(struct jm_profile *profile, struct jm_collection how,
                       struct jm_result *result);

int jm_profile_add_lap(struct jm_profile *into, struct jm_profile *lap);

/* For the parts of a profile. */

/* Finds or adds a path and returns its number. Needs the structure locked. */
int jm_profile_path(struct jm_profile *profile, uint32_t parent, const struct jm_region *region);

bool jm_profile_is_slow(const struct jm_profile *profile);
/* Whether the GPU was made to finish this thread's work. */
bool jm_profile_synchronise_edge(struct jm_profile *profile, const struct jm_thread *thread);

/* Lists the stays up to now. Needs both `estimating` and `structure` locked. */
struct jm_instant jm_profile_drain(struct jm_profile *profile);

/* Hands them to the measurement. Needs `estimating` locked. */
void jm_profile_estimate(struct jm_profile *profile);

#endif
