#include "sim/trial.h"

#include "attribute/attribution.h"
#include "base/number.h"
#include "result/benchmark.h"
#include "sampler/pace.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Enough for a minute of kernels that take microseconds. Pages that are not used cost nothing. */
enum { TRACE_KNOTS = 1 << 24 };

static void require(int status)
{
    if (status != 0) {
        fprintf(stderr, "trial failed: %s\n", jm_last_error());
        abort();
    }
}

static const struct jm_sensor *modelled(const struct sim_trial *trial)
{
    return jm_sensor_find(trial->card.name);
}

void sim_trial_read_only(struct sim_trial *trial, enum jm_reading_kind kind)
{
    trial->model.readout_count = 1;
    trial->kinds[0] = kind;
    trial->model.readouts[0] = jm_sensor_filter(modelled(trial), kind);
}

void sim_trial_init(struct sim_trial *trial, const char *card, uint32_t paths, uint64_t seed)
{
    *trial = (struct sim_trial){
        .card = *sim_card_find(card), .poll_jitter = 1e-4, .drain = 0.016, .random = seed};
    trial->trace = calloc(1, sizeof *trial->trace);
    require(trial->trace ? JM_EXTEND(trial->parents, paths + 1) : -ENOMEM);
    trial->trace->longer_ring_knots = TRACE_KNOTS;
    trial->trace->longer_ring = malloc(TRACE_KNOTS * sizeof(struct sim_knot));
    require(trial->trace->longer_ring ? 0 : -ENOMEM);
    trial->card.seed = seed;
    trial->card.noise = trial->card.lag > 0.5 ? 0.001 : 0.005;
    trial->card.phase = sim_uniform(&trial->random) * trial->card.period;
    trial->model.max_watts = trial->card.limit_watts;
    trial->model.limit_watts = modelled(trial)->limit_watts;
    sim_trace_set(trial->trace, 0, trial->card.idle_watts);
    sim_trial_read_only(trial, trial->card.has_counter ? JM_ENERGY_COUNTER : JM_USUAL_POWER);
    if (trial->card.has_fields && trial->card.window < 0.7 * trial->card.period) {
        trial->kinds[1] = JM_INSTANT_POWER;
        trial->model.readouts[1] = jm_sensor_filter(modelled(trial), JM_INSTANT_POWER);
        trial->model.readout_count = 2;
    }
}

void sim_trial_free(struct sim_trial *trial)
{
    jm_estimate_free(&trial->estimate);
    free(trial->trace->longer_ring);
    free(trial->trace);
    free(trial->intervals.at);
    free(trial->parents.at);
    free(trial->names.at);
    free(trial->truth);
    free(trial->plain);
}

/* Zero for some trials, so that clean and dirty cases both occur. */
static double sometimes(struct sim_trial *trial, double chance, double most)
{
    double size = most * sim_uniform(&trial->random);
    return sim_uniform(&trial->random) < chance ? size : 0;
}

static double either_way(struct sim_trial *trial, double size)
{
    return sim_uniform(&trial->random) < 0.5 ? size : -size;
}

void sim_trial_disturb(struct sim_trial *trial)
{
    struct sim_card *card = &trial->card;
    card->noise *= 0.2 + 3 * sim_uniform(&trial->random);
    trial->poll_jitter += sometimes(trial, 0.5, 0.002);
    trial->call_spread = sometimes(trial, 0.5, 0.1);
    trial->ramp = either_way(trial, sometimes(trial, 0.5, 0.2));
    trial->drift = either_way(trial, sometimes(trial, 0.5, 0.01));
    trial->roughness = sometimes(trial, 0.5, 0.03);
    trial->foreign_watts = sometimes(trial, 0.25, 40);
    if (sim_uniform(&trial->random) < 0.5) {
        double wrong = 1 + either_way(trial, 0.3);
        card->window *= wrong;
        card->lag *= wrong;
        card->delay = sometimes(trial, 0.7, 0.1 * card->period);
        card->period *= 1 + either_way(trial, sometimes(trial, 0.3, 0.3));
    }
    if (trial->model.readout_count == 2)
        card->gain_error = either_way(trial, sometimes(trial, 0.5, 0.04));
}

static double foreign_load(struct sim_trial *trial)
{
    if (trial->now >= trial->foreign_until) {
        trial->foreign_on = sim_uniform(&trial->random) < 0.5;
        trial->foreign_until = trial->now - 0.5 * log(1 - sim_uniform(&trial->random));
    }
    return trial->foreign_on ? trial->foreign_watts : 0;
}

