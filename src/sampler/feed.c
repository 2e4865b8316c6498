#include "sampler/feed.h"

#include "base/number.h"
#include "joulemark.h"

#include <math.h>

/* Boot time and monotonic time are not read at one instant, so allow for a descheduled thread. */
static const double LEAST_SUSPEND = 0.5;

/* Waiting longer than this for a slow sensor is not worth it: its last stretch is extrapolated. */
static const double LONGEST_WAIT = 2.5;

void jm_feed_init(struct jm_feed *feed, struct jm_channel *channel, double now)
{
    feed->channel = channel;
    pthread_mutex_init(&feed->polling, NULL);
    pthread_mutex_init(&feed->lock, NULL);
    jm_pace_init(&feed->pace, &channel->model, now);
    jm_pace_share(&feed->pace, channel->readers);
    feed->suspended_seconds = NAN;
    for (int readout = 0; readout < JM_MAX_READOUTS; readout++)
        feed->read_at[readout] = NAN;
    bool audited = channel->model.readouts[0].counter && channel->model.readout_count > 1;
    feed->audit.verdict = audited ? JM_COUNTER_UNTRIED : JM_COUNTER_SOUND;
    feed->state = (struct jm_feed_state){.period = channel->model.readouts[0].period,
                                         .polled_at = -INFINITY,
                                         .tried_at = -INFINITY,
                                         .call_began = INFINITY,
                                         .verdict = feed->audit.verdict};
}

void jm_feed_destroy(struct jm_feed *feed)
{
    pthread_mutex_destroy(&feed->polling);
    pthread_mutex_destroy(&feed->lock);
}

/* The records of one round, and the state that they lead to. */
struct round {
    struct jm_record records[JM_MAX_READOUTS + 1];
    size_t count;
    double values[JM_MAX_READOUTS];
    struct jm_feed_state state;
};

static void record(struct jm_feed *feed, struct round *round, int readout, struct jm_poll poll)
{
    poll.resumed |= feed->interrupted[readout];
    feed->interrupted[readout] = false;
    feed->read_at[readout] = poll.before;
    jm_pace_observe(&feed->pace, readout, &poll);
    round->records[round->count++] = (struct jm_record){poll, readout};
    round->values[readout] = poll.value;
    if (readout != round->state.primary)
        return;
    round->state.polled_at = poll.before;
    round->state.joules = poll.value;
    round->state.breaks += poll.resumed;
    round->state.failure[0] = '\0';
}

static double counter_joules(const struct jm_feed *feed)
{
    double joules = 0;
    for (size_t i = 0; i < feed->channel->input_counts[0]; i++)
        joules += (double)feed->unwraps[i].total / feed->channel->inputs[0][i].counts_per_unit;
    return joules;
}

static void take_counter(struct jm_feed *feed, struct round *round, const uint64_t *counts,
                         struct jm_poll poll)
{
    struct jm_poll restart = {feed->doubted_at, feed->doubted_at, counter_joules(feed), true};
    bool doubted = false, restarted = false;
    for (size_t i = 0; i < feed->channel->input_counts[0]; i++) {
        feed->unwraps[i].started &= !feed->interrupted[0];
        enum jm_step step =
            jm_unwrap_step(&feed->unwraps[i], &feed->channel->inputs[0][i], counts[i], poll.before);
        doubted |= step == JM_STEP_DOUBTED;
        restarted |= step == JM_STEP_RESTARTED;
        round->state.possible_wraps += step == JM_STEP_MAY_HAVE_WRAPPED;
    }
    if (doubted) {
        feed->doubted_at = poll.before;
        if (round->state.primary == 0)
            jm_format_into(round->state.failure, sizeof round->state.failure,
                           "its counter jumped by more than any device can draw");
        return;
    }
    /* The doubted reading was the first of a new count. */
    if (restarted)
        record(feed, round, 0, restart);
    feed->audit.started &= !restarted && !feed->interrupted[0];
    poll.value = counter_joules(feed);
    record(feed, round, 0, poll);
}

static void poll_readout(struct jm_feed *feed, struct round *round, int readout,
                         const struct jm_time_source *clock)
{
    struct jm_channel *channel = feed->channel;
    const struct jm_filter *filter = &channel->model.readouts[readout];
    uint64_t counts[JM_MAX_INPUTS] = {0};
    struct jm_poll poll = {.before = clock->now()};
    int status = 0;
    for (size_t i = 0; i < channel->input_counts[readout] && status == 0; i++) {
        status = channel->source->read(&channel->inputs[readout][i], &counts[i]);
        poll.value += (double)counts[i] / channel->inputs[readout][i].counts_per_unit;
    }
    poll.after = clock->now();
    if (status != 0) {
        round->state.gone |= status == -ENODEV;
        if (readout == round->state.primary || status == -ENODEV)
            jm_format_into(round->state.failure, sizeof round->state.failure, "%s",
                           jm_last_error());
    } else if (filter->counter) {
        take_counter(feed, round, counts, poll);
    } else {
        /* Unlike a counter, power says nothing of a time in which it was not read. */
        poll.resumed = poll.before - feed->read_at[readout] > jm_max(1.5, 3 * filter->period);
        record(feed, round, readout, poll);
    }
}

