/* A thread that does something at intervals. */
#ifndef JM_BASE_TICKER_H
#define JM_BASE_TICKER_H

#include <pthread.h>
#include <stdbool.h>

/* All zero is one that is stopped. */
struct jm_ticker {
    double seconds; /* from the end of one tick to the next */
    void (*tick)(void *arg);
    void *arg;
    bool started, stopping;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wake;
};

int jm_ticker_start(struct jm_ticker *ticker, double seconds, void (*tick)(void *arg), void *arg);
/* Waits for a tick that is under way. */
void jm_ticker_stop(struct jm_ticker *ticker);

#endif
