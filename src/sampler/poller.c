#include "sampler/poller.h"

#include "base/number.h"
#include "joulemark.h"
#include "sampler/plan.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

/* Boot time and monotonic time are not read at one instant, so allow for a descheduled thread. */
static const double LEAST_SUSPEND = 0.5;

/* Readings further apart than this miss most updates of an NVIDIA card. */
static const double RARE_SECONDS = 0.2;

/* A counter that has failed for this long, and this often, is given up. */
static const double FAILING_SECONDS = 1.2;
enum { FAILING_READS = 3 };

struct readout {
    double read_at;   /* the start of the last good poll, or NaN */
    bool interrupted; /* the next poll follows a gap */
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
    struct jm_plan plan;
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
    jm_plan_init(&poller->plan, &channel->model, budget, now);
    jm_pace_share(&poller->plan.pace, channel->readers);
    poller->audit =
        (struct jm_audit){.counter_period = period, .limit_watts = channel->limit_watts};
    poller->suspended_seconds = NAN;
    for (int readout = 0; readout < JM_MAX_READOUTS; readout++)
        poller->readouts[readout].read_at = NAN;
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
    jm_pace_observe(&poller->plan.pace, readout, &poll);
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
    double usual =
        jm_max(channel->model.readouts[readout].period, poller->plan.readouts[readout].wait);
    poll.resumed = poll.before - own->read_at > jm_max(1.5, 3 * usual);
    record(poller, round, readout, poll);
}

static void poll_readout(struct jm_poller *poller, struct round *round, int readout,
                         const struct jm_time_source *clock)
{
    struct jm_channel *channel = poller->channel;
    struct readout *own = &poller->readouts[readout];
    uint64_t counts[JM_MAX_INPUTS] = {0};
    bool had_turn = jm_allowance_begin_call(&poller->plan.allowance);
    struct jm_poll poll = {.before = clock->now()};
    int status = 0;
    for (size_t i = 0; i < channel->input_counts[readout] && status == 0; i++) {
        status = channel->source->read(&channel->inputs[readout][i], &counts[i]);
        poll.value += (double)counts[i] / channel->inputs[readout][i].counts_per_unit;
    }
    poll.after = clock->now();
    jm_allowance_end_call(&poller->plan.allowance, had_turn, readout, round->first, poll.before,
                          poll.after);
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
    double waited = jm_plan_note_call(&poller->plan, round->first, readout, poll.before);
    if (readout == round->first) {
        round->state.tried_at = poll.before;
        round->state.thinned_seconds += waited;
        round->state.thinned_reads += waited > 0;
    }
}

static void pass_to_audit(struct jm_poller *poller, const struct round *round, int reference)
{
    const struct jm_filter *filter = &poller->channel->model.readouts[reference];
    bool is_rare =
        jm_max(poller->plan.readouts[0].wait, poller->plan.readouts[reference].wait) > RARE_SECONDS;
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
    double failing_since = fmax(poller->readouts[0].read_at, poller->plan.pace.started);
    if (state->judgements[0].is_racing)
        poller->audit.verdict = JM_COUNTER_TOO_FAST;
    else if (poller->failed_reads >= FAILING_READS &&
             poller->readouts[reference].read_at > failing_since + FAILING_SECONDS)
        poller->audit.verdict = JM_COUNTER_STUCK;
    state->audit = jm_audit_finding(&poller->audit);
    if (!jm_audit_rejects(&poller->audit))
        return;
    bool harmed = poller->audit.verdict == JM_COUNTER_LOSSY && channel->harmless_readout > 0;
    state->primary = poller->plan.pace.first_readout = harmed ? channel->harmless_readout : 1;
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

static double plan_next(struct jm_poller *poller, struct round *round, double now)
{
    struct jm_plan *plan = &poller->plan;
    double next = jm_plan_next(plan, round->first, now, jm_feed_wants_detail(poller->feed, now));
    round->state.wait = plan->readouts[round->first].wait;
    round->state.call_seconds = jm_allowance_call_seconds(&plan->allowance, round->first);
    round->state.driver_seconds = jm_budget_spending(plan->allowance.budget).seconds;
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
    double insisted_at = poller->insisted_at;
    bool insists = now >= insisted_at && round.state.tried_at < insisted_at;
    int chosen[JM_MAX_READOUTS],
        count = jm_plan_choose(&poller->plan, round.first, insists, now, chosen);
    jm_feed_begin_call(poller->feed, now);
    for (int i = 0; i < count && !round.state.gone; i++)
        poll_readout(poller, &round, chosen[i], clock);
    if (is_audited(channel) && round.state.primary == 0)
        audit_counter(poller, &round);
    round.state.period = jm_pace_period(&poller->plan.pace, round.state.primary);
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
