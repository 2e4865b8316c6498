/* Meters of energy: a measurement with one region, whose calls are the meter's cycles. */
#include "meter/meter.h"

#include "base/number.h"
#include "meter/batches.h"
#include "meter/follower.h"
#include "meter/sharing.h"
#include "session/measurement.h"
#include "sources/cuda.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* An edge reads the fast counters unless one did so more recently than this. */
static const double POLL_INTERVAL = 0.002;

static const double UPDATE_INTERVAL = 0.05;

/* Each reading fits the unsettled updates anew, so a meter keeps few of them. */
enum { EPOCH_UPDATES = 128 };

/*
 * Kept cycles get their figures in rounds, each of which is such a fit. Between two rounds the
 * meter rests for this many times as long as the last one took, within these bounds in seconds.
 */
static const double REST_FACTOR = 200, SHORTEST_REST = 0.25, LONGEST_REST = 1.5;

/* What the edges have recorded so far. */
struct edges {
    double open_begin; /* infinite while stopped */
    struct jm_energy_cycle last;
    uint32_t all_flags;
};

struct energy_meter {
    struct jm_meter meter;
    struct jm_session *session;
    jm_channel_set channels;  /* readable or not */
    jm_channel_set stand_ins; /* for a whole among them, if the meter is of the total */
    bool has_gpu;
    double polled_at;
    uint32_t open_flags;
    struct jm_sharing sharing;

    pthread_mutex_t edges_lock; /* guards this group, and is held only briefly */
    struct edges edges;
    jm_batch_list finished;
    jm_energy_cycles ended, known; /* kept cycles, before and after they have their figures */
    bool has_work;                 /* for the observer: a new edge, or a cycle without its figure */

    pthread_mutex_t estimating; /* guards the rest, and is taken first */
    struct edges seen;          /* as the measurement has them */
    struct jm_measurement *measurement;
    struct jm_observer observer;
    jm_batch_list taken;
    jm_intervals intervals;
    struct jm_batches batches;
    struct jm_follower follower;
    double next_round;
    bool failed;
};

static int check_process(const struct energy_meter *self)
{
    return jm_session_channels(self->session)
               ? 0
               : jm_fail(ENODEV, "cannot use the %s meter: a forked child measures time only",
                         self->meter.name);
}

static uint32_t synchronise(const struct energy_meter *self)
{
    if (!self->has_gpu)
        return 0;
    bool done = self->meter.synchronises ? jm_session_synchronise(self->session, self->channels)
                                         : !jm_cuda_in_use();
    return done ? 0 : JM_UNSYNCHRONISED;
}

static void poll_at_edge(struct energy_meter *self)
{
    double now = self->session->clock->now();
    if (now - self->polled_at < POLL_INTERVAL)
        return;
    self->polled_at = now;
    jm_session_poll_fast(self->session, self->channels);
}

static int start(struct jm_meter *meter)
{
    struct energy_meter *self = (struct energy_meter *)meter;
    if (check_process(self) != 0)
        return -ENODEV;
    self->open_flags = synchronise(self);
    poll_at_edge(self);
    jm_sharing_begin(&self->sharing, meter->task);
    pthread_mutex_lock(&self->edges_lock);
    self->edges.open_begin = self->session->clock->now();
    self->has_work = true;
    pthread_mutex_unlock(&self->edges_lock);
    return 0;
}

static int stop(struct jm_meter *meter)
{
    struct energy_meter *self = (struct energy_meter *)meter;
    if (check_process(self) != 0)
        return -ENODEV;
    self->open_flags |= synchronise(self);
    self->open_flags |= jm_sharing_end(&self->sharing) ? JM_SHARED : 0;
    pthread_mutex_lock(&self->edges_lock);
    double begin = self->edges.open_begin, end = jm_max(self->session->clock->now(), begin + 1e-9);
    struct jm_energy_cycle cycle = {begin, end, {NAN, NAN, self->open_flags}, false};
    int status = meter->kept.is_on ? JM_RESERVE(self->ended, self->ended.count + 1) : 0;
    if (status == 0 && (status = jm_batch_list_add_cycle(&self->finished, begin, end)) == 0) {
        if (meter->kept.is_on)
            self->ended.at[self->ended.count++] = cycle;
        self->edges = (struct edges){INFINITY, cycle, self->edges.all_flags | self->open_flags};
        self->has_work = true;
    }
    pthread_mutex_unlock(&self->edges_lock);
    poll_at_edge(self);
    return status;
}

