#include "cli/bench/runs.h"

#include "base/number.h"
#include "base/random.h"

#include <stdlib.h>

/* A run of this many updates, and at least this long, is measured on its own. */
static const double OWN_UPDATES = 3, OWN_SECONDS = 0.03;

static const char IDLE[] = "idle", ASIDE[] = "aside";

static int add_benchmarks(struct cli_trials *trials)
{
    const struct cli_bench_plan *plan = trials->plan;
    int status = JM_EXTEND(trials->benchmarks, plan->contenders.count);
    for (size_t i = 0; i < trials->benchmarks.count && status == 0; i++) {
        struct jm_benchmark *benchmark = &trials->benchmarks.at[i];
        benchmark->pooled_watts = JM_MISSING;
        benchmark->name = strdup(plan->contenders.at[i].texts[CLI_NAME]);
        benchmark->command = strdup(plan->contenders.at[i].texts[CLI_MEASURED]);
        status = benchmark->name && benchmark->command ? 0 : jm_out_of_memory();
    }
    return status;
}

static bool is_estimated(const struct cli_trials *trials)
{
    const struct jm_channel *estimate =
        jm_machine_find(&trials->session.machine, JM_KIND_ESTIMATE, 0);
    return estimate && estimate->in_total;
}

int cli_trials_open(struct cli_trials *trials, const struct cli_bench_plan *plan)
{
    *trials = (struct cli_trials){.plan = plan, .random = jm_clock_ticks()};
    jm_folding_init(&trials->folding, NULL);
    cli_child_watch_signals(&trials->child);
    int status = add_benchmarks(trials);
    if (status != 0 || (status = cli_open_session(&plan->options, &trials->session)) != 0)
        return status;
    jm_channel_set total = 0;
    if (!is_estimated(trials) && jm_session_resolve(&trials->session, "total", &total) == 0)
        status = jm_energy_meter_open(&trials->meter, &trials->session, "total");
    JM_FOR_EACH_CHANNEL (c, total &= jm_session_channels(&trials->session))
        trials->period =
            jm_max(trials->period, trials->session.machine.channels.at[c].model.readouts[0].period);
    struct jm_measurement_options measurement = {
        .channels = total,
        .is_experiment = true,
        .recorder = plan->waveform ? &trials->folding.recorder : NULL};
    return status == 0 ? jm_profile_new(&trials->profile, &trials->session, &measurement) : status;
}

void cli_trials_close(struct cli_trials *trials)
{
    jm_meter_close(trials->meter);
    jm_profile_free(trials->profile);
    jm_session_close(&trials->session);
    jm_folding_free(&trials->folding);
    for (size_t i = 0; i < trials->benchmarks.count; i++)
        jm_benchmark_free(&trials->benchmarks.at[i]);
    free(trials->benchmarks.at);
}

static bool goes_on(const struct cli_trials *trials)
{
    return trials->failure == 0 && trials->child.interrupted_by == 0;
}

static bool check(struct cli_trials *trials, int status, int exit_status)
{
    if (status != 0 && trials->failure == 0)
        trials->failure = cli_pass_on(exit_status);
    return goes_on(trials);
}

/* The commands' regions are known by number, since two may have one name. */
static void name_region(size_t contender, char name[24])
{
    jm_format_into(name, 24, "%zu", contender);
}

/* `path_number` is for the waveform. Returns the seconds that it took. */
static double execute(struct cli_trials *trials, const char *line, const char *region,
                      uint32_t path_number, struct jm_meter *meter)
{
    jm_strings words = {0};
    bool wants_shell = false;
    struct jm_lane *lane = jm_profile_lane(trials->profile);
    double seconds = 0;
    if (check(trials, lane ? cli_bench_words(trials->plan, line, &words, &wants_shell) : -ENOMEM,
              CLI_BAD_INPUT) &&
        lane) {
        if (meter)
            jm_meter_start(meter);
        int status = jm_lane_begin(lane, region);
        double began = jm_now();
        if (status == 0 &&
            (status = cli_child_spawn(&trials->child, words.at, trials->plan->shows_output)) == 0)
            cli_child_wait(&trials->child, INFINITY);
        seconds = jm_now() - began;
        check(trials, status, CLI_COMMAND_FAILED);
        jm_lane_end(lane, region);
        if (meter)
            jm_meter_stop(meter);
        trials->children_cpu_seconds += cli_timeval_seconds(trials->child.usage.ru_utime) +
                                        cli_timeval_seconds(trials->child.usage.ru_stime);
        if (trials->plan->waveform)
            check(trials,
                  jm_folding_add_call(&trials->folding, began - trials->profile->begin,
                                      began + seconds - trials->profile->begin, path_number),
                  CLI_BAD_INPUT);
    }
    jm_strings_free(&words);
    return seconds;
}

static bool accept_status(struct cli_trials *trials, const char *line, bool measured)
{
    if (!goes_on(trials) || trials->child.status == 0 ||
        (measured && trials->plan->ignores_failure))
        return goes_on(trials);
    trials->failure = cli_fail(
        CLI_COMMAND_FAILED, "\"%s\" failed with status %d. --show-output shows what it prints%s.",
        line, trials->child.status, measured ? ", and --ignore-failure goes on all the same" : "");
    return false;
}

bool cli_trials_run_aside(struct cli_trials *trials, const char *line)
{
    if (line && goes_on(trials))
        execute(trials, line, ASIDE, UINT32_MAX, NULL);
    return line ? accept_status(trials, line, false) : goes_on(trials);
}

