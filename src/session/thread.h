/* What profiles know of a thread, which outlives the thread, and of forks. */
#ifndef JM_SESSION_THREAD_H
#define JM_SESSION_THREAD_H

#include "base/pool.h"
#include "clock/clock.h"
#include "sources/cuda_streams.h"
#include "sources/machine.h"

#include <stdatomic.h>

struct jm_lane;

enum { JM_CACHED_LANES = 8 };

/* What the readers of a thread's lanes need to know of it. */
struct jm_thread_state {
    _Atomic uint64_t exited_at; /* in ticks; 0 while it runs */
    _Atomic jm_channel_set channels;
};

struct jm_thread {
    atomic_uint references;
    struct jm_thread_state state;
    struct jm_thread_state *mirror; /* a copy that another process reads, or NULL */
    struct jm_named_stream named;
    const struct jm_time_source *clock;
    struct jm_cached_lane {
        uint64_t profile;
        struct jm_lane *lane;
    } cache[JM_CACHED_LANES];
};

/*
 * This thread's lane in the global profile, or NULL. Cleared when it exits, and in a forked child.
 */
extern _Thread_local struct jm_lane *jm_global_lane __attribute__((tls_model("initial-exec")));

/* Borrowed until the thread exits. NULL without memory. */
struct jm_thread *jm_thread_self(void);
/* NULL if that has not been called on this thread. */
struct jm_thread *jm_thread_known_self(void);

void jm_thread_set_channels(struct jm_thread *thread, jm_channel_set channels);

void jm_thread_retain(struct jm_thread *thread);
void jm_thread_release(struct jm_thread *thread);

/* Changes in a forked child, where other threads' work and locks must not be touched. */
unsigned jm_fork_generation(void);

/* One lock for brief, process-wide changes. It is never held by another thread after a fork. */
void jm_process_lock(void);
void jm_process_unlock(void);

/* For what lasts as long as the process. It needs that lock. */
extern struct jm_pool jm_process_pool;

#endif
