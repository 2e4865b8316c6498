/* The call trees of all threads, merged by path, and their energy. */
#ifndef JM_PROFILE_PROFILE_H
#define JM_PROFILE_PROFILE_H

#include "profile/drain.h"
#include "profile/totals.h"

/* A lap is another profile that was merged into this one. Those under one path are summed. */
struct jm_lap {
    uint32_t path;
    struct jm_result result;
};

/* Each lock guards the fields below it. They are taken in this order. */
struct jm_profile {
    struct jm_session *session;
    struct jm_measurement_options measurement_options;
    uint64_t id; /* never used again in this process */
    atomic_uint generation;
    bool has_energy;
    struct jm_hooks hooks; /* changed with the paths locked */

    /* A forked child starts afresh from here on. */
    pthread_mutex_t reporting;
    JM_ARRAY(struct jm_lap) laps;

    pthread_mutex_t estimating;
    struct jm_measurement *measurement;
    struct jm_observer observer;
    bool lost_energy; /* for lack of memory */

    struct jm_paths paths; /* its lock guards the rest */
    struct jm_drain drain;
    double begin;
    JM_ARRAY(struct jm_lane *) lanes;
    uint32_t lanes_made;
    JM_ARRAY(struct jm_totals) retired; /* per path: the lanes of threads that have exited */
};

/* The session and the recorder must outlive the profile. NULL options measure every channel. */
int jm_profile_new(struct jm_profile **profile, struct jm_session *session,
                   const struct jm_measurement_options *options);
void jm_profile_free(struct jm_profile *profile);

/* In a forked child, starts the profile afresh. Every other call needs this done first. */
int jm_profile_adopt(struct jm_profile *profile);

/* This thread's lane. NULL without memory. */
struct jm_lane *jm_profile_lane(struct jm_profile *profile);
/* The same if it is at hand without a lock, and else NULL. The profile need not be adopted. */
struct jm_lane *jm_profile_known_lane(const struct jm_profile *profile);

/* Copies the gauge's strings. */
int jm_profile_take_gauge(struct jm_profile *profile, struct jm_gauge gauge);

/* Copies the synchroniser. NULL removes it. */
int jm_profile_take_synchroniser(struct jm_profile *profile,
                                 const struct jm_synchroniser *synchroniser);

int jm_profile_log_calls(struct jm_profile *profile, size_t most);
int jm_profile_clear(struct jm_profile *profile);

/* Lists the visits up to now. Needs `estimating` and the paths locked. */
struct jm_instant jm_profile_drain(struct jm_profile *profile);

/* Hands them to the measurement. Needs `estimating` locked. */
void jm_profile_estimate(struct jm_profile *profile);

#endif
