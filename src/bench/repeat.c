#include "bench/repeat.h"

#include "base/number.h"
#include "base/workspace.h"
#include "bench/schedule.h"
#include "sources/condition.h"
#include "stats/interval.h"

static const double DEFAULT_TARGET = 0.01, DEFAULT_SECONDS = 2.85, DEFAULT_WAVEFORM_SECONDS = 20;

/* A bin is converged within this many times the target. */
static const double BIN_TARGETS = 5;

/* The temperature is steady once it has kept within a degree for this long. */
static const double STEADY_SECONDS = 5;

/* A change between the first round and the rest that is this large, and certain, is drift. */
static const double DRIFT = 0.03;

/* What the calls so far come to. */
struct totals {
    struct jm_moments seconds;
    struct jm_quantity watts, idle_watts;
};

struct bench {
    struct jm_schedule schedule;
    jm_channel_set channels; /* readable or not */
    const jm_bench_options *options;
    jm_bench_result *result;
    struct jm_waveform *waveform;
    double target, settling;
    struct jm_condition at_start;
    struct totals first, all;
    struct jm_folding folding;
};

static double now(const struct bench *bench)
{
    return bench->schedule.session->clock->now();
}

static struct jm_condition condition(const struct bench *bench)
{
    return jm_machine_condition(&bench->schedule.session->machine, bench->schedule.channels);
}

static void wait_for_steady_temperature(struct bench *bench)
{
    double deadline = now(bench) + bench->options->steady_seconds, since = now(bench),
           held = condition(bench).celsius;
    while (!isnan(held) && now(bench) - since < STEADY_SECONDS && now(bench) < deadline &&
           bench->schedule.status == 0) {
        for (double until = jm_min(deadline, now(bench) + 0.25);
             now(bench) < until && bench->schedule.status == 0;)
            jm_schedule_call_uncounted(&bench->schedule);
        double celsius = condition(bench).celsius;
        if (fabs(celsius - held) > 1) {
            held = celsius;
            since = now(bench);
        }
    }
    if (isnan(held) || now(bench) - since < STEADY_SECONDS)
        bench->result->warnings |= JM_BENCH_NOT_STEADY;
}

static struct jm_quantity mean_watts(const struct bench *bench, const struct jm_result *result,
                                     const char *name)
{
    const struct jm_result_region *region = jm_result_find_region(result, JM_TOP_LEVEL, name);
    struct jm_quantity sum = JM_MISSING;
    /* The result knows whether a whole has had to give way to its parts. */
    bool is_total = !bench->options->meter || strcmp(bench->options->meter, "total") == 0;
    if (region && is_total) {
        sum = jm_result_total(result, region, JM_INCLUSIVE);
        sum.flags &= ~(uint32_t)JM_UNSYNCHRONISED;
    }
    JM_FOR_EACH_CHANNEL (c, region && !is_total ? bench->channels : 0) {
        int index =
            jm_result_find_channel(result, bench->schedule.session->machine.channels.at[c].name);
        struct jm_quantity part = index >= 0 ? region->energy[index].of[JM_INCLUSIVE] : JM_MISSING;
        part.flags = (part.flags & ~(JM_NOT_CHARGED | JM_UNSYNCHRONISED)) |
                     (jm_is_missing(part) ? JM_PARTIAL : 0);
        sum = jm_quantity_sum(sum, part);
    }
    /* Over time that was partly missed, the energy per call is not known. */
    if (!region || jm_is_missing(sum) || sum.flags & JM_GAP)
        return (struct jm_quantity){NAN, NAN, sum.flags & JM_GAP};
    sum.flags |= bench->schedule.flags;
    return jm_quantity_ratio(sum, jm_exactly(region->seconds));
}

static int fold(struct bench *bench)
{
    const char *names[JM_MAX_CHANNELS];
    size_t count = 0;
    JM_FOR_EACH_CHANNEL (c, bench->schedule.channels)
        names[count++] = bench->schedule.session->machine.channels.at[c].name;
    return jm_folding_solve(bench->schedule.folding, 1, names, count, bench->all.watts,
                            bench->waveform);
}

