#ifndef JM_BASE_THREAD_H
#define JM_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* By these names last_thread.c tells our threads from the host's. */
#define JM_THREAD_NAME "joulemark"
#define JM_TICKER_NAME "joulemark-every"

/*
 * Starts a thread that blocks every signal, is not bound to the caller's cores, and runs behind a
 * guard of its own.
 */
int jm_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *arg);

/*
 * For an exit that can take no lock: asks our threads to begin no more work. They sleep rather than
 * end, because nobody will join them.
 */
void jm_threads_halt(void);
bool jm_threads_are_halted(void);

/* For waits that end at a time of the monotonic clock. */
void jm_condition_init(pthread_cond_t *condition);

#endif