/* Of a cycle that was already running, the timeline has the part up to its watermark. */
static int list_intervals(struct energy_meter *self, double open_begin, double now)
{
    double known = jm_measurement_timeline(self->measurement)->watermark;
    int status = 0;
    self->intervals.count = 0;
    for (size_t i = 0; i < self->taken.count && status == 0; i++) {
        const struct jm_batch *batch = &self->taken.at[i];
        double fraction = batch->seconds.count == 1
                              ? 1
                              : jm_min(1, batch->seconds.total / (batch->end - batch->begin));
        status =
            JM_APPEND(self->intervals, (struct jm_interval){jm_max(batch->begin, known), batch->end,
                                                            fraction, 1, .lane = 0});
    }
    if (status == 0 && open_begin < now)
        status = JM_APPEND(self->intervals,
                           (struct jm_interval){jm_max(open_begin, known), now, 1, 1, .lane = 0});
    return status;
}

static double advance(struct energy_meter *self)
{
    const jm_energy_cycles *pending = &self->follower.pending;
    pthread_mutex_lock(&self->edges_lock);
    double now = self->session->clock->now();
    self->seen = self->edges;
    jm_batch_list emptied = {self->taken.at, 0, self->taken.capacity};
    self->taken = self->finished;
    self->finished = emptied;
    self->failed |= jm_follower_take(&self->follower, &self->ended) != 0;
    self->has_work = pending->count > 0;
    pthread_mutex_unlock(&self->edges_lock);

    double open_begin = self->seen.open_begin;
    jm_follower_follow(&self->follower, self->measurement, &self->seen.last, open_begin);
    self->failed |= list_intervals(self, open_begin, now) != 0 ||
                    jm_batches_add(&self->batches, &self->taken, open_begin) != 0;
    jm_measurement_advance(self->measurement, &self->intervals, now);
    jm_batches_settle(&self->batches, jm_min(jm_measurement_position(self->measurement),
                                             pending->count > 0 ? pending->at[0].begin : INFINITY));
    return now;
}

/* Over the meter's channels. It is kept off the stack, most of which the fit needs. */
struct sums {
    struct jm_quantity followed[JM_FOLLOWED_CALLS], all;
    struct jm_batches batches; /* a copy of the meter's, with the unsettled time too */
    struct jm_result result;
};

static void free_sums(struct sums *sums)
{
    if (!sums)
        return;
    free(sums->batches.waiting.at);
    jm_result_free(&sums->result);
    free(sums);
}

/* A sum that lacks a channel is partial. */
static struct jm_quantity add_channel(struct jm_quantity sum, struct jm_quantity part)
{
    part.flags |= jm_is_missing(part) ? JM_PARTIAL : 0;
    return jm_quantity_sum(sum, part);
}

/* In the result, the total is what the meter adds up. */
static int describe(const struct energy_meter *self, struct jm_result *result)
{
    int status = jm_session_describe_channels(self->session, self->channels, result);
    size_t own = result->channels.count;
    if (status == 0)
        status = jm_session_describe_channels(self->session, self->stand_ins, result);
    for (size_t c = 0; c < result->channels.count; c++) {
        result->channels.at[c].in_total = c < own;
        result->channels.at[c].lacking &= c >= own;
    }
    return status;
}