static int update_totals(struct bench *bench)
{
    struct jm_condition present = condition(bench);
    if (present.slowed_by & JM_THROTTLED ||
        present.throttle_events > bench->at_start.throttle_events)
        bench->result->warnings |= JM_BENCH_THROTTLED;
    bench->all = (struct totals){bench->schedule.seconds, JM_MISSING, JM_MISSING};
    if (bench->schedule.status != 0 || !bench->schedule.channels)
        return bench->schedule.status;
    struct jm_result result;
    jm_result_init(&result, JM_RESULT_PROFILE);
    int status = jm_schedule_collect(&bench->schedule, &result);
    bench->all.watts = mean_watts(bench, &result, JM_BENCH_WORK);
    /* An estimate knows nothing of the idle machine. */
    if (!(bench->all.watts.flags & JM_MODEL_FLAGS))
        bench->all.idle_watts = mean_watts(bench, &result, JM_BENCH_PAUSE);
    jm_result_free(&result);
    if (status == 0 && bench->waveform && (status = fold(bench)) == -ENODATA)
        status = 0;
    return status;
}

static bool is_within(struct jm_quantity quantity, double target)
{
    return quantity.uncertainty <= target * quantity.value;
}

static bool has_converged(const struct bench *bench)
{
    struct jm_quantity seconds = jm_mean_of(&bench->all.seconds);
    return bench->all.seconds.count >= 5 && is_within(seconds, bench->target) &&
           (!bench->schedule.channels ||
            is_within(jm_quantity_product(bench->all.watts, seconds), bench->target)) &&
           (!bench->waveform ||
            jm_waveform_has_converged(bench->waveform, BIN_TARGETS * bench->target));
}

/* `first` made up this part of `all`. */
static bool has_drifted(struct jm_quantity first, struct jm_quantity all, double part)
{
    double change = fabs(all.value - first.value),
           noise = 2 * hypot(first.uncertainty, all.uncertainty);
    return part < 1 && change > noise && change / (1 - part) > DRIFT * all.value;
}

static void fill_result(const struct bench *bench)
{
    const struct totals *first = &bench->first, *all = &bench->all;
    jm_bench_result *result = bench->result;
    struct jm_quantity seconds = jm_mean_of(&all->seconds);
    struct jm_quantity above = {all->watts.value - all->idle_watts.value,
                                hypot(all->watts.uncertainty, all->idle_watts.uncertainty),
                                all->watts.flags};
    double part = first->seconds.total / all->seconds.total;
    seconds.flags = bench->schedule.flags;
    result->seconds = jm_quantity_to_reading(seconds);
    result->watts = jm_quantity_to_reading(all->watts);
    result->joules = jm_quantity_to_reading(jm_quantity_product(all->watts, seconds));
    result->idle_watts = jm_quantity_to_reading(all->idle_watts);
    result->watts_above_idle = jm_quantity_to_reading(above);
    result->joules_above_idle = jm_quantity_to_reading(jm_quantity_product(above, seconds));
    result->calls = all->seconds.count;
    result->converged = has_converged(bench);
    result->waveform_resolution =
        bench->waveform && bench->waveform->bins > 0 ? bench->waveform->resolution : NAN;
    if (has_drifted(jm_mean_of(&first->seconds), seconds, part) ||
        has_drifted(first->watts, all->watts, part))
        result->warnings |= JM_BENCH_DRIFTED;
}

/* Each round ends with a wait for the sensors, so a slow one gets few and long rounds. */
static int repeat(struct bench *bench, double deadline)
{
    double length = jm_max(0.05, jm_max(4 * bench->schedule.period, 2 * bench->settling)),
           overhead = bench->settling;
    int status = 0;
    for (int round = 0; status == 0; round++) {
        double last_call = deadline - overhead - bench->schedule.seconds.mean;
        bool final = now(bench) + 1.5 * length + overhead > last_call;
        jm_schedule_run(&bench->schedule, final ? last_call : now(bench) + length);
        if (bench->schedule.seconds.count < 2)
            jm_schedule_run(&bench->schedule, -INFINITY);
        double stopped = now(bench);
        status = update_totals(bench);
        overhead = jm_max(overhead, now(bench) - stopped);
        if (round == 0)
            bench->first = bench->all;
        if (final || now(bench) + overhead >= deadline || (round > 0 && has_converged(bench)))
            break;
        length *= round > 0 ? 1.5 : 1;
    }
    return status;
}

