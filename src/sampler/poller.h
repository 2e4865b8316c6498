/*
 * Polls one channel's sensor and publishes to its feed. It unwraps and audits the counter, and
 * chooses the time of the next poll. It has no thread and no clock of its own; any thread may call.
 */
#ifndef JM_SAMPLER_POLLER_H
#define JM_SAMPLER_POLLER_H

#include "clock/clock.h"
#include "sampler/feed.h"

struct jm_poller;

/* The channel and the feed must outlive it. NULL without memory. */
struct jm_poller *jm_poller_new(struct jm_channel *channel, struct jm_feed *feed, double now);
void jm_poller_free(struct jm_poller *poller);

/* Reads the sensor. Returns when to do so next, counting from `round_time`; infinite if never. */
double jm_poller_poll(struct jm_poller *poller, const struct jm_time_source *clock,
                      double round_time);

/* Marks the time from the last poll to the next as a gap. */
void jm_poller_interrupt(struct jm_poller *poller);

#endif
