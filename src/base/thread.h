#ifndef JM_BASE_THREAD_H
#define JM_BASE_THREAD_H

#include <pthread.h>

/* Starts a thread that blocks every signal and is not bound to the caller's cores. */
int jm_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *arg);

#endif
