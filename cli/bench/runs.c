#include "cli/bench/runs.h"

#include "attribute/cpu_estimate.h"
#include "base/number.h"
#include "base/random.h"
#include "bench/parts.h"
#include "bench/run_energy.h"
#include "bench/summary.h"
#include "cli/bench/regions.h"
#include "cli/common/session.h"
#include "cli/common/status.h"
#include "result/labels.h"

#include <stdlib.h>
#include <string.h>

static const char IDLE[] = "idle", UNMEASURED[] = "unmeasured";

static bool has_output(const struct cli_bench_command *command, const char *word)
{
    return command->texts[CLI_STDOUT] && strcmp(command->texts[CLI_STDOUT], word) == 0;
}

static int add_benchmarks(struct cli_runs *runs)
{
    const struct cli_bench_plan *plan = runs->plan;
    int status = JM_EXTEND(runs->benchmarks, plan->commands.count);
    for (size_t i = 0; i < runs->benchmarks.count && status == 0; i++) {
        struct jm_benchmark *benchmark = &runs->benchmarks.at[i];
        benchmark->pooled_watts = JM_MISSING;
        const struct cli_bench_command *command = &plan->commands.at[i];
        benchmark->name = strdup(command->full_name);
        benchmark->plain_name = strdup(command->texts[CLI_NAME]);
        benchmark->command = strdup(command->texts[CLI_MEASURED]);
        status =
            benchmark->name && benchmark->plain_name && benchmark->command ? 0 : jm_out_of_memory();
        for (size_t p = 0; p < command->parameters.count && status == 0; p++)
            status = jm_strings_add(&benchmark->parameters, strdup(command->parameters.at[p]));
        if (status == 0 && has_output(command, "pipe"))
            status = cli_drain_open(&runs->drain);
    }
    return status;
}

static bool is_estimated(const struct cli_runs *runs)
{
    const struct jm_channel *estimate =
        jm_machine_find(&runs->session.machine, JM_KIND_ESTIMATE, 0);
    return estimate && estimate->in_total;
}

int cli_runs_open(struct cli_runs *runs, const struct cli_bench_plan *plan)
{
    *runs = (struct cli_runs){.plan = plan, .random = jm_clock_ticks()};
    jm_folding_init(&runs->folding, NULL);
    int status = cli_child_open(&runs->child, &plan->options, NULL);
    if (status != 0 || (status = add_benchmarks(runs)) != 0 ||
        (status = cli_open_session(&plan->options, 0, &runs->session)) != 0)
        return status;
    jm_channel_set total = 0;
    if (!is_estimated(runs) && jm_session_resolve(&runs->session, "total", &total) == 0)
        status = jm_energy_meter_open(&runs->meter, &runs->session, "total");
    JM_FOR_EACH_CHANNEL (c, total &= jm_session_channels(&runs->session))
        runs->period =
            jm_max(runs->period, runs->session.machine.channels.at[c].model.readouts[0].period);
    struct jm_measurement_options measurement = {
        .channels = total,
        .is_experiment = true,
        .recorder = plan->waveform ? &runs->folding.recorder : NULL};
    return status == 0 ? jm_profile_new(&runs->profile, &runs->session, &measurement) : status;
}

void cli_runs_close(struct cli_runs *runs)
{
    cli_child_close(&runs->child);
    cli_drain_close(&runs->drain);
    jm_strings_free(&runs->warnings);
    jm_meter_close(runs->meter);
    jm_profile_free(runs->profile);
    jm_session_close(&runs->session);
    jm_folding_free(&runs->folding);
    for (size_t i = 0; i < runs->benchmarks.count; i++)
        jm_benchmark_free(&runs->benchmarks.at[i]);
    free(runs->benchmarks.at);
}

static bool goes_on(const struct cli_runs *runs)
{
    return runs->failure == 0 && runs->child.interrupted_by == 0;
}

/* Reports the first failure, and keeps its exit status. Returns whether the benchmark goes on. */
static bool check(struct cli_runs *runs, int status, int exit_status)
{
    if (status != 0 && runs->failure == 0)
        runs->failure = cli_pass_on(exit_status);
    return goes_on(runs);
}

/* What to add to the message of a line that failed. */
static const char *shell_advice(const struct cli_runs *runs, const char *line)
{
    jm_strings words = {0};
    bool wants_shell = false;
    cli_bench_words(runs->plan, line, &words, &wants_shell);
    jm_strings_free(&words);
    return wants_shell ? " It ran without a shell: for |, ;, >, $ or NAME=VALUE, give --shell sh."
                       : "";
}

