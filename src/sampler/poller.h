/*
 * Polls one channel's sensor and publishes to its feed. It has the readings judged and the counter
 * audited, and chooses the time of the next poll. It has no thread and no clock of its own; any
 * thread may call.
 */
#ifndef JM_SAMPLER_POLLER_H
#define JM_SAMPLER_POLLER_H

#include "clock/clock.h"
#include "sampler/budget.h"
#include "sampler/duty.h"
#include "sampler/feed.h"

struct jm_poller;

/*
 * Its arguments must outlive it. The budget may be NULL, and the duty is unless the feed is shared.
 * NULL without memory.
 */
struct jm_poller *jm_poller_new(struct jm_channel *channel, struct jm_feed *feed,
                                struct jm_budget *budget, struct jm_duty *duty, double now);
void jm_poller_free(struct jm_poller *poller);

/*
 * Reads the sensor, unless that is another rank's duty. Returns when to come back, counting from
 * `round_time`; infinite if never.
 */
double jm_poller_poll(struct jm_poller *poller, const struct jm_time_source *clock,
                      double round_time, enum jm_poll_reason reason);

/* Leaves the polling of a shared feed to the other ranks. Accepts NULL. */
void jm_poller_resign(struct jm_poller *poller);

/* Has the first poll from `time` on read the primary readout, whatever the budget says. */
void jm_poller_insist(struct jm_poller *poller, double time);

/* Marks the time from the last poll to the next as a gap, unless other ranks poll too. */
void jm_poller_interrupt(struct jm_poller *poller);

#endif
