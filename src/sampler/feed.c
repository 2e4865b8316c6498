#include "sampler/feed.h"

#include "base/number.h"
#include "base/shared_memory.h"
#include "sampler/pace.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

struct jm_feed {
    const struct jm_channel *channel;
    struct jm_feed_store *store;
    struct jm_feed_store own[]; /* one, unless the store is shared */
};

static struct jm_feed_state first_state(const struct jm_channel *channel)
{
    bool audited = jm_audit_applies(&channel->model);
    return (struct jm_feed_state){.period = channel->model.readouts[0].period,
                                  .polled_at = -INFINITY,
                                  .tried_at = -INFINITY,
                                  .call_began = INFINITY,
                                  .audit.verdict = audited ? JM_COUNTER_UNTRIED : JM_COUNTER_SOUND};
}

void jm_feed_store_init(struct jm_feed_store *store, const struct jm_channel *channel)
{
    jm_shared_lock_init(&store->lock);
    store->state = first_state(channel);
}

struct jm_feed *jm_feed_new(const struct jm_channel *channel, struct jm_feed_store *shared)
{
    struct jm_feed *feed = calloc(1, sizeof *feed + (shared ? 0 : sizeof *feed->own));
    if (!feed)
        return NULL;
    feed->channel = channel;
    feed->store = shared ? shared : feed->own;
    if (!shared) {
        pthread_mutex_init(&feed->own->lock, NULL);
        feed->own->state = first_state(channel);
    }
    return feed;
}

void jm_feed_free(struct jm_feed *feed)
{
    if (feed && feed->store == feed->own)
        pthread_mutex_destroy(&feed->own->lock);
    free(feed);
}

void jm_feed_begin_call(struct jm_feed *feed, double now)
{
    jm_shared_lock(&feed->store->lock);
    feed->store->state.call_began = now;
    pthread_mutex_unlock(&feed->store->lock);
}

void jm_feed_publish(struct jm_feed *feed, const struct jm_record *records, size_t count,
                     const struct jm_feed_state *state)
{
    jm_shared_lock(&feed->store->lock);
    for (size_t i = 0; i < count; i++) {
        feed->store->history[feed->store->recorded % JM_FEED_HISTORY] = records[i];
        /* A record counts only once it is whole, since this process may die at any moment. */
        atomic_signal_fence(memory_order_release);
        feed->store->recorded++;
    }
    feed->store->state = *state;
    feed->store->state.call_began = INFINITY;
    pthread_mutex_unlock(&feed->store->lock);
}

bool jm_feed_wants_detail(const struct jm_feed *feed, double now)
{
    return now < feed->store->detailed_until;
}

void jm_feed_request_detail(struct jm_feed *feed, double until)
{
    if (until > feed->store->detailed_until)
        feed->store->detailed_until = until;
}

const struct jm_channel *jm_feed_channel(const struct jm_feed *feed)
{
    return feed->channel;
}

struct jm_feed_state jm_feed_state(struct jm_feed *feed)
{
    jm_shared_lock(&feed->store->lock);
    struct jm_feed_state state = feed->store->state;
    pthread_mutex_unlock(&feed->store->lock);
    return state;
}

static uint64_t oldest_kept(const struct jm_feed *feed)
{
    return feed->store->recorded > JM_FEED_HISTORY ? feed->store->recorded - JM_FEED_HISTORY : 0;
}

uint64_t jm_feed_seek(struct jm_feed *feed, double time)
{
    jm_shared_lock(&feed->store->lock);
    uint64_t cursor = feed->store->recorded;
    while (cursor > oldest_kept(feed)) {
        const struct jm_record *record = &feed->store->history[--cursor % JM_FEED_HISTORY];
        if (record->poll.after < time && record->readout <= feed->store->state.primary)
            break;
    }
    pthread_mutex_unlock(&feed->store->lock);
    return cursor;
}

size_t jm_feed_take(struct jm_feed *feed, uint64_t *cursor, double until, struct jm_record *records,
                    size_t room)
{
    size_t count = 0;
    jm_shared_lock(&feed->store->lock);
    bool overrun = *cursor < oldest_kept(feed);
    /* The cursor moves only with a poll that is taken, so that the next call still sees the loss.
     */
    for (uint64_t next = overrun ? oldest_kept(feed) : *cursor;
         count < room && next < feed->store->recorded; count++, *cursor = ++next) {
        records[count] = feed->store->history[next % JM_FEED_HISTORY];
        if (records[count].poll.after > until)
            break;
        records[count].poll.resumed |=
            overrun && count < (size_t)feed->channel->model.readout_count;
    }
    pthread_mutex_unlock(&feed->store->lock);
    return count;
}

bool jm_feed_is_fast(const struct jm_feed *feed)
{
    const struct jm_channel *channel = feed->channel;
    return !channel->source->blocks && channel->model.readouts[0].counter &&
           channel->model.readouts[0].period < JM_FAST_PERIOD;
}

double jm_feed_settles_at(const struct jm_feed *feed, const struct jm_feed_state *state, double end)
{
    struct jm_filter filter = feed->channel->model.readouts[state->primary];
    filter.period = state->period;
    return end + jm_min(jm_filter_settling(&filter), JM_LONGEST_SETTLING);
}
