#include "sampler/poller.h"

#include "base/number.h"
#include "joulemark.h"
#include "sampler/pace.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

/* Boot time and monotonic time are not read at one instant, so allow for a descheduled thread. */
static const double LEAST_SUSPEND = 0.5;

/* A readout that is allowed this soon is read now. */
static const double READY_EARLY = 1e-3;

/* A call that takes longer than this would make the next miss the update that it aims at. */
static const double NOTABLE_CALL_SECONDS = 1e-3;

/* Pinning an update down takes at most this many periods. */
static const double PINNING_PERIODS = 1.5;

/* A grid is searched for on credit only if a call is paid off within this part of a period. */
static const double SEARCHING_PERIODS = 1;

/* And coarsely, unless it is paid off within this part. */
static const double THRIFTY_PERIODS = 0.6;

/* Polls count as thinned until none has been put off for this long. */
static const double WAIT_MEMORY_SECONDS = 3;

/* Readings further apart than this miss most updates of an NVIDIA card. */
static const double RARE_SECONDS = 0.2;

/* A counter that has failed for this long, and this often, is given up. */
static const double FAILING_SECONDS = 1.2;
enum { FAILING_READS = 3 };

struct readout {
    double read_at;       /* the start of the last good poll, or NaN */
    double tried_at;      /* the start of the last poll, or NaN */
    double wait;          /* the longest that the budget has lately asked for between two polls */
    double put_off_until; /* when that wait ended */
    double pinning_since; /* see ready_at(); NaN if it is not */
    double due;           /* it is not read before this */
    bool interrupted;     /* the next poll follows a gap */
};

struct jm_poller {
    struct jm_channel *channel;
    struct jm_feed *feed;
    _Atomic double insisted_at;

    pthread_mutex_t lock; /* guards the rest; held across calls to the sensor */
    struct readout readouts[JM_MAX_READOUTS];
    struct jm_counter_judge judges[JM_MAX_INPUTS];
    struct jm_poll leap;   /* the total when the counter last leapt, from which a restart counts */
    unsigned failed_reads; /* of the counter, in a row */
    struct jm_pace pace;
    struct jm_allowance allowance;
    struct jm_audit audit;
    double suspended_seconds; /* the machine's total, at the last poll */
};

static bool is_audited(const struct jm_channel *channel)
{
    return channel->model.readouts[0].counter && channel->model.readout_count > 1;
}

struct jm_poller *jm_poller_new(struct jm_channel *channel, struct jm_feed *feed,
                                struct jm_budget *budget, double now)
{
    struct jm_poller *poller = calloc(1, sizeof *poller);
    if (!poller)
        return NULL;
    double period = channel->model.readouts[0].period;
    poller->channel = channel;
    poller->feed = feed;
    poller->insisted_at = now;
    pthread_mutex_init(&poller->lock, NULL);
    jm_pace_init(&poller->pace, &channel->model, now);
    jm_pace_share(&poller->pace, channel->readers);
    poller->allowance = jm_budget_join(budget, now);
    poller->audit =
        (struct jm_audit){.counter_period = period, .limit_watts = channel->limit_watts};
    poller->suspended_seconds = NAN;
    for (int readout = 0; readout < JM_MAX_READOUTS; readout++)
        poller->readouts[readout] =
            (struct readout){.read_at = NAN, .tried_at = NAN, .pinning_since = NAN};
    for (size_t i = 0; i < channel->input_counts[0]; i++) {
        const struct jm_input *input = &channel->inputs[0][i];
        poller->judges[i] = (struct jm_counter_judge){.counts_per_joule = input->counts_per_unit,
                                                      .wrap = (double)input->range,
                                                      .step_thousandths = input->step_thousandths,
                                                      .staleness = period};
    }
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
    int first; /* the primary readout, or the one that stands in while the counter rests */
    struct jm_record records[JM_MAX_READOUTS + 1];
    size_t count;
    struct jm_feed_state state;
};

static void record(struct jm_poller *poller, struct round *round, int readout, struct jm_poll poll)
{
    poll.resumed |= poller->readouts[readout].interrupted;
    poller->readouts[readout].interrupted = false;
    poller->readouts[readout].read_at = poll.before;
    jm_pace_observe(&poller->pace, readout, &poll);
    round->records[round->count++] = (struct jm_record){poll, readout};
    if (readout != round->state.primary)
        return;
    round->state.polled_at = poll.before;
    round->state.joules = poll.value;
    round->state.has_drawn |= poll.value > 0;
    round->state.breaks += poll.resumed;
    round->state.failure[0] = '\0';
}

