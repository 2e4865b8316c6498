#include "base/guard.h"

#include "base/float_state.h"

#include <errno.h>
#include <pthread.h>

/*
 * The host's state is kept here and not in the guard's frame, so that nothing dangles if a callback
 * throws or jumps out. Initial-exec, because any other model may allocate at a thread's first use.
 */
static _Thread_local struct {
    struct jm_float_state floats;
    int cancellation, error;
    volatile bool is_inside;
} host __attribute__((tls_model("initial-exec")));

bool jm_is_inside_library(void)
{
    return host.is_inside;
}

/*
 * The flag is set before `host` is written and cleared after it is read, so a signal handler's own
 * guard never overwrites it. Cancellation is held off for all the time that the flag is set, so a
 * cancelled thread's cleanup handlers find it clear.
 */
bool jm_guard_enter(void)
{
    int cancellation;
    if (host.is_inside)
        return false;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    host.is_inside = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    host.cancellation = cancellation;
    host.error = errno;
    jm_float_state_hold(&host.floats);
    return true;
}

bool jm_guard_suspend(void)
{
    if (!host.is_inside)
        return false;
    int cancellation = host.cancellation;
    jm_float_state_restore(&host.floats);
    errno = host.error;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    host.is_inside = false;
    pthread_setcancelstate(cancellation, &cancellation);
    return true;
}

void jm_guard_leave(const bool *has_entered)
{
    if (*has_entered)
        jm_guard_suspend();
}

void jm_guard_resume(const bool *has_suspended)
{
    if (*has_suspended)
        jm_guard_enter();
}

void jm_guard_lend_floats(void)
{
    if (host.is_inside)
        jm_float_state_restore(&host.floats);
}

void jm_guard_reclaim_floats(void)
{
    if (host.is_inside)
        jm_float_state_hold(&host.floats);
}
