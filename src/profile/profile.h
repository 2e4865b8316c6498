/* The call trees of all threads, merged by path, and their energy. */
#ifndef JM_PROFILE_PROFILE_H
#define JM_PROFILE_PROFILE_H

#include "attribute/processes.h"
#include "profile/edges.h"
#include "profile/import.h"
#include "profile/laps.h"
#include "profile/spans.h"
#include "profile/tracing.h"

/* Each lock guards the fields below it. They are taken in this order. */
struct jm_profile {
    struct jm_session *session;
    struct jm_measurement_options measurement_options;
    uint64_t id; /* never used again in this process */
    atomic_uint generation;
    bool has_energy;
    bool is_driven;         /* its owner calls jm_profile_update(), and the sampler does not */
    struct jm_inbox *inbox; /* NULL unless it is shown to `joulemark run` */
    bool forks_may_ask;     /* see jm_profile_export() */
    struct jm_hooks hooks;  /* changed with the paths locked */

    /* A forked child starts afresh from here on. */
    pthread_mutex_t reporting;
    jm_laps laps;

    pthread_mutex_t estimating;
    struct jm_measurement *measurement;
    struct jm_observer observer;
    bool lost_energy; /* for lack of memory */
    struct jm_tracing tracing;

    struct jm_spans spans; /* with a lock of its own */

    struct jm_paths paths; /* its lock guards the rest */
    struct jm_drain drain;
    double begin;
    struct jm_lane_set own;
    uint32_t lanes_made;
    struct jm_export export;

    /* Other processes. Those that have ended are kept only as totals and calls. */
    JM_ARRAY(struct jm_import *) imports;
    jm_path_totals of_ended;
    struct jm_history calls_of_ended;
    struct jm_lifetimes lifetimes_of_ended;
    uint64_t last_imported_edge, collected_until; /* in ticks */
    /* Called before each drain, to add those that have begun. May be NULL. */
    void (*find_imports)(void *arg);
    void *find_arg;
};

/* The session and the recorder must outlive the profile. NULL options measure every channel. */
int jm_profile_new(struct jm_profile **profile, struct jm_session *session,
                   const struct jm_measurement_options *options);
void jm_profile_free(struct jm_profile *profile);

/*
 * A profile of one other process, from its begin and on its channels. The caller drives it. It
 * takes the import over, also on failure.
 */
int jm_profile_new_of(struct jm_profile **profile, struct jm_session *session,
                      struct jm_import *import, double holdback);

/* Adds another process. It takes the import over, also on failure. Needs the paths locked. */
int jm_profile_import(struct jm_profile *profile, struct jm_import *import);

/* Of the processes that were added and have not withdrawn. */
struct jm_lifetimes jm_profile_imported_lifetimes(struct jm_profile *profile);

/*
 * Shows a new profile to `joulemark run`, in this process unless it `hands_over` a result instead,
 * and in all its forks. `run` prepares to give a process its own figures only if it may ask.
 */
void jm_profile_export(struct jm_profile *profile, struct jm_inbox *inbox, bool hands_over,
                       bool may_ask, bool forks_may_ask);

/* Gives an exported profile the session that was opened after it, to know the GPUs by. */
void jm_profile_meet_session(struct jm_profile *profile, struct jm_session *session);

/* In a forked child, starts the profile afresh. Every other call needs this done first. */
int jm_profile_adopt(struct jm_profile *profile);

/* This thread's lane. NULL without memory. */
struct jm_lane *jm_profile_lane(struct jm_profile *profile);
/* The same if it is at hand without a lock, and else NULL. The profile need not be adopted. */
struct jm_lane *jm_profile_known_lane(const struct jm_profile *profile);

/* Copies the gauge's strings. */
int jm_profile_take_gauge(struct jm_profile *profile, struct jm_gauge gauge);

/* Returns the number of a unit of work, which it adds if need be. */
int jm_profile_take_unit(struct jm_profile *profile, const char *unit);

/* Copies the synchroniser. NULL removes it. */
int jm_profile_take_synchroniser(struct jm_profile *profile,
                                 const struct jm_synchroniser *synchroniser);

int jm_profile_log_calls(struct jm_profile *profile, size_t most);

/* Forgets what it has measured, and measures with `session` from now on. */
int jm_profile_clear(struct jm_profile *profile, struct jm_session *session);

/* Has the spans let go of the threads that have exited. The paths must not be locked. */
void jm_profile_untie_lanes(struct jm_profile *profile);

/* Whether it reads its own log of kernels, or leaves that to `run`. Needs the paths locked. */
static inline bool jm_profile_reads_own_kernels(const struct jm_profile *profile)
{
    return profile->has_energy || !jm_export_is_live(&profile->export);
}

/* Drains and estimates. Returns when to do so next. */
double jm_profile_update(struct jm_profile *profile);

/* Lists the visits up to now. Needs `estimating` and the paths locked. */
struct jm_instant jm_profile_drain(struct jm_profile *profile);

/* Hands them to the measurement. Needs `estimating` locked. */
void jm_profile_estimate(struct jm_profile *profile);

#endif