static int choose_channels(struct bench *bench, struct jm_session *session)
{
    const char *meter = bench->options->meter;
    bool timing_only = meter && strcmp(meter, "time") == 0;
    int status =
        timing_only ? 0 : jm_session_resolve(session, meter ? meter : "total", &bench->channels);
    if (timing_only || (status == -ENODEV && !meter)) {
        bench->channels = 0;
        return 0;
    }
    bench->schedule.channels = status == 0 ? bench->channels & jm_session_channels(session) : 0;
    JM_FOR_EACH_CHANNEL (c, bench->schedule.channels) {
        struct jm_feed *feed = jm_sampler_feed(session->sampler, c);
        struct jm_feed_state state = jm_feed_state(feed);
        bench->schedule.period = jm_max(bench->schedule.period, jm_max(state.period, 0.03));
        bench->schedule.lag =
            jm_max(bench->schedule.lag, jm_feed_channel(feed)->model.readouts[state.primary].lag);
        bench->settling = jm_max(bench->settling, jm_feed_settles_at(feed, &state, 0));
    }
    return status;
}

static int measure(struct bench *bench, struct jm_session *session)
{
    const jm_bench_options *options = bench->options;
    struct jm_schedule *schedule = &bench->schedule;
    struct jm_measurement_options measurement = {
        .channels = schedule->channels,
        .is_experiment = true,
        .recorder = schedule->folding ? &schedule->folding->recorder : NULL};
    if (options->steady_seconds > 0)
        wait_for_steady_temperature(bench);
    double seconds = options->max_seconds > 0 ? options->max_seconds
                     : bench->waveform        ? DEFAULT_WAVEFORM_SECONDS
                                              : DEFAULT_SECONDS;
    double deadline = now(bench) + seconds;
    bench->at_start = condition(bench);
    int status = jm_profile_new(&schedule->profile, session, &measurement);
    if (status != 0)
        return status;
    jm_schedule_warm_up(schedule, options->warmup_seconds > 0 ? options->warmup_seconds
                                                              : jm_min(0.1, seconds / 20));
    if ((status = repeat(bench, deadline)) == 0)
        fill_result(bench);
    return status;
}

static void release_bench(void *workspace)
{
    struct bench *bench = workspace;
    jm_profile_free(bench->schedule.profile);
    jm_folding_free(&bench->folding);
}

int jm_bench_repeat(struct jm_session *session, void (*work)(void *), void *arg,
                    const jm_bench_options *options, jm_bench_result *result,
                    struct jm_waveform *waveform)
{
    struct bench *bench = jm_workspace_new(sizeof *bench, release_bench);
    if (!bench)
        return -ENOMEM;
    bench->schedule = (struct jm_schedule){.session = session,
                                           .work = work,
                                           .reset = options->reset,
                                           .is_cancelled = options->is_cancelled,
                                           .arg = arg,
                                           .random = session->clock->ticks()};
    bench->options = options;
    bench->result = result;
    bench->target = options->target > 0 ? options->target : DEFAULT_TARGET;
    int status = choose_channels(bench, session);
    if (waveform)
        waveform->bins = 0;
    JM_FOR_EACH_CHANNEL (c, waveform ? bench->schedule.channels : 0) {
        if (session->machine.channels.at[c].flags & JM_MODEL_FLAGS)
            status = jm_fail(ENODEV, "a waveform needs a sensor, and an estimate is none");
    }
    if (waveform && bench->schedule.channels) {
        bench->waveform = waveform;
        bench->schedule.folding = &bench->folding;
    }
    jm_folding_init(&bench->folding, NULL);
    if (status == 0)
        status = measure(bench, session);
    jm_workspace_free(bench);
    return status;
}
