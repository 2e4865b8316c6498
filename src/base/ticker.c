#include "base/ticker.h"

#include "base/thread.h"

#include <time.h>

static void *run(void *arg)
{
    struct jm_ticker *ticker = arg;
    for (;;) {
        struct timespec due;
        clock_gettime(CLOCK_MONOTONIC, &due);
        long long nanoseconds = due.tv_nsec + (long long)(1e9 * ticker->seconds);
        due = (struct timespec){due.tv_sec + (time_t)(nanoseconds / 1000000000),
                                (long)(nanoseconds % 1000000000)};

        pthread_mutex_lock(&ticker->lock);
        while (!ticker->stopping && pthread_cond_timedwait(&ticker->wake, &ticker->lock, &due) == 0)
            continue;
        bool stopping = ticker->stopping;
        pthread_mutex_unlock(&ticker->lock);
        if (stopping)
            return NULL;
        if (!jm_threads_are_halted())
            ticker->tick(ticker->arg);
    }
}

int jm_ticker_start(struct jm_ticker *ticker, double seconds, void (*tick)(void *arg), void *arg)
{
    *ticker = (struct jm_ticker){.seconds = seconds, .tick = tick, .arg = arg};
    pthread_mutex_init(&ticker->lock, NULL);
    jm_condition_init(&ticker->wake);
    int status = jm_thread_start(&ticker->thread, JM_TICKER_NAME, run, ticker);
    ticker->started = status == 0;
    return status;
}

void jm_ticker_stop(struct jm_ticker *ticker)
{
    if (!ticker->started)
        return;
    pthread_mutex_lock(&ticker->lock);
    ticker->stopping = true;
    pthread_cond_signal(&ticker->wake);
    pthread_mutex_unlock(&ticker->lock);
    pthread_join(ticker->thread, NULL);
    pthread_cond_destroy(&ticker->wake);
    pthread_mutex_destroy(&ticker->lock);
    ticker->started = false;
}
