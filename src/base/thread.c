#include "base/thread.h"

#include "base/error.h"
#include "base/guard.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static atomic_bool are_halted;

struct start {
    void *(*run)(void *);
    void *arg;
};

static void *run_guarded(void *arg)
{
    JM_GUARD;
    struct start start = *(struct start *)arg;
    free(arg);
    return start.run(start.arg);
}

int jm_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *arg)
{
    JM_GUARD; /* a thread inherits its creator's floating-point state */
    struct start *start = malloc(sizeof *start);
    if (!start)
        return jm_out_of_memory();
    *start = (struct start){run, arg};
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    errno = pthread_create(thread, NULL, run_guarded, start);
    int status = errno ? jm_fail_errno("cannot start a thread") : 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (status != 0) {
        free(start);
        return status;
    }

    /* The kernel narrows this to the cgroup's cores. Neither call is worth failing for. */
    cpu_set_t every_core[8];
    memset(every_core, 0xFF, sizeof every_core);
    pthread_setaffinity_np(*thread, sizeof every_core, every_core);
    pthread_setname_np(*thread, name);
    return 0;
}

void jm_threads_halt(void)
{
    are_halted = true;
}

bool jm_threads_are_halted(void)
{
    return are_halted;
}

void jm_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}