static void add_up(const struct energy_meter *self, const struct jm_followed_energy *followed,
                   struct sums *sums)
{
    int open_place = jm_follower_place(&self->follower, self->seen.open_begin);
    uint32_t flags = 0;
    for (size_t c = 0; c < sums->result.channels.count; c++)
        flags |= sums->result.channels.at[c].lacking && !sums->result.channels.at[c].in_total
                     ? JM_PARTIAL
                     : 0;
    sums->all = (struct jm_quantity){NAN, NAN, flags | self->seen.all_flags};
    for (size_t w = 0; w < JM_FOLLOWED_CALLS; w++)
        sums->followed[w] = (struct jm_quantity){NAN, NAN, flags};
    for (size_t c = 0; c < sums->result.channels.count; c++) {
        struct jm_result_channel *channel = &sums->result.channels.at[c];
        channel->energy = channel->in_total ? followed[c].all_calls : JM_MISSING;
        if (!channel->in_total)
            continue;
        if (open_place >= 0 && !jm_is_missing(followed[c].followed[open_place])) {
            struct jm_quantity open = followed[c].followed[open_place];
            channel->energy.value = jm_max(0, channel->energy.value - open.value);
            channel->energy.uncertainty += open.uncertainty;
        }
        sums->all = add_channel(sums->all, channel->energy);
        for (size_t w = 0; w < JM_FOLLOWED_CALLS; w++)
            sums->followed[w] = add_channel(sums->followed[w], followed[c].followed[w]);
    }
}

static int conclude(struct energy_meter *self, double until, struct sums *sums)
{
    size_t count = sums->result.channels.count;
    struct jm_followed_energy *followed = malloc(count * sizeof *followed);
    if (!followed)
        return jm_out_of_memory();
    for (size_t c = 0; c < count; c++) {
        followed[c].all_calls = JM_MISSING;
        for (size_t w = 0; w < JM_FOLLOWED_CALLS; w++)
            followed[c].followed[w] = JM_MISSING;
    }
    struct jm_fit_sink sink = {.piece = jm_batches_take_piece, .arg = &sums->batches};
    int status = jm_measurement_conclude(
        self->measurement,
        (struct jm_attribution_question){.until = until, .sink = &sink, .followed = followed},
        &sums->result);
    if (status == 0)
        add_up(self, followed, sums);
    free(followed);
    return status;
}

/* With `estimating` held. The sums are for free_sums(), also on failure. */
static int estimate(struct energy_meter *self, double until, struct sums **sums)
{
    if (!(*sums = calloc(1, sizeof **sums)))
        return jm_out_of_memory();
    jm_result_init(&(*sums)->result, JM_RESULT_PROFILE);
    int status = self->failed ? jm_out_of_memory() : describe(self, &(*sums)->result);
    if (status == 0)
        status = jm_batches_copy(&(*sums)->batches, &self->batches);
    return status == 0 ? conclude(self, until, *sums) : status;
}

/*
 * A cycle that got no place is one of very many short ones. It takes the power of its moment, and
 * nothing is known of how it differs from its neighbours.
 */
static struct jm_quantity energy_of(const struct energy_meter *self, const struct sums *sums,
                                    const struct jm_energy_cycle *cycle, double scale)
{
    int place = jm_follower_place(&self->follower, cycle->begin);
    struct jm_quantity energy = place >= 0 ? sums->followed[place] : JM_MISSING;
    if (place < 0) {
        double joules = scale * jm_batches_joules(&sums->batches, cycle->begin, cycle->end);
        if (joules > 0)
            energy = (struct jm_quantity){joules, joules, JM_BELOW_RESOLUTION};
        energy.flags |= sums->all.flags & ~self->seen.all_flags;
    }
    energy.flags |= cycle->energy.flags;
    return energy;
}

/* Gives their figures to the pending cycles that end by `until`. */
static int publish(struct energy_meter *self, const struct sums *sums, double until)
{
    jm_energy_cycles *pending = &self->follower.pending;
    /* The pieces include those of stand-ins, so they give only the proportions. */
    double scale = sums->all.value / jm_batches_total(&sums->batches);
    size_t count = 0;
    for (; count < pending->count && pending->at[count].end <= until; count++)
        pending->at[count].energy = energy_of(self, sums, &pending->at[count], scale);
    pthread_mutex_lock(&self->edges_lock);
    int status = JM_RESERVE(self->known, self->known.count + count);
    for (size_t i = 0; i < count && status == 0; i++)
        self->known.at[self->known.count++] = pending->at[i];
    pthread_mutex_unlock(&self->edges_lock);
    if (status == 0)
        jm_follower_release(&self->follower, count);
    return status;
}

static void run_round(struct energy_meter *self, double until)
{
    struct sums *sums;
    double began = self->session->clock->now();
    if (estimate(self, until, &sums) == 0)
        publish(self, sums, until);
    free_sums(sums);
    double now = self->session->clock->now();
    self->next_round = now + jm_clamp(REST_FACTOR * (now - began), SHORTEST_REST, LONGEST_REST);
}