static struct jm_quantity energy_of_run(struct cli_trials *trials, const struct jm_run_sample *run)
{
    jm_reading reading;
    if (is_estimated(trials))
        return (struct jm_quantity){trials->session.machine.watts_per_core *
                                        (run->user_seconds + run->system_seconds),
                                    0, JM_ESTIMATED};
    if (!trials->meter)
        return JM_MISSING;
    bool on_its_own = run->seconds >= jm_max(OWN_UPDATES * trials->period, OWN_SECONDS) &&
                      jm_meter_read(trials->meter, &reading) == 0;
    /* Pauses of random length put the runs at all phases of the sensor, and vary their mix. */
    if (!on_its_own || trials->plan->waveform)
        cli_child_rest(&trials->child, jm_min(2 * run->seconds, jm_max(trials->period, 0.02)) *
                                           jm_random(&trials->random));
    return on_its_own ? (struct jm_quantity){reading.value, reading.uncertainty, reading.flags}
                      : JM_MISSING;
}

bool cli_trials_run(struct cli_trials *trials, size_t contender, bool counted)
{
    char *const *texts = trials->plan->contenders.at[contender].texts;
    char region[24];
    name_region(contender, region);
    if (!cli_trials_run_aside(trials, texts[CLI_PREPARE]))
        return false;
    struct jm_run_sample run = {
        .seconds = execute(trials, texts[CLI_MEASURED], counted ? region : ASIDE,
                           counted ? (uint32_t)contender + 1 : UINT32_MAX, trials->meter)};
    if (!accept_status(trials, texts[CLI_MEASURED], true))
        return false;
    run.status = trials->child.status;
    run.user_seconds = cli_timeval_seconds(trials->child.usage.ru_utime);
    run.system_seconds = cli_timeval_seconds(trials->child.usage.ru_stime);
    if (counted) {
        run.joules = energy_of_run(trials, &run);
        check(trials, JM_APPEND(trials->benchmarks.at[contender].runs, run), CLI_BAD_INPUT);
    }
    return cli_trials_run_aside(trials, texts[CLI_CONCLUDE]);
}

bool cli_trials_idle(struct cli_trials *trials)
{
    struct jm_lane *lane = jm_profile_lane(trials->profile);
    if (trials->meter && check(trials, lane ? jm_lane_begin(lane, IDLE) : -ENOMEM, CLI_BAD_INPUT) &&
        lane) {
        cli_child_rest(&trials->child, jm_clamp(6 * trials->period, 0.25, 5));
        jm_lane_end(lane, IDLE);
    }
    return goes_on(trials);
}

static struct jm_quantity watts_in(const struct jm_result *profile, const char *name)
{
    const struct jm_result_region *region = jm_result_find_region(profile, JM_TOP_LEVEL, name);
    struct jm_quantity energy =
        region ? jm_result_total(profile, region, JM_INCLUSIVE) : JM_MISSING;
    energy.flags &= ~(uint32_t)JM_UNSYNCHRONISED;
    return region && !(energy.flags & JM_GAP)
               ? jm_quantity_ratio(energy, jm_exactly(region->seconds))
               : JM_MISSING;
}

static int copy_benchmark(struct jm_result *result, const struct jm_benchmark *benchmark)
{
    if (JM_EXTEND(result->benchmarks, result->benchmarks.count + 1) != 0)
        return -ENOMEM;
    struct jm_benchmark *copy = &result->benchmarks.at[result->benchmarks.count - 1];
    copy->pooled_watts = benchmark->pooled_watts;
    copy->name = strdup(benchmark->name);
    copy->command = strdup(benchmark->command);
    if (!copy->name || !copy->command || JM_EXTEND(copy->runs, benchmark->runs.count) != 0)
        return jm_out_of_memory();
    for (size_t i = 0; i < copy->runs.count; i++)
        copy->runs.at[i] = benchmark->runs.at[i];
    return jm_benchmark_summarise(
        copy, copy == result->benchmarks.at ? NULL : result->benchmarks.at, result->idle_watts);
}

int cli_trials_collect(struct cli_trials *trials, bool pooled, struct jm_result *result)
{
    jm_result_free(result);
    jm_result_init(result, JM_RESULT_BENCH);
    result->seconds = jm_now() - trials->profile->begin;
    int status = pooled ? jm_profile_collect(trials->profile, (struct jm_collection){0}, result)
                        : jm_session_describe(&trials->session, result);
    result->idle_watts = watts_in(result, IDLE);
    for (size_t i = 0; i < trials->benchmarks.count && status == 0; i++) {
        char region[24];
        name_region(i, region);
        trials->benchmarks.at[i].pooled_watts = watts_in(result, region);
        status = copy_benchmark(result, &trials->benchmarks.at[i]);
    }
    jm_result_forget_regions(result);
    return status;
}

int cli_trials_fold(struct cli_trials *trials, size_t contender, const struct jm_result *result,
                    struct jm_waveform *waveform)
{
    const char *names[JM_MAX_CHANNELS];
    size_t count = 0;
    JM_FOR_EACH_CHANNEL (c, trials->profile->measurement_options.channels)
        names[count++] = trials->session.machine.channels.at[c].name;
    return jm_folding_solve(&trials->folding, (uint32_t)contender + 1, names, count,
                            result->benchmarks.at[contender].watts, waveform);
}
