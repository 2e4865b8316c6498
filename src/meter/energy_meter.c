/* Meters of energy: a measurement with one region, whose calls are the meter's cycles. */
#include "meter/meter.h"

#include "base/number.h"
#include "meter/batches.h"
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

struct cycle {
    double begin, end;
};

struct energy_meter {
    struct jm_meter meter;
    struct jm_session *session;
    jm_channel_set channels;  /* readable or not */
    jm_channel_set stand_ins; /* for a whole among them, if the meter is of the total */
    bool has_gpu;
    double polled_at;
    uint32_t open_flags, last_flags, all_flags;

    pthread_mutex_t edges; /* guards this group, and is held only briefly */
    double open_begin;     /* infinite while stopped */
    struct cycle last;
    jm_batch_list finished;
    bool has_new_edge;

    pthread_mutex_t estimating; /* guards the rest, and is taken first */
    struct jm_measurement *measurement;
    struct jm_observer observer;
    jm_batch_list taken;
    jm_intervals intervals;
    struct jm_batches batches;
    double followed[2]; /* the begins of the cycles in the measurement's two followed calls */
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
    pthread_mutex_lock(&self->edges);
    self->open_begin = self->session->clock->now();
    self->has_new_edge = true;
    pthread_mutex_unlock(&self->edges);
    return 0;
}

static int stop(struct jm_meter *meter)
{
    struct energy_meter *self = (struct energy_meter *)meter;
    if (check_process(self) != 0)
        return -ENODEV;
    uint32_t flags = self->open_flags | synchronise(self);
    pthread_mutex_lock(&self->edges);
    struct cycle cycle = {self->open_begin,
                          jm_max(self->session->clock->now(), self->open_begin + 1e-9)};
    int status = jm_batch_list_add_cycle(&self->finished, cycle.begin, cycle.end);
    if (status == 0) {
        self->last = cycle;
        self->has_new_edge = true;
        self->open_begin = INFINITY;
        self->last_flags = flags;
        self->all_flags |= flags;
    }
    pthread_mutex_unlock(&self->edges);
    poll_at_edge(self);
    return status;
}

static int place_of(const struct energy_meter *self, double begin)
{
    return self->followed[1] == begin;
}

static void follow(struct energy_meter *self, struct cycle last, double open_begin)
{
    bool open_is_followed = self->followed[0] == open_begin || self->followed[1] == open_begin;
    int place = open_is_followed && isfinite(open_begin) ? !place_of(self, open_begin)
                                                         : place_of(self, last.begin);
    self->followed[place] = last.begin;
    self->followed[!place] = open_begin;
    jm_measurement_follow(self->measurement, place, last.begin, last.end);
    jm_measurement_follow(self->measurement, !place, open_begin, INFINITY);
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
    pthread_mutex_lock(&self->edges);
    double now = self->session->clock->now(), open_begin = self->open_begin;
    struct cycle last = self->last;
    jm_batch_list emptied = {self->taken.at, 0, self->taken.capacity};
    self->taken = self->finished;
    self->finished = emptied;
    self->has_new_edge = false;
    pthread_mutex_unlock(&self->edges);

    follow(self, last, open_begin);
    self->failed |= list_intervals(self, open_begin, now) != 0 ||
                    jm_batches_add(&self->batches, &self->taken, open_begin) != 0;
    jm_measurement_advance(self->measurement, &self->intervals, now);
    jm_batches_settle(&self->batches, jm_measurement_position(self->measurement));
    return now;
}

static double update(void *arg)
{
    struct energy_meter *self = arg;
    if (pthread_mutex_trylock(&self->estimating) != 0)
        return self->session->clock->now() + UPDATE_INTERVAL;
    double now = advance(self);
    pthread_mutex_unlock(&self->estimating);
    return now + UPDATE_INTERVAL;
}

static bool is_idle(void *arg)
{
    struct energy_meter *self = arg;
    if (pthread_mutex_trylock(&self->edges) != 0)
        return false;
    bool idle = !self->has_new_edge;
    pthread_mutex_unlock(&self->edges);
    return idle;
}

struct sums {
    struct jm_quantity last, all;
};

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

static void add_up(const struct energy_meter *self, struct jm_result *result,
                   const struct jm_followed_energy *followed, struct sums *sums)
{
    const char *reason = "its readings do not cover that time";
    int place = place_of(self, self->last.begin);
    *sums = (struct sums){JM_MISSING, JM_MISSING};
    for (size_t c = 0; c < result->channels.count; c++) {
        if (!result->channels.at[c].in_total) {
            sums->last.flags |= result->channels.at[c].lacking ? JM_PARTIAL : 0;
            sums->all.flags |= result->channels.at[c].lacking ? JM_PARTIAL : 0;
            result->channels.at[c].energy = JM_MISSING;
            continue;
        }
        struct jm_quantity finished = followed[c].all_calls, open = followed[c].followed[!place];
        if (isfinite(self->open_begin) && !jm_is_missing(open)) {
            finished.value = jm_max(0, finished.value - open.value);
            finished.uncertainty += open.uncertainty;
        }
        sums->last = add_channel(sums->last, followed[c].followed[place]);
        sums->all = add_channel(sums->all, finished);
        result->channels.at[c].energy = finished;
        reason = result->channels.at[c].reason ? result->channels.at[c].reason : reason;
    }
    sums->last.flags |= self->last_flags;
    sums->all.flags |= self->all_flags;
    if (jm_is_missing(sums->last) || jm_is_missing(sums->all))
        jm_error_set("the %s meter has no reading: %s", self->meter.name, reason);
}

