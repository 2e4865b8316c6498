/* The state that runtime.c and outputs.c share. */
#ifndef JM_API_PROCESS_H
#define JM_API_PROCESS_H

#include "api/environment.h"
#include "api/runtime.h"
#include "base/ticker.h"
#include "report/series.h"

extern struct jm_process {
    pthread_mutex_t lock; /* for starting and stopping */
    atomic_bool started;
    bool finalised, exited;
    bool is_worker; /* it has the environment of a process that reports */
    int status;     /* of the start */
    char *failure;
    struct jm_environment environment;
    struct jm_session session;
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

int jm_outputs_check(const char *pattern);

/* These need the lock. */
struct jm_profile *jm_global_profile(void);
int jm_outputs_start_interim(void);
int jm_outputs_write_final(bool exiting);

#endif