void sim_trial_make_real(struct sim_trial *trial)
{
    struct sim_card *card = &trial->card;
    trial->call_spread = 0.02;
    trial->warming = 0.04;
    card->board_lag = 0.0002 + 0.0018 * sim_uniform(&trial->random);
    card->counter_noise = 0.003;
    if (card->period < 0.01)
        return;
    double wrong = 0.8 + 0.4 * sim_uniform(&trial->random);
    card->delay = 0.006 * sim_uniform(&trial->random);
    card->window *= wrong;
    card->lag *= wrong;
}

/* Power that rises by `ramp` of itself from the start to the end. */
static void draw(struct sim_trial *trial, double seconds, double watts, double ramp)
{
    const double wander_seconds = 0.05, cap_seconds = 0.05, warming_seconds = 15;
    bool varies =
        ramp != 0 || trial->roughness > 0 || trial->foreign_watts > 0 || trial->cap_watts > 0;
    int steps = varies ? (int)jm_clamp(seconds / 0.002, 2, 1000)
                       : 1 + (trial->warming > 0 ? (int)(seconds / 0.1) : 0);
    double begin = trial->now, step = seconds / steps, kept = exp(-step / wander_seconds);
    for (int i = 0; i < steps; i++) {
        double level = watts * (1 + ramp * ((i + 0.5) / steps - 0.5));
        trial->now = begin + i * step;
        trial->wander = kept * trial->wander + sqrt(1 - kept * kept) * sim_normal(&trial->random);
        level *= 1 + trial->roughness * trial->wander;
        level *= 1 + trial->warming * (1 - exp(-trial->now / warming_seconds));
        trial->recent_watts = level + (trial->recent_watts - level) * exp(-step / cap_seconds);
        if (trial->cap_watts > 0 && trial->recent_watts > trial->cap_watts)
            level *= trial->cap_watts / trial->recent_watts;
        sim_trace_set(trial->trace, trial->now, level + foreign_load(trial));
    }
    trial->now = begin + seconds;
}

void sim_trial_work_and_dip(struct sim_trial *trial, uint32_t path, double seconds, double watts,
                            double dip_seconds, double dip_watts)
{
    double begin = trial->now, gain = 1;
    if (path > 0) {
        require(JM_APPEND(trial->intervals,
                          (struct jm_interval){begin, begin + seconds, 1, path, .lane = 0}));
        gain *= 1 + trial->call_spread * sim_normal(&trial->random);
        gain *= 1 + (path % 2 ? trial->drift * begin : 0);
    }
    draw(trial, seconds - dip_seconds, gain * watts, path > 0 ? trial->ramp : 0);
    if (dip_seconds > 0)
        draw(trial, dip_seconds, gain * dip_watts, 0);
    trial->now = begin + seconds;
}

void sim_trial_work(struct sim_trial *trial, uint32_t path, double seconds, double watts)
{
    sim_trial_work_and_dip(trial, path, seconds, watts, 0, 0);
}

void sim_trial_alternate(struct sim_trial *trial, double seconds, double mean_length,
                         double first_watts, double second_watts)
{
    for (double end = trial->now + seconds; trial->now < end;) {
        sim_trial_work(trial, 1, -mean_length * log(1 - sim_uniform(&trial->random)), first_watts);
        sim_trial_work(trial, 2, -mean_length * log(1 - sim_uniform(&trial->random)), second_watts);
    }
}

static double reading(const struct sim_sensor *sensor, enum jm_reading_kind kind)
{
    double value = kind == JM_ENERGY_COUNTER  ? sensor->joules
                   : kind == JM_INSTANT_POWER ? sensor->instant
                   : kind == JM_AVERAGE_POWER ? sensor->average
                                              : sensor->usual;
    return floor(value * 1000) / 1000;
}

struct runner {
    struct sim_trial *trial;
    struct jm_attribution *attribution;
    size_t next_interval;
    jm_intervals batch;
    JM_ARRAY(size_t) place; /* of each path in the batch, plus 1 */
};

static void add_to_snapshot(struct runner *runner, struct jm_interval interval, double from,
                            double until)
{
    double fraction = (interval.end - interval.begin) / (until - from);
    size_t *place = &runner->place.at[interval.path];
    if (*place == 0) {
        require(JM_APPEND(runner->batch,
                          (struct jm_interval){from, until, 0, interval.path, .lane = 0}));
        *place = runner->batch.count;
    }
    runner->batch.at[*place - 1].fraction += fraction;
}