static double counter_joules(const struct jm_poller *poller)
{
    double joules = 0;
    for (size_t i = 0; i < poller->channel->input_counts[0]; i++)
        joules += poller->judges[i].total / poller->judges[i].counts_per_joule;
    return joules;
}

static void take_counter(struct jm_poller *poller, struct round *round, const uint64_t *counts,
                         struct jm_poll poll)
{
    struct jm_feed_state *state = &round->state;
    bool leapt = false, restarted = false;
    state->is_holding = false;
    for (size_t i = 0; i < poller->channel->input_counts[0]; i++) {
        if (poller->readouts[0].interrupted)
            jm_judge_interrupt(&poller->judges[i]);
        enum jm_step step = jm_judge_count(&poller->judges[i], &state->judgements[0],
                                           poller->channel->range, (double)counts[i], poll.before);
        leapt |= step == JM_STEP_LEAPT;
        restarted |= step == JM_STEP_RESTARTED;
        state->is_holding |= step == JM_STEP_LEAPT || step == JM_STEP_HELD;
        state->possible_wraps += step == JM_STEP_MAY_HAVE_WRAPPED;
    }
    poll.value = counter_joules(poller);
    if (leapt)
        poller->leap = (struct jm_poll){poll.before, poll.after, poll.value, true};
    if (restarted)
        record(poller, round, 0, poller->leap);
    if (!state->is_holding)
        record(poller, round, 0, poll);
    else if (state->judgements[0].is_racing)
        jm_judgement_describe(&state->judgements[0], poller->channel->range, true, state->failure,
                              sizeof state->failure);
    else
        jm_format_into(state->failure, sizeof state->failure,
                       "its counter fell, or rose by more than the device can draw");
    state->is_holding &= !state->judgements[0].is_racing;
}

static void take_power(struct jm_poller *poller, struct round *round, int readout,
                       struct jm_poll poll)
{
    const struct jm_channel *channel = poller->channel;
    const struct readout *own = &poller->readouts[readout];
    struct jm_judgement *judgement = &round->state.judgements[readout];
    if (!jm_judge_power(judgement, channel->range, poll.value)) {
        if (readout == round->state.primary)
            jm_judgement_describe(judgement, channel->range, false, round->state.failure,
                                  sizeof round->state.failure);
        return;
    }
    /* Unlike a counter, power says nothing of a time in which it should have been read. */
    double usual = jm_max(channel->model.readouts[readout].period, own->wait);
    poll.resumed = poll.before - own->read_at > jm_max(1.5, 3 * usual);
    record(poller, round, readout, poll);
}

static void poll_readout(struct jm_poller *poller, struct round *round, int readout,
                         const struct jm_time_source *clock)
{
    struct jm_channel *channel = poller->channel;
    struct readout *own = &poller->readouts[readout];
    uint64_t counts[JM_MAX_INPUTS] = {0};
    bool had_turn = jm_allowance_begin_call(&poller->allowance);
    struct jm_poll poll = {.before = clock->now()};
    int status = 0;
    for (size_t i = 0; i < channel->input_counts[readout] && status == 0; i++) {
        status = channel->source->read(&channel->inputs[readout][i], &counts[i]);
        poll.value += (double)counts[i] / channel->inputs[readout][i].counts_per_unit;
    }
    poll.after = clock->now();
    jm_allowance_end_call(&poller->allowance, had_turn, readout, round->first, poll.before,
                          poll.after);
    if (readout == round->first) {
        round->state.tried_at = poll.before;
        bool was_put_off = own->put_off_until > own->tried_at;
        round->state.thinned_seconds += was_put_off ? poll.before - own->tried_at : 0;
        round->state.thinned_reads += was_put_off;
    }
    own->tried_at = poll.before;
    if (status != 0) {
        round->state.gone |= status == -ENODEV;
        if (readout == round->state.primary || status == -ENODEV)
            jm_format_into(round->state.failure, sizeof round->state.failure, "%s",
                           jm_error_message());
    } else if (channel->model.readouts[readout].counter) {
        take_counter(poller, round, counts, poll);
    } else {
        take_power(poller, round, readout, poll);
    }
    if (readout == 0)
        poller->failed_reads = own->read_at == poll.before ? 0 : poller->failed_reads + 1;
}