static void audit_counter(struct jm_feed *feed, struct round *round, double now)
{
    const struct jm_channel *channel = feed->channel;
    if (!channel->model.readouts[0].counter || channel->model.readout_count < 2)
        return;
    bool resting = feed->audit.verdict == JM_COUNTER_RESTING;
    int reference = resting && channel->harmless_readout > 0 ? channel->harmless_readout : 1;
    struct jm_filter filter = channel->model.readouts[reference];
    if (!isnan(round->values[reference]))
        jm_audit_observe(&feed->audit, &filter, now, round->values[0], round->values[reference]);
    /* A counter that fails while power can be read is as good as stuck. */
    if (!resting && now - feed->read_at[reference] < 0.1 &&
        now - fmax(feed->read_at[0], feed->pace.started) > 1.2 && isnan(round->values[0]) &&
        !jm_audit_condemns(&feed->audit))
        feed->audit.verdict = JM_COUNTER_STUCK;
    round->state.verdict = feed->audit.verdict;
    round->state.kept = feed->audit.kept;
    if (jm_audit_condemns(&feed->audit) && round->state.primary == 0) {
        bool harmed = feed->audit.verdict == JM_COUNTER_LOSSY && channel->harmless_readout > 0;
        round->state.primary = feed->pace.first_readout = harmed ? channel->harmless_readout : 1;
        round->state.breaks = 0;
        round->state.failure[0] = '\0';
    }
}

static void interrupt_readouts(struct jm_feed *feed)
{
    for (int readout = 0; readout < JM_MAX_READOUTS; readout++)
        feed->interrupted[readout] = !isnan(feed->read_at[readout]);
}

double jm_feed_poll(struct jm_feed *feed, const struct jm_time_source *clock, double round_time)
{
    const struct jm_channel *channel = feed->channel;
    pthread_mutex_lock(&feed->polling);
    struct round round = {.values = {NAN, NAN, NAN}, .state = feed->state};
    double suspended = clock->suspended_seconds();
    if (suspended - feed->suspended_seconds > LEAST_SUSPEND)
        interrupt_readouts(feed);
    feed->suspended_seconds = suspended;

    int first = round.state.primary;
    if (first == 0 && !jm_audit_allows_reading(&feed->audit, round_time))
        first = channel->harmless_readout > 0 ? channel->harmless_readout : 1;
    round.state.tried_at = clock->now();
    pthread_mutex_lock(&feed->lock);
    feed->state.call_began = round.state.tried_at;
    pthread_mutex_unlock(&feed->lock);
    for (int readout = first; readout < channel->model.readout_count && !round.state.gone;
         readout++)
        poll_readout(feed, &round, readout, clock);
    audit_counter(feed, &round, round.state.tried_at);
    round.state.period = jm_pace_period(&feed->pace, round.state.primary);
    if (round.state.failure[0] && !feed->state.failure[0])
        jm_log("%s: %s", channel->name, round.state.failure);

    pthread_mutex_lock(&feed->lock);
    for (size_t i = 0; i < round.count; i++)
        feed->history[feed->recorded++ % JM_FEED_HISTORY] = round.records[i];
    feed->state = round.state;
    pthread_mutex_unlock(&feed->lock);
    double next = round.state.gone
                      ? INFINITY
                      : jm_pace_next(&feed->pace, round_time, round_time < feed->detailed_until);
    pthread_mutex_unlock(&feed->polling);
    return next;
}

void jm_feed_interrupt(struct jm_feed *feed)
{
    pthread_mutex_lock(&feed->polling);
    interrupt_readouts(feed);
    pthread_mutex_unlock(&feed->polling);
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
    return feed->recorded > JM_FEED_HISTORY ? feed->recorded - JM_FEED_HISTORY : 0;
}

uint64_t jm_feed_seek(struct jm_feed *feed, double time)
{
    pthread_mutex_lock(&feed->lock);
    uint64_t cursor = feed->recorded;
    while (cursor > oldest_kept(feed)) {
        const struct jm_record *record = &feed->history[--cursor % JM_FEED_HISTORY];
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
        records[count] = feed->history[*cursor % JM_FEED_HISTORY];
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
    return end + jm_min(jm_filter_settling(&filter), LONGEST_WAIT);
}
