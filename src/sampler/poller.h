/*
 * Polls one channel's sensor and publishes to its feed. It has the readings judged and the counter
 * audited, and chooses the time of the next poll. It has no thread and no clock of its own; any
 * thread may call.
 */
#ifndef JM_SAMPLER_POLLER_H
#define JM_SAMPLER_POLLER_H

#include "clock/clock.h"
#include "sampler/budget.h"
#include "sampler/feed.h"

struct jm_poller;

/* The channel, the feed and the budget, which may be NULL, must outlive it. NULL without memory. */
struct jm_poller *jm_poller_new(struct jm_channel *channel, struct jm_feed *feed,
                                struct jm_budget *budget, double now);
void jm_poller_free(struct jm_poller *poller);

/* Reads the sensor. Returns when to do so next, counting from `round_time`; infinite if never. */
double jm_poller_poll(struct jm_poller *poller, const struct jm_time_source *clock,
                      double round_time);

/* Has the first poll from `time` on read the primary readout, whatever the budget says. */
void jm_poller_insist(struct jm_poller *poller, double time);

/* Marks the time from the last poll to the next as a gap. */
void jm_poller_interrupt(struct jm_poller *poller);

#endif
