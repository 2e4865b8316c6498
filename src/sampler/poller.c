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

/* Power that goes unread for this long, and for this many of its usual intervals, is a gap. */
static const double LEAST_GAP_SECONDS = 1.5, GAP_POLLS = 3;

struct readout {
    double read_at;   /* the start of the last good poll, or NaN */
    bool interrupted; /* the next poll follows a gap */
};

/* Of a call to the sensor, beyond what calls lately took, before another rank takes over. */
static const double CALL_ALLOWANCE = 0.25;

/* What passes to the rank that polls next. Its one pointer, the plan's budget, is then replaced. */
struct handover {
    struct readout readouts[JM_MAX_READOUTS];
    struct jm_counter_judge judges[JM_MAX_INPUTS];
    struct jm_poll leap;   /* the total when the counter last leapt, from which a restart counts */
    unsigned failed_reads; /* of the counter, in a row */
    struct jm_plan plan;
    struct jm_audit audit;
    double suspended_seconds; /* the machine's total, at the last poll */
};

_Static_assert(sizeof(struct handover) <= JM_DUTY_BYTES, "a duty has room for it");

struct jm_poller {
    struct jm_channel *channel;
    struct jm_feed *feed;
    struct jm_budget *budget;
    _Atomic double insisted_at;
    struct jm_duty_member member; /* its duty and its number never change */

    pthread_mutex_t lock; /* guards the rest; held across calls to the sensor */
    struct handover handover;
    double driver_seconds; /* of the budget's spending, that the feed has been told of */
};