/*
 * `batches`, if given, gets a settled copy of the meter's. Its list is for free(), also on failure.
 */
static int estimate_into(struct energy_meter *self, struct sums *sums, struct jm_batches *batches,
                         struct jm_result *result)
{
    /* Not on the stack, most of which the fit needs. */
    struct jm_followed_energy *followed = malloc(JM_MAX_CHANNELS * sizeof *followed);
    if (!followed)
        return jm_out_of_memory();
    for (size_t c = 0; c < JM_MAX_CHANNELS; c++)
        followed[c] = (struct jm_followed_energy){{JM_MISSING, JM_MISSING}, JM_MISSING};
    struct jm_fit_sink sink = {.piece = jm_batches_take_piece, .arg = batches};
    struct jm_attribution_question question = {
        .until = self->last.end, .sink = batches ? &sink : NULL, .followed = followed};
    jm_measurement_wait(self->measurement, self->channels, self->last.end);

    pthread_mutex_lock(&self->estimating);
    advance(self);

    int status = self->failed ? jm_out_of_memory() : describe(self, result);
    if (status == 0 && batches)
        status = jm_batches_copy(batches, &self->batches);
    if (status == 0)
        status = jm_measurement_conclude(self->measurement, question, result);
    if (status == 0)
        add_up(self, result, followed, sums);
    pthread_mutex_unlock(&self->estimating);
    free(followed);
    return status;
}

static int estimate(struct energy_meter *self, struct sums *sums, struct jm_batches *batches)
{
    struct jm_result result;
    jm_result_init(&result, JM_RESULT_PROFILE);
    int status = estimate_into(self, sums, batches, &result);
    jm_result_free(&result);
    return status;
}

static int by_channel(struct jm_meter *meter, struct jm_result *result)
{
    struct energy_meter *self = (struct energy_meter *)meter;
    struct sums sums;
    int status =
        isinf(self->last.begin) ? describe(self, result) : estimate_into(self, &sums, NULL, result);
    for (size_t c = 0; c < result->channels.count; c++) {
        struct jm_result_channel *channel = &result->channels.at[c];
        if (isinf(self->last.begin) && channel->in_total && !channel->reason)
            channel->energy = jm_exactly(0);
        channel->energy.flags |= self->all_flags;
    }
    return status;
}

static int last(struct jm_meter *meter, struct jm_quantity *value)
{
    struct energy_meter *self = (struct energy_meter *)meter;
    struct sums sums;
    int status = check_process(self);
    if (status != 0 || (status = estimate(self, &sums, NULL)) != 0)
        return status;
    *value = sums.last;
    return jm_is_missing(*value) ? -ENODATA : 0;
}

static int all(struct jm_meter *meter, struct jm_cycles *cycles)
{
    struct energy_meter *self = (struct energy_meter *)meter;
    if (isinf(self->last.begin))
        return 0;
    struct sums sums;
    struct jm_batches batches = {0};
    int status = check_process(self);
    if (status == 0)
        status = estimate(self, &sums, &batches);
    jm_batches_settle(&batches, INFINITY);
    free(batches.waiting.at);
    if (status != 0 || jm_is_missing(sums.all))
        return status != 0 ? status : -ENODATA;
    /* The pieces give the spread, but the total is better known than their sum. */
    struct jm_moments spread = batches.joules;
    if (!(spread.total > 0))
        spread = (struct jm_moments){spread.count, (double)spread.count, 1, 1, 1, 0};
    *cycles = (struct jm_cycles){jm_moments_scaled(spread, sums.all.value / spread.total),
                                 sums.all.uncertainty, sums.all.flags};
    return 0;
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
    pthread_mutex_lock(&self->estimating);
    jm_measurement_free(self->measurement);
    free(self->batches.waiting.at);
    self->measurement = measurement;
    self->batches = (struct jm_batches){.open_begin = INFINITY};
    self->open_begin = INFINITY;
    self->last = (struct cycle){-INFINITY, -INFINITY};
    self->followed[0] = self->followed[1] = NAN;
    self->finished.count = 0;
    self->all_flags = 0;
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
    jm_sampler_forget(self->session->sampler, &self->observer);
    jm_measurement_free(self->measurement);
    free(self->intervals.at);
    free(self->finished.at);
    free(self->taken.at);
    free(self->batches.waiting.at);
}

int jm_energy_meter_open(struct jm_meter **meter, struct jm_session *session, const char *channels)
{
    static const struct jm_instrument instrument = {start, stop, last,        all,
                                                    reset, twin, close_meter, by_channel};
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
    self->polled_at = -INFINITY;
    self->observer = (struct jm_observer){.update = update, .is_idle = is_idle, .arg = self};
    pthread_mutex_init(&self->edges, NULL);
    pthread_mutex_init(&self->estimating, NULL);
    if ((status = reset(&self->meter)) != 0) {
        jm_meter_free(&self->meter);
        return status;
    }
    jm_sampler_observe(session->sampler, &self->observer);
    *meter = &self->meter;
    return 0;
}