/* An interval is handed over in pieces, as a running call is. */
static void collect_intervals(struct runner *runner, double until)
{
    const struct sim_trial *trial = runner->trial;
    double from = runner->attribution->timeline.watermark;
    for (size_t i = 0; i < runner->batch.count; i++)
        runner->place.at[runner->batch.at[i].path] = 0;
    runner->batch.count = 0;
    for (size_t i = runner->next_interval; i < trial->intervals.count; i++) {
        struct jm_interval interval = trial->intervals.at[i];
        if (interval.begin >= until)
            break;
        runner->next_interval += runner->next_interval == i && interval.end <= until;
        interval.begin = jm_max(interval.begin, from);
        interval.end = jm_min(interval.end, until);
        if (interval.end > interval.begin && trial->snapshots)
            add_to_snapshot(runner, interval, from, until);
        else if (interval.end > interval.begin)
            require(JM_APPEND(runner->batch, interval));
    }
}

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

struct taken {
    int readout;
    struct jm_poll poll;
};

static void feed(struct runner *runner, const struct taken *polls, size_t count, double until,
                 double end)
{
    struct sim_trial *trial = runner->trial;
    struct jm_attribution *attribution = runner->attribution;
    if (until >= end && trial->marks_end)
        attribution->timeline.end = end;
    collect_intervals(runner, until);
    if (trial->before_feed)
        trial->before_feed(trial, attribution, until);
    double started = cpu_seconds();
    require(jm_attribution_advance(attribution, runner->batch.at, runner->batch.count, until));
    for (size_t i = 0; i < count; i++)
        jm_attribution_poll(attribution, 0, polls[i].readout, &polls[i].poll);
    jm_attribution_settle(attribution, 0, end);
    trial->fit_seconds += cpu_seconds() - started;
    if (attribution->timeline.intervals.count > trial->most_intervals)
        trial->most_intervals = attribution->timeline.intervals.count;
}

/* What other tools do: subtract the counter at the edges, or integrate the held reading. */
static void tally(struct sim_trial *trial, double end)
{
    struct sim_sensor sensor = {0};
    size_t paths = trial->parents.count;
    trial->truth = calloc(paths, sizeof(double));
    trial->plain = calloc(paths, sizeof(double));
    if (!trial->truth || !trial->plain)
        abort();
    double *counted_until = calloc(paths, sizeof(double));
    if (!counted_until)
        abort();
    trial->truth[0] = sim_trace_joules(trial->trace, 0, end);
    for (size_t i = 0; i < trial->intervals.count; i++) {
        const struct jm_interval *interval = &trial->intervals.at[i];
        int steps = (int)ceil((interval->end - interval->begin) / 1e-3);
        double plain = 0, step = (interval->end - interval->begin) / steps;
        for (int k = 0; k <= steps; k++) {
            sim_sensor_advance(&sensor, &trial->card, trial->trace, interval->begin + k * step);
            double value = reading(&sensor, trial->kinds[0]);
            if (trial->kinds[0] != JM_ENERGY_COUNTER)
                plain += k < steps ? value * step : 0;
            else
                plain += k == 0 ? -value : k == steps ? value : 0;
        }
        for (uint32_t path = interval->path; path > 0; path = trial->parents.at[path]) {
            double begin = jm_max(interval->begin, counted_until[path]);
            counted_until[path] = jm_max(begin, interval->end);
            trial->truth[path] += sim_trace_joules(trial->trace, begin, counted_until[path]);
            trial->plain[path] += plain;
        }
    }
    free(counted_until);
}

static double exponential(struct sim_trial *trial, double mean)
{
    return -mean * log(1 - sim_uniform(&trial->random));
}

/* When the daemon last read the sensor. Its clock is as unsteady as any sleeping thread's. */
static double cached_at(const struct sim_trial *trial, double now)
{
    for (int64_t turn = (int64_t)floor(now / trial->cache_period);; turn--) {
        uint64_t random = trial->card.seed * 7919 + (uint64_t)turn;
        double time = ((double)turn + 0.1 * sim_uniform(&random)) * trial->cache_period;
        if (time <= now)
            return time;
    }
}