/*
 * Polls at even intervals of about a period date every update badly, and can suggest a false grid.
 * So where the budget allows that many, a readout is polled on credit until one update is pinned
 * down, and the next updates are left out to pay for it.
 */
static bool is_paid_within(const struct jm_poller *poller, const struct round *round, int readout,
                           double periods)
{
    double period = poller->channel->model.readouts[readout].period;
    return poller->allowance.budget && period >= JM_FAST_PERIOD &&
           jm_allowance_call_price(&poller->allowance, readout, round->first) < periods * period;
}

static void follow_pinning(struct jm_poller *poller, const struct round *round, int readout)
{
    struct readout *own = &poller->readouts[readout];
    double since = fmin(own->pinning_since, own->tried_at);
    bool is_done =
        jm_pace_has_pinned(&poller->pace, readout) ||
        own->tried_at - since > PINNING_PERIODS * poller->channel->model.readouts[readout].period;
    own->pinning_since =
        !is_done && is_paid_within(poller, round, readout, PINNING_PERIODS) ? since : NAN;
    /* Finding the grid takes a run of updates, once. */
    if (readout == round->first && !jm_pace_knows_grid(&poller->pace, readout, own->tried_at) &&
        is_paid_within(poller, round, readout, SEARCHING_PERIODS)) {
        own->pinning_since = own->tried_at;
        jm_allowance_forgive(&poller->allowance, own->tried_at);
    }
}

static double ready_at(const struct jm_poller *poller, const struct round *round, int readout)
{
    return isnan(poller->readouts[readout].pinning_since)
               ? jm_allowance_ready_at(&poller->allowance, readout, round->first)
               : -INFINITY;
}

/* The readouts that may be read now, with the cheap ones first. Returns how many. */
static int choose_readouts(const struct jm_poller *poller, const struct round *round, double now,
                           int *chosen)
{
    double costs[JM_MAX_READOUTS], insisted_at = poller->insisted_at;
    bool is_needed = now >= insisted_at && !(round->state.tried_at >= insisted_at);
    int count = 0;
    for (int readout = round->first; readout < poller->channel->model.readout_count; readout++) {
        if (!(is_needed && readout == round->first) &&
            poller->readouts[readout].due > now + READY_EARLY)
            continue;
        double cost = jm_allowance_call_seconds(&poller->allowance, readout);
        int place = count++;
        for (; place > 0 && costs[place - 1] > 2 * cost + NOTABLE_CALL_SECONDS; place--) {
            chosen[place] = chosen[place - 1];
            costs[place] = costs[place - 1];
        }
        chosen[place] = readout;
        costs[place] = cost;
    }
    return count;
}

static void pass_to_audit(struct jm_poller *poller, const struct round *round, int reference)
{
    const struct jm_filter *filter = &poller->channel->model.readouts[reference];
    bool is_rare =
        jm_max(poller->readouts[0].wait, poller->readouts[reference].wait) > RARE_SECONDS;
    for (size_t i = 0; i < round->count; i++) {
        if (round->records[i].readout == reference)
            jm_audit_take_power(&poller->audit, filter, &round->records[i].poll);
    }
    for (size_t i = 0; i < round->count; i++) {
        const struct jm_record *taken = &round->records[i];
        if (taken->readout == 0 && taken->poll.resumed)
            jm_audit_interrupt(&poller->audit);
        else if (taken->readout == 0)
            jm_audit_take_counter(&poller->audit, filter, &taken->poll, is_rare);
    }
}

static void audit_counter(struct jm_poller *poller, struct round *round)
{
    const struct jm_channel *channel = poller->channel;
    struct jm_feed_state *state = &round->state;
    bool resting = poller->audit.verdict == JM_COUNTER_RESTING;
    int reference = resting && channel->harmless_readout > 0 ? channel->harmless_readout : 1;
    pass_to_audit(poller, round, reference);
    /* A counter that fails while power can be read is as good as stuck. */
    double failing_since = fmax(poller->readouts[0].read_at, poller->pace.started);
    if (state->judgements[0].is_racing)
        poller->audit.verdict = JM_COUNTER_TOO_FAST;
    else if (poller->failed_reads >= FAILING_READS &&
             poller->readouts[reference].read_at > failing_since + FAILING_SECONDS)
        poller->audit.verdict = JM_COUNTER_STUCK;
    state->audit = jm_audit_finding(&poller->audit);
    if (!jm_audit_rejects(&poller->audit))
        return;
    bool harmed = poller->audit.verdict == JM_COUNTER_LOSSY && channel->harmless_readout > 0;
    state->primary = poller->pace.first_readout = harmed ? channel->harmless_readout : 1;
    state->polled_at = fmax(poller->readouts[state->primary].read_at, -INFINITY);
    state->has_drawn = poller->audit.last_watts > 0;
    state->is_holding = false;
    state->breaks = 0;
    state->failure[0] = '\0';
}