static double update(void *arg)
{
    struct energy_meter *self = arg;
    const jm_energy_cycles *pending = &self->follower.pending;
    if (pthread_mutex_trylock(&self->estimating) != 0)
        return self->session->clock->now() + UPDATE_INTERVAL;
    /* Asked first, so that the measurement is then given the polls that show it. */
    double shown = pending->count > 0 ? jm_measurement_shown_until(self->measurement) : -INFINITY;
    double now = advance(self);
    if (pending->count > 0 && pending->at[0].end <= shown && now >= self->next_round)
        run_round(self, jm_min(shown, self->seen.last.end));
    pthread_mutex_unlock(&self->estimating);
    return now + UPDATE_INTERVAL;
}

static bool is_idle(void *arg)
{
    struct energy_meter *self = arg;
    if (pthread_mutex_trylock(&self->edges_lock) != 0)
        return false;
    bool idle = !self->has_work;
    pthread_mutex_unlock(&self->edges_lock);
    return idle;
}

/* Waits for the sensors, and estimates all the finished cycles. `last` may be NULL. */
static int catch_up(struct energy_meter *self, struct sums **sums, struct jm_quantity *last)
{
    *sums = NULL;
    if (check_process(self) != 0)
        return -ENODEV;
    double until = self->edges.last.end;
    jm_measurement_wait(self->measurement, self->channels, until);
    pthread_mutex_lock(&self->estimating);
    advance(self);
    int status = estimate(self, until, sums);
    if (status == 0 && last)
        *last = energy_of(self, *sums, &self->seen.last, NAN);
    if (status == 0 && self->follower.pending.count > 0)
        status = publish(self, *sums, until);
    pthread_mutex_unlock(&self->estimating);
    return status;
}

static int refuse_missing(const struct energy_meter *self, const struct sums *sums)
{
    const char *reason = "its readings do not cover that time";
    for (size_t c = 0; c < sums->result.channels.count; c++) {
        const struct jm_result_channel *channel = &sums->result.channels.at[c];
        reason = channel->in_total && channel->reason ? channel->reason : reason;
    }
    return jm_fail(ENODATA, "the %s meter has no reading: %s", self->meter.name, reason);
}

static int collect(struct jm_meter *meter, bool may_wait)
{
    struct energy_meter *self = (struct energy_meter *)meter;
    struct sums *sums = NULL;
    if (check_process(self) != 0)
        return -ENODEV;
    int status = may_wait && isfinite(self->edges.last.end) ? catch_up(self, &sums, NULL) : 0;
    free_sums(sums);
    pthread_mutex_lock(&self->edges_lock);
    for (const struct jm_energy_cycle *cycle = self->known.at; cycle < JM_END(self->known); cycle++)
        jm_kept_add(&meter->kept, cycle->end - cycle->begin, cycle->energy);
    self->known.count = 0;
    pthread_mutex_unlock(&self->edges_lock);
    return status;
}

static int by_channel(struct jm_meter *meter, struct jm_result *result)
{
    struct energy_meter *self = (struct energy_meter *)meter;
    bool is_unused = isinf(self->edges.last.begin);
    struct sums *sums = NULL;
    int status = is_unused ? describe(self, result) : catch_up(self, &sums, NULL);
    for (size_t c = 0; sums && c < sums->result.channels.count && status == 0; c++)
        status = jm_result_add_channel(result, &sums->result.channels.at[c]);
    free_sums(sums);
    for (size_t c = 0; c < result->channels.count; c++) {
        struct jm_result_channel *channel = &result->channels.at[c];
        if (is_unused && channel->in_total && !channel->reason)
            channel->energy = jm_exactly(0);
        channel->energy.flags |= self->edges.all_flags;
    }
    return status;
}

static int last(struct jm_meter *meter, struct jm_quantity *value)
{
    struct energy_meter *self = (struct energy_meter *)meter;
    struct sums *sums;
    int status = catch_up(self, &sums, value);
    if (status == 0 && jm_is_missing(*value))
        status = refuse_missing(self, sums);
    free_sums(sums);
    return status;
}

