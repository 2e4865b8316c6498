#include "session/thread.h"

#include "base/guard.h"

#include <pthread.h>
#include <stdlib.h>

_Thread_local struct jm_lane *jm_global_lane;

struct jm_pool jm_process_pool;

static pthread_once_t setup_once = PTHREAD_ONCE_INIT;
static pthread_mutex_t process_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t thread_key;
static bool have_key;
static atomic_uint generation;

static void note_exit(void *arg)
{
    JM_GUARD;
    struct jm_thread *thread = arg;
    jm_global_lane = NULL;
    uint64_t now = thread->clock->ticks();
    jm_stream_name(&thread->named, NULL);
    /* The mirror first: it may go to another thread once this one is known to have exited. */
    if (thread->mirror)
        thread->mirror->exited_at = now;
    thread->state.exited_at = now;
    jm_thread_release(thread);
}

static void take_lock(void)
{
    pthread_mutex_lock(&process_lock);
}

void jm_process_unlock(void)
{
    pthread_mutex_unlock(&process_lock);
}

static void start_child(void)
{
    struct jm_thread *thread = have_key ? pthread_getspecific(thread_key) : NULL;
    if (thread)
        thread->mirror = NULL;
    generation++;
    jm_global_lane = NULL;
    jm_process_unlock();
}

static void set_up(void)
{
    have_key = pthread_key_create(&thread_key, note_exit) == 0;
    pthread_atfork(take_lock, jm_process_unlock, start_child);
}

void jm_process_lock(void)
{
    pthread_once(&setup_once, set_up);
    take_lock();
}

unsigned jm_fork_generation(void)
{
    pthread_once(&setup_once, set_up);
    return generation;
}

struct jm_thread *jm_thread_known_self(void)
{
    pthread_once(&setup_once, set_up);
    return have_key ? pthread_getspecific(thread_key) : NULL;
}

struct jm_thread *jm_thread_self(void)
{
    struct jm_thread *thread = jm_thread_known_self();
    if (thread)
        return thread;
    take_lock();
    thread = have_key ? jm_pool_take(&jm_process_pool, sizeof *thread) : NULL;
    if (thread && pthread_setspecific(thread_key, thread) != 0) {
        jm_pool_give_back(&jm_process_pool, thread, sizeof *thread);
        thread = NULL;
    }
    jm_process_unlock();
    if (!thread) {
        jm_error_set_constant("out of memory");
        return NULL;
    }
    thread->references = 1;
    thread->state.channels = JM_ALL_CHANNELS;
    thread->clock = &jm_real_time;
    return thread;
}

void jm_thread_set_channels(struct jm_thread *thread, jm_channel_set channels)
{
    thread->state.channels = channels;
    if (thread->mirror)
        thread->mirror->channels = channels;
}

void jm_thread_retain(struct jm_thread *thread)
{
    thread->references++;
}

void jm_thread_release(struct jm_thread *thread)
{
    if (--thread->references > 0)
        return;
    take_lock();
    jm_pool_give_back(&jm_process_pool, thread, sizeof *thread);
    jm_process_unlock();
}
