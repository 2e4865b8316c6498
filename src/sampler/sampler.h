/* The threads that poll the channels, and the one that calls those who read the polls. */
#ifndef JM_SAMPLER_SAMPLER_H
#define JM_SAMPLER_SAMPLER_H

#include "clock/clock.h"
#include "sampler/feed.h"
#include "sources/machine.h"

struct jm_observer {
    /* Called on a thread that does not poll. Returns when it wants to be called next. */
    double (*update)(void *arg);
    /*
     * Whether there has been no edge since the last update, so that the next can wait. It is called
     * on a thread that polls, and must not block. May be NULL.
     */
    bool (*is_idle)(void *arg);
    void *arg;
    double due;
    struct jm_observer *next;
};

struct jm_sampler;

/*
 * For the machine's readable channels. The machine must outlive the sampler. Samplers on one node
 * that give the same `job`, other than 0, share their polls.
 */
int jm_sampler_new(struct jm_sampler **sampler, struct jm_machine *machine, uint64_t job,
                   const struct jm_time_source *clock);

/* False if a thread is stuck in a sensor's call. Then the machine must be left open too. */
bool jm_sampler_free(struct jm_sampler *sampler);

/* Polls every channel once, and starts the threads if there is any. */
int jm_sampler_start(struct jm_sampler *sampler);
void jm_sampler_stop(struct jm_sampler *sampler);

/* Without threads: does what they would have done by now, and returns when to come back. */
double jm_sampler_step(struct jm_sampler *sampler);

/* NULL for a channel that is not polled. */
struct jm_feed *jm_sampler_feed(const struct jm_sampler *sampler, size_t channel);

/* Reads the fast counters among these on this thread, at once. */
void jm_sampler_poll_fast(struct jm_sampler *sampler, jm_channel_set channels);

/*
 * Waits, with a timeout, until these channels have shown all of the time up to `end`. Without
 * threads the caller does the polling.
 */
void jm_sampler_wait(struct jm_sampler *sampler, jm_channel_set channels, double end);

/* The latest `end` for which jm_sampler_wait() would have no need to wait. It never waits itself.
 */
double jm_sampler_shown_until(struct jm_sampler *sampler, jm_channel_set channels);

/* After jm_sampler_forget() has returned, the observer is not called again. */
void jm_sampler_observe(struct jm_sampler *sampler, struct jm_observer *observer);
void jm_sampler_forget(struct jm_sampler *sampler, struct jm_observer *observer);

#endif