/* The commands' regions are known by number, since two may have one name. */
static void name_region(size_t command, char name[24])
{
    jm_format_into(name, 24, "%zu", command);
}

/*
 * Runs a line as one call of a region, and returns the seconds that it took. `path_number` tells
 * the waveform whose run it is. The meter may be NULL.
 */
static double execute(struct cli_runs *runs, const char *line, const char *region,
                      uint32_t path_number, struct jm_meter *meter, struct cli_spawning how)
{
    jm_strings words = {0};
    bool wants_shell = false;
    struct jm_lane *lane = jm_profile_lane(runs->profile);
    double seconds = 0;
    if (check(runs, lane ? cli_bench_words(runs->plan, line, &words, &wants_shell) : -ENOMEM,
              CLI_BAD_INPUT) &&
        lane) {
        if (meter)
            jm_meter_start(meter);
        int status = jm_lane_begin(lane, region);
        double began = jm_now();
        if (status == 0 && (status = cli_child_spawn(&runs->child, words.at, how)) == 0)
            cli_child_wait(&runs->child, INFINITY);
        seconds = jm_now() - began;
        if (status != 0)
            runs->failure =
                cli_fail(CLI_COMMAND_FAILED, "%s.%s", jm_last_error(), shell_advice(runs, line));
        jm_lane_end(lane, region);
        if (meter)
            jm_meter_stop(meter);
        runs->children_cpu_seconds += runs->child.user_seconds + runs->child.system_seconds;
        if (runs->plan->waveform)
            check(runs,
                  jm_folding_add_call(&runs->folding, began - runs->profile->begin,
                                      began + seconds - runs->profile->begin, path_number),
                  CLI_BAD_INPUT);
    }
    jm_strings_free(&words);
    return seconds;
}

static bool accept_status(struct cli_runs *runs, const char *line, bool measured)
{
    if (!goes_on(runs) || runs->child.status == 0 || (measured && runs->plan->ignores_failure))
        return goes_on(runs);
    runs->failure = cli_fail(
        CLI_COMMAND_FAILED, "\"%s\" failed with status %d. --show-output shows what it prints%s.%s",
        line, runs->child.status, measured ? ", and --ignore-failure goes on all the same" : "",
        shell_advice(runs, line));
    return false;
}

bool cli_runs_run_unmeasured(struct cli_runs *runs, const char *line)
{
    if (line && goes_on(runs))
        execute(runs, line, UNMEASURED, UINT32_MAX, NULL,
                (struct cli_spawning){.shows_output = runs->plan->shows_output});
    return line ? accept_status(runs, line, false) : goes_on(runs);
}

static struct jm_quantity energy_of_run(struct cli_runs *runs, const struct jm_run_sample *run)
{
    jm_reading reading;
    if (is_estimated(runs))
        return jm_quantity_times(runs->session.machine.estimated_watts,
                                 run->user_seconds + run->system_seconds);
    if (!runs->meter)
        return JM_MISSING;
    bool on_its_own = jm_run_is_measurable(run->seconds, runs->period) &&
                      jm_meter_read(runs->meter, &reading) == 0;
    if (!on_its_own || runs->plan->waveform)
        cli_child_rest(&runs->child, jm_run_pause(run->seconds, runs->period, &runs->random));
    return on_its_own ? (struct jm_quantity){reading.value, reading.uncertainty, reading.flags}
                      : JM_MISSING;
}

static int keep_regions(struct cli_runs *runs, struct cli_run_regions *regions,
                        struct jm_benchmark *benchmark)
{
    struct jm_result result;
    jm_result_init(&result, JM_RESULT_RUN);
    int status = cli_run_regions_collect(regions, &result);
    if (status > 0) {
        /* Its span is a millisecond or so longer than the run, in which the work was done. */
        double seconds = benchmark->runs.at[benchmark->runs.count - 1].seconds;
        for (struct jm_result_channel *channel = result.channels.at;
             channel < JM_END(result.channels); channel++)
            channel->energy = jm_quantity_times(channel->energy, seconds / result.seconds);
        result.seconds = seconds;
        result.user_seconds = runs->child.user_seconds;
        result.system_seconds = runs->child.system_seconds;
        jm_result_estimate_from_cpu_time(&result, runs->session.machine.estimated_watts, 0);
        status = jm_benchmark_add_regions(benchmark, &result);
    }
    if (runs->warnings.count == 0) {
        runs->warnings = result.warnings;
        result.warnings = (jm_strings){0};
    }
    jm_result_free(&result);
    return status;
}