static void interrupt_readouts(struct jm_poller *poller)
{
    for (struct readout *own = poller->readouts; own < poller->readouts + JM_MAX_READOUTS; own++)
        own->interrupted = !isnan(own->read_at);
}

/* The first time at which the pace wants a poll and the budget allows any readout. */
static double plan_next(struct jm_poller *poller, struct round *round, double round_time)
{
    poller->pace.is_thrifty =
        poller->allowance.budget && !is_paid_within(poller, round, round->first, THRIFTY_PERIODS);
    double wanted =
        jm_pace_next(&poller->pace, round_time, jm_feed_wants_detail(poller->feed, round_time));
    double next = INFINITY;
    for (int readout = round->first; readout < poller->channel->model.readout_count; readout++) {
        struct readout *own = &poller->readouts[readout];
        double ready = ready_at(poller, round, readout);
        /* A burst on credit would suggest a grid that could not be followed afterwards. */
        if (readout == round->first && poller->allowance.budget &&
            !is_paid_within(poller, round, readout, PINNING_PERIODS))
            ready =
                fmax(ready, own->tried_at +
                                jm_allowance_call_price(&poller->allowance, readout, readout) / 2);
        if (ready > wanted + READY_EARLY) {
            own->wait = jm_max(own->wait, ready - fmax(own->tried_at, poller->pace.started));
            own->put_off_until = ready;
        } else if (round_time > own->put_off_until + WAIT_MEMORY_SECONDS) {
            own->wait = 0;
        }
        bool resumes_pinning = own->put_off_until > own->tried_at &&
                               is_paid_within(poller, round, readout, PINNING_PERIODS);
        own->due = resumes_pinning
                       ? jm_pace_between_updates(&poller->pace, readout, jm_max(ready, round_time))
                       : ready;
        next = jm_min(next, resumes_pinning ? own->due : jm_max(wanted, ready));
    }
    round->state.wait = poller->readouts[round->first].wait;
    round->state.call_seconds = jm_allowance_call_seconds(&poller->allowance, round->first);
    round->state.driver_seconds = jm_budget_spending(poller->allowance.budget).seconds;
    return next;
}

double jm_poller_poll(struct jm_poller *poller, const struct jm_time_source *clock,
                      double round_time)
{
    const struct jm_channel *channel = poller->channel;
    pthread_mutex_lock(&poller->lock);
    struct round round = {.state = jm_feed_state(poller->feed)};
    bool was_failing = round.state.failure[0];
    double suspended = clock->suspended_seconds(), now = clock->now();
    if (suspended - poller->suspended_seconds > LEAST_SUSPEND)
        interrupt_readouts(poller);
    poller->suspended_seconds = suspended;

    round.first = round.state.primary;
    if (round.first == 0 && !jm_audit_allows_reading(&poller->audit, round_time))
        round.first = channel->harmless_readout > 0 ? channel->harmless_readout : 1;
    int chosen[JM_MAX_READOUTS], count = choose_readouts(poller, &round, now, chosen);
    jm_feed_begin_call(poller->feed, now);
    for (int i = 0; i < count && !round.state.gone; i++) {
        poll_readout(poller, &round, chosen[i], clock);
        follow_pinning(poller, &round, chosen[i]);
    }
    if (is_audited(channel) && round.state.primary == 0)
        audit_counter(poller, &round);
    round.state.period = jm_pace_period(&poller->pace, round.state.primary);
    if (round.state.failure[0] && !was_failing)
        jm_log("%s: %s", channel->name, round.state.failure);

    double next = round.state.gone ? INFINITY : plan_next(poller, &round, round_time);
    jm_feed_publish(poller->feed, round.records, round.count, &round.state);
    pthread_mutex_unlock(&poller->lock);
    return next;
}

void jm_poller_insist(struct jm_poller *poller, double time)
{
    poller->insisted_at = time;
}

void jm_poller_interrupt(struct jm_poller *poller)
{
    pthread_mutex_lock(&poller->lock);
    interrupt_readouts(poller);
    pthread_mutex_unlock(&poller->lock);
}
