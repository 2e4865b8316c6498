/* What there is one of in a process: its settings, the sensors and the global profile. */
#ifndef JM_API_PROCESS_H
#define JM_API_PROCESS_H

#include "api/environment.h"
#include "base/ticker.h"
#include "profile/collect.h"
#include "report/series.h"

extern struct jm_process {
    pthread_mutex_t lock; /* for starting and stopping */
    atomic_bool started;
    bool finalised;
    _Atomic enum jm_exit_stage {
        JM_RUNNING,
        JM_REPORTED,     /* by the exit handler, but destructors may still mark regions */
        JM_WORKING_LATE, /* they have, and the report is to be written again */
        JM_ENDED
    } exit_stage;
    atomic_int reports_under_way; /* that the program has called for */
    bool is_worker;               /* it has the environment of a process that reports */
    int status;                   /* of the start */
    char *failure;
    struct jm_environment environment;
    unsigned generation;   /* of the process that started the library */
    struct jm_inbox inbox; /* of the `joulemark run` that this process is under, if it is */
    /* Under that, the sensors are looked for and sampled only once something needs them. */
    bool has_looked;
    atomic_bool samples;
    struct jm_session session, no_sensors;
    /* For meters that name the estimate in a process that has not asked for it. */
    struct jm_session estimate;
    bool has_estimate;
    bool hands_over; /* its regions go to `run` as a result, and not through a segment */
    struct jm_series series;
    _Atomic(struct jm_profile *) profile;
    struct jm_ticker ticker;
    char *rewritten; /* the path of jm_report_every(), which changes only while the ticker stands */
    double rewritten_every;
} jm_process;

static inline int first_failure(int earlier, int later)
{
    return earlier != 0 ? earlier : later;
}

/* Whether the library was started by an ancestor of this process. */
bool jm_process_is_forked(void);

/*
 * Keeps the first failure of the start, for jm_init() and the report to tell. The library carries
 * on without whatever failed, so a mistaken variable never costs the timings.
 */
void jm_process_note_start(int status);

/* Makes the global profile if there is none. Needs the lock. NULL without memory. */
struct jm_profile *jm_global_profile(void);

/* What the global profile shows to `run`. NULL unless this very process has used that profile. */
struct jm_export *jm_process_export(void);

/* Applies what the environment asks of every profile. */
int jm_process_configure(struct jm_profile *profile);

/* Collects a profile for a reader, with the program's name. */
int jm_process_collect(struct jm_profile *profile, bool last, struct jm_result *result);

#endif