/* `regions` is NULL if they are not followed. */
static void measure_run(struct cli_runs *runs, size_t command, bool counted,
                        struct cli_run_regions *regions, const cli_environment *environment)
{
    const struct cli_bench_command *planned = &runs->plan->commands.at[command];
    struct jm_benchmark *benchmark = &runs->benchmarks.at[command];
    struct cli_spawning how = {
        runs->plan->input, runs->plan->shows_output || has_output(planned, "inherit"),
        has_output(planned, "pipe") ? &runs->drain.ends[1] : NULL, regions ? environment : NULL};
    char region[24];
    name_region(command, region);
    struct jm_run_sample run = {
        .seconds = execute(runs, planned->texts[CLI_MEASURED], counted ? region : UNMEASURED,
                           counted ? (uint32_t)command + 1 : UINT32_MAX, runs->meter, how),
        .joules = JM_MISSING};
    if (!accept_status(runs, planned->texts[CLI_MEASURED], true) || !counted)
        return;
    run.status = runs->child.status;
    run.user_seconds = runs->child.user_seconds;
    run.system_seconds = runs->child.system_seconds;
    run.peak_bytes = runs->child.peak_bytes;
    if (!check(runs, JM_APPEND(benchmark->runs, run), CLI_BAD_INPUT))
        return;
    if (regions)
        check(runs, keep_regions(runs, regions, benchmark), CLI_BAD_INPUT);
    benchmark->runs.at[benchmark->runs.count - 1].joules = energy_of_run(runs, &run);
}

bool cli_runs_run(struct cli_runs *runs, size_t command, bool counted)
{
    char *const *texts = runs->plan->commands.at[command].texts;
    const struct jm_benchmark *benchmark = &runs->benchmarks.at[command];
    if (!cli_runs_run_unmeasured(runs, texts[CLI_PREPARE]) ||
        !check(runs, cli_bench_check_input(runs->plan), CLI_BAD_INPUT))
        return false;
    /* Following regions takes a while between runs, so the first run decides whether to go on. */
    if (benchmark->runs.count == 0 || benchmark->parts.count > 0) {
        struct cli_run_regions regions;
        cli_environment environment = {0};
        if (check(
                runs,
                cli_run_regions_open(&regions, &runs->plan->options, &runs->session, &environment),
                CLI_BAD_INPUT))
            measure_run(runs, command, counted, &regions, &environment);
        cli_run_regions_close(&regions);
        jm_strings_free(&environment);
    } else {
        measure_run(runs, command, counted, NULL, NULL);
    }
    return goes_on(runs) && cli_runs_run_unmeasured(runs, texts[CLI_CONCLUDE]);
}

bool cli_runs_idle(struct cli_runs *runs)
{
    struct jm_lane *lane = jm_profile_lane(runs->profile);
    if (runs->meter && check(runs, lane ? jm_lane_begin(lane, IDLE) : -ENOMEM, CLI_BAD_INPUT) &&
        lane) {
        cli_child_rest(&runs->child, jm_idle_seconds(runs->period));
        jm_lane_end(lane, IDLE);
    }
    return goes_on(runs);
}

int cli_runs_collect(struct cli_runs *runs, bool pooled, struct jm_result *result)
{
    jm_result_free(result);
    jm_result_init(result, JM_RESULT_BENCH);
    result->seconds = jm_now() - runs->profile->begin;
    int status = pooled ? jm_profile_collect(runs->profile, (struct jm_collection){0}, result)
                        : jm_session_describe(&runs->session, result);
    jm_result_date_now(result);
    result->idle_watts = jm_pooled_watts(result, IDLE);
    for (size_t i = 0; i < runs->benchmarks.count && status == 0; i++) {
        char region[24];
        name_region(i, region);
        runs->benchmarks.at[i].pooled_watts = jm_pooled_watts(result, region);
        status = jm_result_add_benchmark(result, &runs->benchmarks.at[i]);
    }
    for (size_t i = 0; i < runs->warnings.count && status == 0; i++)
        status = jm_result_warn(result, "%s", runs->warnings.at[i]);
    jm_result_forget_regions(result);
    return status;
}

int cli_runs_fold(struct cli_runs *runs, size_t command, const struct jm_result *result,
                  struct jm_waveform *waveform)
{
    const char *names[JM_MAX_CHANNELS];
    size_t count = 0;
    JM_FOR_EACH_CHANNEL (c, runs->profile->measurement_options.channels)
        names[count++] = runs->session.machine.channels.at[c].name;
    return jm_folding_solve(&runs->folding, (uint32_t)command + 1, names, count,
                            result->benchmarks.at[command].watts, waveform);
}