struct jm_poller *jm_poller_new(struct jm_channel *channel, struct jm_feed *feed,
                                struct jm_budget *budget, struct jm_duty *duty, double now)
{
    struct jm_poller *poller = calloc(1, sizeof *poller);
    if (!poller)
        return NULL;
    double period = channel->model.readouts[0].period;
    poller->channel = channel;
    poller->feed = feed;
    poller->budget = budget;
    poller->insisted_at = now;
    pthread_mutex_init(&poller->lock, NULL);
    jm_plan_init(&poller->handover.plan, &channel->model, budget, now);
    if (duty)
        poller->member = jm_duty_join(duty, &poller->handover, sizeof poller->handover);
    else
        jm_pace_share(&poller->handover.plan.pace, channel->readers);
    poller->handover.audit =
        (struct jm_audit){.counter_period = period, .limit_watts = channel->limit_watts};
    poller->handover.suspended_seconds = NAN;
    for (int readout = 0; readout < JM_MAX_READOUTS; readout++)
        poller->handover.readouts[readout].read_at = NAN;
    for (size_t i = 0; i < channel->input_counts[0]; i++) {
        const struct jm_input *input = &channel->inputs[0][i];
        poller->handover.judges[i] =
            (struct jm_counter_judge){.counts_per_joule = input->counts_per_unit,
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
    struct jm_feed *feed;
    int first; /* the primary readout, or the one that stands in while the counter rests */
    struct jm_record records[JM_MAX_READOUTS + 1];
    size_t count;
    struct jm_feed_state state;
};

static void record(struct jm_poller *poller, struct round *round, int readout, struct jm_poll poll)
{
    poll.resumed |= poller->handover.readouts[readout].interrupted;
    poller->handover.readouts[readout].interrupted = false;
    poller->handover.readouts[readout].read_at = poll.before;
    jm_pace_observe(&poller->handover.plan.pace, readout, &poll);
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
        joules += poller->handover.judges[i].total / poller->handover.judges[i].counts_per_joule;
    return joules;
}

static void take_counter(struct jm_poller *poller, struct round *round, const uint64_t *counts,
                         struct jm_poll poll)
{
    struct jm_feed_state *state = &round->state;
    bool leapt = false, restarted = false;
    state->is_holding = false;
    for (size_t i = 0; i < poller->channel->input_counts[0]; i++) {
        if (poller->handover.readouts[0].interrupted)
            jm_judge_interrupt(&poller->handover.judges[i]);
        enum jm_step step = jm_judge_count(&poller->handover.judges[i], &state->judgements[0],
                                           poller->channel->range, (double)counts[i], poll.before);
        leapt |= step == JM_STEP_LEAPT;
        restarted |= step == JM_STEP_RESTARTED;
        state->is_holding |= step == JM_STEP_LEAPT || step == JM_STEP_HELD;
        state->possible_wraps += step == JM_STEP_MAY_HAVE_WRAPPED;
    }
    poll.value = counter_joules(poller);
    if (leapt)
        poller->handover.leap = (struct jm_poll){poll.before, poll.after, poll.value, true};
    if (restarted)
        record(poller, round, 0, poller->handover.leap);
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
    const struct readout *own = &poller->handover.readouts[readout];
    struct jm_judgement *judgement = &round->state.judgements[readout];
    if (!jm_judge_power(judgement, channel->range, poll.value)) {
        if (readout == round->state.primary)
            jm_judgement_describe(judgement, channel->range, false, round->state.failure,
                                  sizeof round->state.failure);
        return;
    }
    /* Unlike a counter, power says nothing of a time in which it should have been read. */
    double usual = jm_max(channel->model.readouts[readout].period,
                          poller->handover.plan.readouts[readout].wait);
    poll.resumed = poll.before - own->read_at > jm_max(LEAST_GAP_SECONDS, GAP_POLLS * usual);
    record(poller, round, readout, poll);
}

static void poll_readout(struct jm_poller *poller, struct round *round, int readout,
                         const struct jm_time_source *clock)
{
    struct jm_channel *channel = poller->channel;
    struct readout *own = &poller->handover.readouts[readout];
    uint64_t counts[JM_MAX_INPUTS] = {0};
    bool had_turn = jm_allowance_begin_call(&poller->handover.plan.allowance);
    struct jm_poll poll = {.before = clock->now()};
    int status = 0;
    for (size_t i = 0; i < channel->input_counts[readout] && status == 0; i++) {
        status = channel->source->read(&channel->inputs[readout][i], &counts[i]);
        poll.value += (double)counts[i] / channel->inputs[readout][i].counts_per_unit;
    }
    poll.after = clock->now();
    jm_allowance_end_call(&poller->handover.plan.allowance, had_turn, readout, round->first,
                          poll.before, poll.after);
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
        poller->handover.failed_reads =
            own->read_at == poll.before ? 0 : poller->handover.failed_reads + 1;
    double waited = jm_plan_note_call(&poller->handover.plan, round->first, readout, poll.before);
    if (readout == round->first) {
        round->state.tried_at = poll.before;
        round->state.thinned_seconds += waited;
        round->state.thinned_reads += waited > 0;
    }
}

static void pass_to_audit(struct jm_poller *poller, const struct round *round, int reference)
{
    const struct jm_filter *filter = &poller->channel->model.readouts[reference];
    bool is_rare = jm_max(poller->handover.plan.readouts[0].wait,
                          poller->handover.plan.readouts[reference].wait) > RARE_SECONDS;
    for (size_t i = 0; i < round->count; i++) {
        if (round->records[i].readout == reference)
            jm_audit_take_power(&poller->handover.audit, filter, &round->records[i].poll);
    }
    for (size_t i = 0; i < round->count; i++) {
        const struct jm_record *taken = &round->records[i];
        if (taken->readout == 0 && taken->poll.resumed)
            jm_audit_interrupt(&poller->handover.audit);
        else if (taken->readout == 0)
            jm_audit_take_counter(&poller->handover.audit, filter, &taken->poll, is_rare);
    }
}

static void audit_counter(struct jm_poller *poller, struct round *round)
{
    const struct jm_channel *channel = poller->channel;
    struct jm_feed_state *state = &round->state;
    bool resting = poller->handover.audit.verdict == JM_COUNTER_RESTING;
    int reference = resting && channel->harmless_readout > 0 ? channel->harmless_readout : 1;
    pass_to_audit(poller, round, reference);
    /* A counter that fails while power can be read is as good as stuck. */
    double failing_since =
        fmax(poller->handover.readouts[0].read_at, poller->handover.plan.pace.started);
    if (state->judgements[0].is_racing)
        poller->handover.audit.verdict = JM_COUNTER_TOO_FAST;
    else if (poller->handover.failed_reads >= FAILING_READS &&
             poller->handover.readouts[reference].read_at > failing_since + FAILING_SECONDS)
        poller->handover.audit.verdict = JM_COUNTER_STUCK;
    state->audit = jm_audit_finding(&poller->handover.audit);
    if (!jm_audit_rejects(&poller->handover.audit))
        return;
    bool harmed =
        poller->handover.audit.verdict == JM_COUNTER_LOSSY && channel->harmless_readout > 0;
    state->primary = poller->handover.plan.pace.first_readout =
        harmed ? channel->harmless_readout : 1;
    state->polled_at = fmax(poller->handover.readouts[state->primary].read_at, -INFINITY);
    state->has_drawn = poller->handover.audit.last_watts > 0;
    state->is_holding = false;
    state->breaks = 0;
    state->failure[0] = '\0';
}

static void interrupt_readouts(struct jm_poller *poller)
{
    for (struct readout *own = poller->handover.readouts;
         own < poller->handover.readouts + JM_MAX_READOUTS; own++)
        own->interrupted = !isnan(own->read_at);
}

static double plan_next(struct jm_poller *poller, struct round *round, double now)
{
    struct jm_plan *plan = &poller->handover.plan;
    double next = jm_plan_next(plan, round->first, now, jm_feed_wants_detail(poller->feed, now));
    round->state.wait = plan->readouts[round->first].wait;
    round->state.call_seconds = jm_allowance_call_seconds(&plan->allowance, round->first);
    double spent = jm_budget_spending(poller->budget).seconds;
    round->state.driver_seconds += spent - poller->driver_seconds;
    poller->driver_seconds = spent;
    return next;
}

static bool is_insisted_on(const struct jm_poller *poller, const struct jm_feed_state *state,
                           double now)
{
    double insisted_at = poller->insisted_at;
    return now >= insisted_at && state->tried_at < insisted_at;
}

static void publish(void *arg)
{
    const struct round *round = arg;
    jm_feed_publish(round->feed, round->records, round->count, &round->state);
}

static double poll_round(struct jm_poller *poller, const struct jm_time_source *clock,
                         double round_time, enum jm_poll_reason reason)
{
    const struct jm_channel *channel = poller->channel;
    struct round round = {poller->feed, .state = jm_feed_state(poller->feed)};
    bool was_failing = round.state.failure[0];
    double suspended = clock->suspended_seconds(), now = clock->now();
    if (suspended - poller->handover.suspended_seconds > LEAST_SUSPEND)
        interrupt_readouts(poller);
    poller->handover.suspended_seconds = suspended;

    round.first = round.state.primary;
    if (round.first == 0 && !jm_audit_allows_reading(&poller->handover.audit, round_time))
        round.first = channel->harmless_readout > 0 ? channel->harmless_readout : 1;
    bool insists = is_insisted_on(poller, &round.state, now);
    int chosen[JM_MAX_READOUTS],
        count = jm_plan_choose(&poller->handover.plan, round.first, insists, now, chosen);
    jm_feed_begin_call(poller->feed, now);
    for (int i = 0; i < count && !round.state.gone; i++)
        poll_readout(poller, &round, chosen[i], clock);
    if (jm_audit_applies(&channel->model) && round.state.primary == 0)
        audit_counter(poller, &round);
    round.state.period = jm_pace_period(&poller->handover.plan.pace, round.state.primary);
    if (round.state.failure[0] && !was_failing)
        jm_log("%s: %s", channel->name, round.state.failure);

    double next = round.state.gone ? INFINITY : plan_next(poller, &round, round_time);
    if (!poller->member.duty)
        publish(&round);
    else if (!jm_duty_end(&poller->member, reason, next, publish, &round))
        next = jm_min(next, now + CALL_ALLOWANCE);
    return next;
}

/* Whether this rank is to poll a shared channel now. If not, `next` is when to ask again. */
static bool takes_turn(struct jm_poller *poller, enum jm_poll_reason *reason, double now,
                       double *next)
{
    struct jm_feed_state state = jm_feed_state(poller->feed);
    double period = poller->channel->model.readouts[0].period;
    /* Ranks in step reach an edge together, and one reading will do for them all. */
    if (state.gone || (*reason == JM_POLL_EDGE && now - state.polled_at < period / 2))
        return false;
    if (*reason == JM_POLL_ROUTINE && is_insisted_on(poller, &state, now))
        *reason = JM_POLL_AWAITED;
    struct jm_spending spending = jm_budget_spending(poller->budget);
    uint64_t seen = poller->member.polls;
    if (!jm_duty_begin(&poller->member, *reason, now, CALL_ALLOWANCE + spending.round_seconds,
                       next))
        return false;
    poller->handover.plan.allowance.budget = poller->budget;
    if (poller->member.polls != seen)
        poller->driver_seconds = spending.seconds;
    return true;
}

double jm_poller_poll(struct jm_poller *poller, const struct jm_time_source *clock,
                      double round_time, enum jm_poll_reason reason)
{
    double next = INFINITY;
    pthread_mutex_lock(&poller->lock);
    if (!poller->member.duty || takes_turn(poller, &reason, clock->now(), &next))
        next = poll_round(poller, clock, round_time, reason);
    pthread_mutex_unlock(&poller->lock);
    return next;
}

void jm_poller_resign(struct jm_poller *poller)
{
    if (poller && poller->member.duty)
        jm_duty_resign(&poller->member);
}

void jm_poller_insist(struct jm_poller *poller, double time)
{
    poller->insisted_at = time;
}

void jm_poller_interrupt(struct jm_poller *poller)
{
    pthread_mutex_lock(&poller->lock);
    if (!poller->member.duty)
        interrupt_readouts(poller);
    pthread_mutex_unlock(&poller->lock);
}
