#include "sampler/poller.h"

#include "base/number.h"
#include "joulemark.h"
#include "sampler/pace.h"
#include "sampler/unwrap.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

/* Boot time and monotonic time are not read at one instant, so allow for a descheduled thread. */
static const double LEAST_SUSPEND = 0.5;

struct jm_poller {
    struct jm_channel *channel;
    struct jm_feed *feed;

    pthread_mutex_t lock; /* guards the rest; held across calls to the sensor */
    struct jm_unwrap unwraps[JM_MAX_INPUTS];
    struct jm_pace pace;
    struct jm_audit audit;
    double read_at[JM_MAX_READOUTS];   /* the start of the last good poll, or NaN */
    double implausible_at;             /* when the counter last gave a reading that was ignored */
    double suspended_seconds;          /* the machine's total, at the last poll */
    bool interrupted[JM_MAX_READOUTS]; /* the next poll follows a gap */
};

struct jm_poller *jm_poller_new(struct jm_channel *channel, struct jm_feed *feed, double now)
{
    struct jm_poller *poller = calloc(1, sizeof *poller);
    if (!poller)
        return NULL;
    poller->channel = channel;
    poller->feed = feed;
    pthread_mutex_init(&poller->lock, NULL);
    jm_pace_init(&poller->pace, &channel->model, now);
    jm_pace_share(&poller->pace, channel->readers);
    poller->suspended_seconds = NAN;
    for (int readout = 0; readout < JM_MAX_READOUTS; readout++)
        poller->read_at[readout] = NAN;
    poller->audit.verdict = jm_feed_state(feed).verdict;
    return poller;
}

void jm_poller_free(struct jm_poller *poller)
{
    if (poller)
        pthread_mutex_destroy(&poller->lock);
    free(poller);
}

/* One pass over the channel's readouts: its records, and the state that they lead to. */
struct round {
    struct jm_record records[JM_MAX_READOUTS + 1];
    size_t count;
    double values[JM_MAX_READOUTS];
    struct jm_feed_state state;
};

static void record(struct jm_poller *poller, struct round *round, int readout, struct jm_poll poll)
{
    poll.resumed |= poller->interrupted[readout];
    poller->interrupted[readout] = false;
    poller->read_at[readout] = poll.before;
    jm_pace_observe(&poller->pace, readout, &poll);
    round->records[round->count++] = (struct jm_record){poll, readout};
    round->values[readout] = poll.value;
    if (readout != round->state.primary)
        return;
    round->state.polled_at = poll.before;
    round->state.joules = poll.value;
    round->state.breaks += poll.resumed;
    round->state.failure[0] = '\0';
}

static double counter_joules(const struct jm_poller *poller)
{
    double joules = 0;
    for (size_t i = 0; i < poller->channel->input_counts[0]; i++)
        joules += (double)poller->unwraps[i].total / poller->channel->inputs[0][i].counts_per_unit;
    return joules;
}

static void take_counter(struct jm_poller *poller, struct round *round, const uint64_t *counts,
                         struct jm_poll poll)
{
    struct jm_poll restart = {poller->implausible_at, poller->implausible_at,
                              counter_joules(poller), true};
    bool implausible = false, restarted = false;
    for (size_t i = 0; i < poller->channel->input_counts[0]; i++) {
        poller->unwraps[i].started &= !poller->interrupted[0];
        enum jm_step step = jm_unwrap_step(&poller->unwraps[i], &poller->channel->inputs[0][i],
                                           counts[i], poll.before);
        implausible |= step == JM_STEP_IMPLAUSIBLE;
        restarted |= step == JM_STEP_RESTARTED;
        round->state.possible_wraps += step == JM_STEP_MAY_HAVE_WRAPPED;
    }
    if (implausible) {
        poller->implausible_at = poll.before;
        if (round->state.primary == 0)
            jm_format_into(round->state.failure, sizeof round->state.failure,
                           "its counter jumped by more than any device can draw");
        return;
    }
    /* The implausible reading was the first of a new count. */
    if (restarted)
        record(poller, round, 0, restart);
    poller->audit.started &= !restarted && !poller->interrupted[0];
    poll.value = counter_joules(poller);
    record(poller, round, 0, poll);
}

