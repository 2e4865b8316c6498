/*
 * Reports CUDA's kernels, copies and graph nodes to joulemark. The driver loads this through
 * CUDA_INJECTION64_PATH, or the library does for jm_trace_kernels().
 *
 * The program's threads only note their launches. All else is done by a thread of our own, which
 * the program waits for only at a report or its exit, and then for a limited time.
 */
#include "base/guard.h"
#include "base/thread.h"
#include "buffers.h"
#include "common/adapter.h"
#include "launches.h"
#include "relay.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#define HOOK "cupti"

/* In nanoseconds. A process that ends without exit() loses what has finished since the last round.
 */
static const uint64_t ROUND_INTERVAL = 50000000, LONGEST_FLUSH = 5000000000;

static struct {
    const struct jm_kernel_sink *sink;
    struct jm_subscription subscription;
    uint64_t began;
    atomic_bool is_running;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    uint64_t asked, answered; /* flushes */
    bool must_end;
} tracer = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Returns false at the deadline. */
static bool wait_until(uint64_t deadline)
{
    struct timespec due = {(time_t)(deadline / 1000000000), (long)(deadline % 1000000000)};
    return pthread_cond_timedwait(&tracer.changed, &tracer.lock, &due) == 0;
}

/* A forced flush is the one that may hang, so an ordinary round comes before it. */
static void *work(void *unused)
{
    bool goes_on = jm_relay_open(tracer.sink, tracer.subscription, tracer.began);
    if (!goes_on) {
        jm_subscription_close();
        jm_adapter_tell(HOOK, JM_HOOK_FAILED, "memory ran out");
    }
    pthread_mutex_lock(&tracer.lock);
    while (goes_on) {
        uint64_t due = jm_cupti_now() + ROUND_INTERVAL;
        while (tracer.asked == tracer.answered && wait_until(due))
            continue;
        uint64_t asked = tracer.asked;
        bool is_last = tracer.must_end;
        pthread_mutex_unlock(&tracer.lock);
        goes_on = jm_relay_round(false) && (!is_last || jm_relay_round(true));
        pthread_mutex_lock(&tracer.lock);
        tracer.answered = asked;
        pthread_cond_broadcast(&tracer.changed);
    }
    tracer.is_running = false;
    pthread_cond_broadcast(&tracer.changed);
    pthread_mutex_unlock(&tracer.lock);
    return unused;
}

static void flush(bool is_last)
{
    JM_GUARD;
    if (!tracer.is_running)
        return;
    uint64_t deadline = jm_cupti_now() + LONGEST_FLUSH;
    pthread_mutex_lock(&tracer.lock);
    if (!tracer.must_end) {
        uint64_t mine = ++tracer.asked;
        tracer.must_end = is_last;
        pthread_cond_broadcast(&tracer.changed);
        while (tracer.is_running && tracer.answered < mine && wait_until(deadline))
            continue;
    }
    pthread_mutex_unlock(&tracer.lock);
}

static void flush_at_exit(void)
{
    flush(true);
}

/* A forked child has no such thread, and must not touch its parent's CUPTI. */
static void stop_in_child(void)
{
    tracer.is_running = false;
    jm_subscription_ignore();
}

/* Exit handlers run in reverse, so ours is registered after CUPTI has registered its own. */
static int start(const struct jm_kernel_sink *sink, bool is_injected)
{
    pthread_t thread;
    int status = jm_cupti_load(is_injected);
    tracer.sink = sink;
    tracer.began = jm_cupti_now();
    if (status != 0 || (status = jm_launches_open(tracer.began)) != 0 ||
        (status = jm_subscription_open(&tracer.subscription, sink->origin)) != 0)
        return status;
    jm_condition_init(&tracer.changed);
    tracer.is_running = true;
    if ((status = jm_thread_start(&thread, JM_THREAD_NAME, work, NULL)) != 0) {
        tracer.is_running = false;
        jm_subscription_close();
        return status;
    }
    pthread_detach(thread);
    pthread_atfork(NULL, NULL, stop_in_child);
    atexit(flush_at_exit);
    sink->announce(flush);
    return 0;
}

/* It holds no lock, since starting CUPTI may start the driver, which then calls here again. */
static int start_once(const struct jm_kernel_sink *sink, bool is_injected, char *reason,
                      size_t size)
{
    static atomic_flag has_begun = ATOMIC_FLAG_INIT;
    static atomic_int outcome;
    static char failure[512];
    if (!atomic_flag_test_and_set(&has_begun)) {
        int status = start(sink, is_injected);
        jm_format_into(failure, sizeof failure, "%s", jm_error_message());
        outcome = status;
        jm_adapter_tell(HOOK,
                        status == 0        ? JM_HOOK_FIRED
                        : status == -EBUSY ? JM_HOOK_STOOD_DOWN
                                           : JM_HOOK_FAILED,
                        status == 0 ? NULL : failure);
    }
    int status = outcome;
    if (status != 0 && size > 0)
        jm_format_into(reason, size, "%s", failure);
    return status;
}

JM_ADAPTER_API jm_kernel_tracer_start_fn jm_cupti_start;
JM_ADAPTER_API int InitializeInjection(void);

int jm_cupti_start(const struct jm_kernel_sink *sink, char *reason, size_t size)
{
    JM_GUARD;
    return start_once(sink, false, reason, size);
}

/* The driver is told of no failure, since the program is to go on without us. */
int InitializeInjection(void)
{
    JM_GUARD;
    const struct jm_host *host = jm_adapter_host(HOOK);
    if (host)
        start_once(host->kernel_sink(), true, NULL, 0);
    return 1;
}
