#ifndef JM_BASE_THREAD_H
#define JM_BASE_THREAD_H

#include <pthread.h>

/* Starts a thread that blocks every signal and is not bound to the caller's cores. */
int jm_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *arg);

/* For waits that end at a time of the monotonic clock. */
void jm_condition_init(pthread_cond_t *condition);

#endif