static void poll_readout(struct jm_poller *poller, struct round *round, int readout,
                         const struct jm_time_source *clock)
{
    struct jm_channel *channel = poller->channel;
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
                           jm_error_message());
    } else if (filter->counter) {
        take_counter(poller, round, counts, poll);
    } else {
        /* Unlike a counter, power says nothing of a time in which it was not read. */
        poll.resumed = poll.before - poller->read_at[readout] > jm_max(1.5, 3 * filter->period);
        record(poller, round, readout, poll);
    }
}

static void audit_counter(struct jm_poller *poller, struct round *round, double now)
{
    const struct jm_channel *channel = poller->channel;
    if (!channel->model.readouts[0].counter || channel->model.readout_count < 2)
        return;
    bool resting = poller->audit.verdict == JM_COUNTER_RESTING;
    int reference = resting && channel->harmless_readout > 0 ? channel->harmless_readout : 1;
    struct jm_filter filter = channel->model.readouts[reference];
    if (!isnan(round->values[reference]))
        jm_audit_observe(&poller->audit, &filter, now, round->values[0], round->values[reference]);
    /* A counter that fails while power can be read is as good as stuck. */
    if (!resting && now - poller->read_at[reference] < 0.1 &&
        now - fmax(poller->read_at[0], poller->pace.started) > 1.2 && isnan(round->values[0]) &&
        !jm_audit_rejects(&poller->audit))
        poller->audit.verdict = JM_COUNTER_STUCK;
    round->state.verdict = poller->audit.verdict;
    round->state.kept = poller->audit.kept;
    if (jm_audit_rejects(&poller->audit) && round->state.primary == 0) {
        bool harmed = poller->audit.verdict == JM_COUNTER_LOSSY && channel->harmless_readout > 0;
        round->state.primary = poller->pace.first_readout = harmed ? channel->harmless_readout : 1;
        round->state.breaks = 0;
        round->state.failure[0] = '\0';
    }
}

static void interrupt_readouts(struct jm_poller *poller)
{
    for (int readout = 0; readout < JM_MAX_READOUTS; readout++)
        poller->interrupted[readout] = !isnan(poller->read_at[readout]);
}

double jm_poller_poll(struct jm_poller *poller, const struct jm_time_source *clock,
                      double round_time)
{
    const struct jm_channel *channel = poller->channel;
    pthread_mutex_lock(&poller->lock);
    struct round round = {.values = {NAN, NAN, NAN}, .state = jm_feed_state(poller->feed)};
    bool was_failing = round.state.failure[0];
    double suspended = clock->suspended_seconds();
    if (suspended - poller->suspended_seconds > LEAST_SUSPEND)
        interrupt_readouts(poller);
    poller->suspended_seconds = suspended;

    int first = round.state.primary;
    if (first == 0 && !jm_audit_allows_reading(&poller->audit, round_time))
        first = channel->harmless_readout > 0 ? channel->harmless_readout : 1;
    round.state.tried_at = clock->now();
    jm_feed_begin_call(poller->feed, round.state.tried_at);
    for (int readout = first; readout < channel->model.readout_count && !round.state.gone;
         readout++)
        poll_readout(poller, &round, readout, clock);
    audit_counter(poller, &round, round.state.tried_at);
    round.state.period = jm_pace_period(&poller->pace, round.state.primary);
    if (round.state.failure[0] && !was_failing)
        jm_log("%s: %s", channel->name, round.state.failure);

    jm_feed_publish(poller->feed, round.records, round.count, &round.state);
    double next = round.state.gone ? INFINITY
                                   : jm_pace_next(&poller->pace, round_time,
                                                  jm_feed_wants_detail(poller->feed, round_time));
    pthread_mutex_unlock(&poller->lock);
    return next;
}

void jm_poller_interrupt(struct jm_poller *poller)
{
    pthread_mutex_lock(&poller->lock);
    interrupt_readouts(poller);
    pthread_mutex_unlock(&poller->lock);
}