static int all(struct jm_meter *meter, struct jm_cycles *cycles)
{
    struct energy_meter *self = (struct energy_meter *)meter;
    if (isinf(self->edges.last.begin))
        return 0;
    struct sums *sums;
    int status = catch_up(self, &sums, NULL);
    if (status == 0 && jm_is_missing(sums->all))
        status = refuse_missing(self, sums);
    if (status == 0) {
        /* The pieces give the spread, but the total is better known than their sum. */
        jm_batches_settle(&sums->batches, INFINITY);
        struct jm_moments spread = sums->batches.joules;
        if (!(spread.total > 0))
            spread = (struct jm_moments){spread.count, (double)spread.count, 1, 1, 1, 0};
        *cycles = (struct jm_cycles){jm_moments_scaled(spread, sums->all.value / spread.total),
                                     sums->all.uncertainty, sums->all.flags};
    }
    free_sums(sums);
    return status;
}

static int reset(struct jm_meter *meter)
{
    struct energy_meter *self = (struct energy_meter *)meter;
    struct jm_measurement_options options = {
        .channels = self->channels,
        .polls_at_edges = true,
        .epoch_updates = EPOCH_UPDATES,
        .sink = {.piece = jm_batches_take_piece, .arg = &self->batches}};
    struct jm_measurement *measurement = NULL;
    int status = check_process(self);
    if (status == 0 && (status = jm_measurement_new(&measurement, self->session, &options)) == 0)
        status = jm_measurement_add_path(measurement, 0, 0);
    if (status != 0) {
        jm_measurement_free(measurement);
        return status;
    }
    jm_sharing_end(&self->sharing);
    pthread_mutex_lock(&self->estimating);
    jm_measurement_free(self->measurement);
    free(self->batches.waiting.at);
    self->measurement = measurement;
    self->batches = (struct jm_batches){.open_begin = INFINITY};
    self->edges = (struct edges){INFINITY, {.begin = -INFINITY, .end = -INFINITY}, 0};
    self->finished.count = self->ended.count = self->known.count = 0;
    jm_follower_clear(&self->follower);
    self->failed = false;
    pthread_mutex_unlock(&self->estimating);
    return 0;
}

static int twin(const struct jm_meter *meter, struct jm_meter **opened)
{
    return jm_energy_meter_open(opened, ((const struct energy_meter *)meter)->session, meter->name);
}

/* In a forked child the parts are left alone: the parent's sampler may have been changing them. */
static void close_meter(struct jm_meter *meter)
{
    struct energy_meter *self = (struct energy_meter *)meter;
    if (!jm_session_channels(self->session))
        return;
    jm_sharing_end(&self->sharing);
    jm_sampler_forget(self->session->sampler, &self->observer);
    jm_measurement_free(self->measurement);
    free(self->intervals.at);
    free(self->finished.at);
    free(self->taken.at);
    free(self->ended.at);
    free(self->known.at);
    free(self->follower.pending.at);
    free(self->batches.waiting.at);
}

int jm_energy_meter_open(struct jm_meter **meter, struct jm_session *session, const char *channels)
{
    static const struct jm_instrument instrument = {start, stop,        last,       all,    reset,
                                                    twin,  close_meter, by_channel, collect};
    jm_channel_set set;
    int status = jm_session_resolve(session, channels, &set);
    if (status != 0)
        return status;
    struct energy_meter *self = jm_meter_new(sizeof *self, &instrument, channels, "J");
    if (!self)
        return -ENOMEM;
    self->session = session;
    self->channels = set;
    if (strstr(channels, "total"))
        self->stand_ins = jm_machine_stand_ins(&session->machine, set) & ~set;
    self->has_gpu = jm_session_has_gpu(session, set);
    self->sharing.channels = jm_machine_with_parts(&session->machine, set);
    self->polled_at = -INFINITY;
    self->observer = (struct jm_observer){.update = update, .is_idle = is_idle, .arg = self};
    pthread_mutex_init(&self->edges_lock, NULL);
    pthread_mutex_init(&self->estimating, NULL);
    if ((status = reset(&self->meter)) != 0) {
        jm_meter_free(&self->meter);
        return status;
    }
    jm_sampler_observe(session->sampler, &self->observer);
    *meter = &self->meter;
    return 0;
}