static struct jm_poll poll_sensor(struct sim_trial *trial, struct sim_sensor *sensor, int readout,
                                  double now)
{
    double seconds = 2e-5, read_at = now + seconds / 2;
    if (trial->call_seconds > 0 || trial->stall_chance > 0) {
        seconds += trial->call_seconds * (1 + sim_uniform(&trial->random));
        seconds += sim_uniform(&trial->random) < trial->stall_chance ? 0.3 : 0;
        read_at = now + seconds * sim_uniform(&trial->random);
    }
    sim_sensor_advance(sensor, &trial->card, trial->trace,
                       trial->cache_period > 0 ? cached_at(trial, read_at) : read_at);
    return (struct jm_poll){now, now + seconds, reading(sensor, trial->kinds[readout]), false};
}

static double next_poll(struct sim_trial *trial, struct jm_pace *pace, double began, double now)
{
    double due = trial->log_interval > 0
                     ? (floor(now / trial->log_interval) + 1) * trial->log_interval
                     : jm_pace_next(pace, began, true);
    if (trial->starved > 0 && sim_uniform(&trial->random) < 0.2)
        due += exponential(trial, trial->starved);
    return jm_max(due, now) + exponential(trial, trial->poll_jitter);
}

static void take_estimate(struct sim_trial *trial, struct jm_attribution *attribution)
{
    const struct jm_timeline *timeline = &attribution->timeline;
    double started = cpu_seconds();
    require(jm_fit_estimate(attribution->channels[0].fit, timeline,
                            &(struct jm_question){.until = trial->end}, &trial->estimate));
    trial->last_fit_seconds = cpu_seconds() - started;
    int groups = jm_estimate_find_groups(&trial->estimate, timeline, trial->groups);
    require(groups < 0 ? groups : 0);
    trial->group_count = (size_t)groups;
    tally(trial, trial->end);
}

void sim_trial_run(struct sim_trial *trial)
{
    struct runner runner = {.trial = trial};
    struct sim_sensor sensor = {0};
    struct jm_pace pace;
    JM_ARRAY(struct taken) polls = {0};
    double end = trial->now, watched = trial->intervals.count
                                           ? trial->intervals.at[trial->intervals.count - 1].begin
                                           : 0;
    trial->end = end;
    sim_trial_work(trial, 0, 3, trial->card.idle_watts);
    require(jm_attribution_new(
        &runner.attribution,
        &(struct jm_attribution_options){.channels = 1, .epoch_updates = trial->epoch_updates}));
    require(jm_attribution_add_channel(runner.attribution, trial->card.name, &trial->model, 1));
    struct jm_timeline *timeline = &runner.attribution->timeline;
    struct jm_fit *fit = runner.attribution->channels[0].fit;
    for (size_t path = 1; path < trial->parents.count; path++)
        require(jm_timeline_add_path(timeline, trial->parents.at[path],
                                     path < trial->names.count ? trial->names.at[path] : 0));
    require(JM_EXTEND(runner.place, trial->parents.count));
    if (trial->parents.count == 2 && trial->intervals.count > 0)
        jm_fit_follow(fit, 0, watched, trial->intervals.at[trial->intervals.count - 1].end);
    jm_pace_init(&pace, &trial->model, 0);
    pace.random = trial->random;

    for (double now = 0, settled = -1; settled < end; trial->polls++) {
        double began = now;
        for (int readout = 0; readout < trial->model.readout_count; readout++) {
            struct taken taken = {readout, poll_sensor(trial, &sensor, readout, now)};
            jm_pace_observe(&pace, readout, &taken.poll);
            require(JM_APPEND(polls, taken));
            now = taken.poll.after;
        }
        struct jm_filter filter = trial->model.readouts[0];
        filter.period = jm_pace_period(&pace, 0);
        settled = now - jm_filter_settling(&filter);
        if (now - timeline->watermark >= trial->drain || settled >= end) {
            feed(&runner, polls.at, polls.count, now, end);
            polls.count = 0;
        }
        now = next_poll(trial, &pace, began, now);
    }
    (trial->conclude ? trial->conclude : take_estimate)(trial, runner.attribution);
    jm_attribution_free(runner.attribution);
    free(runner.batch.at);
    free(runner.place.at);
    free(polls.at);
}

double sim_trial_error(const struct sim_trial *trial, uint32_t path)
{
    return trial->estimate.paths.at[path].inclusive.value / trial->truth[path] - 1;
}

bool sim_trial_holds(const struct sim_trial *trial, uint32_t path)
{
    struct jm_quantity energy = trial->estimate.paths.at[path].inclusive;
    return fabs(energy.value - trial->truth[path]) <= energy.uncertainty;
}
