#include "sampler/feed.h"

#include "base/number.h"
#include "sampler/pace.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum { HISTORY = 4096 };

struct jm_feed {
    const struct jm_channel *channel;
    _Atomic double detailed_until;

    pthread_mutex_t lock; /* guards the rest; never held across a call to the sensor */
    struct jm_feed_state state;
    uint64_t recorded; /* ever; a cursor is a number up to this */
    struct jm_record history[HISTORY];
};

struct jm_feed *jm_feed_new(const struct jm_channel *channel)
{
    struct jm_feed *feed = calloc(1, sizeof *feed);
    if (!feed)
        return NULL;
    feed->channel = channel;
    pthread_mutex_init(&feed->lock, NULL);
    bool audited = channel->model.readouts[0].counter && channel->model.readout_count > 1;
    feed->state =
        (struct jm_feed_state){.period = channel->model.readouts[0].period,
                               .polled_at = -INFINITY,
                               .tried_at = -INFINITY,
                               .call_began = INFINITY,
                               .audit.verdict = audited ? JM_COUNTER_UNTRIED : JM_COUNTER_SOUND};
    return feed;
}

void jm_feed_free(struct jm_feed *feed)
{
    if (feed)
        pthread_mutex_destroy(&feed->lock);
    free(feed);
}

void jm_feed_begin_call(struct jm_feed *feed, double now)
{
    pthread_mutex_lock(&feed->lock);
    feed->state.call_began = now;
    pthread_mutex_unlock(&feed->lock);
}

void jm_feed_publish(struct jm_feed *feed, const struct jm_record *records, size_t count,
                     const struct jm_feed_state *state)
{
    pthread_mutex_lock(&feed->lock);
    for (size_t i = 0; i < count; i++)
        feed->history[feed->recorded++ % HISTORY] = records[i];
    feed->state = *state;
    pthread_mutex_unlock(&feed->lock);
}

bool jm_feed_wants_detail(const struct jm_feed *feed, double now)
{
    return now < feed->detailed_until;
}

void jm_feed_request_detail(struct jm_feed *feed, double until)
{
    if (until > feed->detailed_until)
        feed->detailed_until = until;
}

const struct jm_channel *jm_feed_channel(const struct jm_feed *feed)
{
    return feed->channel;
}

struct jm_feed_state jm_feed_state(struct jm_feed *feed)
{
    pthread_mutex_lock(&feed->lock);
    struct jm_feed_state state = feed->state;
    pthread_mutex_unlock(&feed->lock);
    return state;
}

static uint64_t oldest_kept(const struct jm_feed *feed)
{
    return feed->recorded > HISTORY ? feed->recorded - HISTORY : 0;
}

uint64_t jm_feed_seek(struct jm_feed *feed, double time)
{
    pthread_mutex_lock(&feed->lock);
    uint64_t cursor = feed->recorded;
    while (cursor > oldest_kept(feed)) {
        const struct jm_record *record = &feed->history[--cursor % HISTORY];
        if (record->poll.after < time && record->readout <= feed->state.primary)
            break;
    }
    pthread_mutex_unlock(&feed->lock);
    return cursor;
}

size_t jm_feed_take(struct jm_feed *feed, uint64_t *cursor, double until, struct jm_record *records,
                    size_t room)
{
    size_t count = 0;
    pthread_mutex_lock(&feed->lock);
    bool overrun = *cursor < oldest_kept(feed);
    if (overrun)
        *cursor = oldest_kept(feed);
    for (; count < room && *cursor < feed->recorded; count++, ++*cursor) {
        records[count] = feed->history[*cursor % HISTORY];
        if (records[count].poll.after > until)
            break;
        records[count].poll.resumed |=
            overrun && count < (size_t)feed->channel->model.readout_count;
    }
    pthread_mutex_unlock(&feed->lock);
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
