/* joulemark bench: repeats commands in turn, and compares their time and energy. */
#include "base/number.h"
#include "base/random.h"
#include "cli/bench/findings.h"
#include "cli/bench/options.h"
#include "cli/bench/runs.h"
#include "cli/common/outputs.h"
#include "cli/common/progress.h"
#include "cli/common/session.h"
#include "cli/common/status.h"
#include "report/waveform.h"
#include "sources/condition.h"

#include <stdlib.h>
#include <string.h>

static const double SAVE_INTERVAL = 0.5, CONVERGED_BINS = 0.05;

struct bench {
    struct cli_bench_plan plan;
    struct cli_runs runs;
    struct cli_progress progress;
    struct cli_disturbances disturbances;
    struct jm_result result;
    size_t *order;
    double next_save, next_fold;
};

/* Every line is tried before any is run, so that a typing mistake costs no time. */
static int check_lines(struct bench *bench)
{
    const struct cli_bench_plan *plan = &bench->plan;
    int status = 0;
    for (size_t i = 0; i < 2 + plan->commands.count * CLI_NAME && status == 0; i++) {
        const char *line = i == 0 ? plan->setup
                           : i == 1
                               ? plan->cleanup
                               : plan->commands.at[(i - 2) / CLI_NAME].texts[(i - 2) % CLI_NAME];
        jm_strings words = {0};
        status = line ? cli_bench_words(plan, line, &words, &bench->disturbances.wants_shell) : 0;
        jm_strings_free(&words);
    }
    return status;
}

/* A gate on a total that lacks a channel could pass what it should not. */
static int check_sensors(const struct bench *bench)
{
    const struct cli_bench_plan *plan = &bench->plan;
    bool gates_energy = !isnan(plan->gate.threshold) && plan->gate.metric == JM_METRIC_ENERGY;
    jm_channel_set total;
    int status = cli_check_required(&plan->options, &bench->runs.session);
    if (status == 0 && gates_energy &&
        (status = cli_check_required(&(struct cli_options){.required = "total"},
                                     &bench->runs.session)) != 0)
        return cli_fail(CLI_NO_SENSOR,
                        "%s To judge time instead, give --metric time. Or choose only channels "
                        "that can be read, with --channels.",
                        jm_last_error());
    if (status == 0 && plan->waveform &&
        (status = jm_session_resolve(&bench->runs.session, "total", &total)) == 0 &&
        !bench->runs.meter)
        status = jm_fail(ENODEV, "--waveform needs a sensor: an estimate from CPU time cannot show "
                                 "the power inside a run");
    return status == 0 ? 0 : cli_pass_on(status == -ENODEV ? CLI_NO_SENSOR : CLI_BAD_INPUT);
}

/* Saving takes no more than a tenth of the time, however many runs there are. */
static void save_so_far(struct bench *bench)
{
    const struct cli_options *options = &bench->plan.options;
    double began = jm_now();
    if (!cli_has_outputs(options) || began < bench->next_save)
        return;
    if (cli_runs_collect(&bench->runs, false, &bench->result) == 0 &&
        cli_complete_result(options, &bench->result) == 0 &&
        jm_result_warn(&bench->result, "unfinished: this was saved while the benchmark ran.") ==
            0) {
        bench->result.is_unfinished = true;
        cli_save_files(options, &bench->result);
        bench->result.is_unfinished = false;
    }
    bench->next_save =
        jm_now() + jm_max(bench->runs.benchmarks.at[0].runs.count < 3 ? 0 : SAVE_INTERVAL,
                          10 * (jm_now() - began));
}

static bool run_round(struct bench *bench, bool counted)
{
    size_t count = bench->plan.commands.count;
    for (size_t i = 0; i < count; i++) {
        if (!cli_runs_run(&bench->runs, bench->order[i], counted))
            return false;
        if (counted)
            save_so_far(bench);
    }
    return true;
}

/* Each order is followed by its reverse, which cancels a steady drift, and then drawn anew. */
static void reorder(struct bench *bench, uint64_t rounds_done)
{
    size_t count = bench->plan.commands.count, *order = bench->order;
    for (size_t i = count - 1; i >= (rounds_done % 2 ? (count + 1) / 2 : 1); i--) {
        size_t other = rounds_done % 2 ? count - 1 - i
                                       : (size_t)((double)(i + 1) * jm_random(&bench->runs.random)),
               kept = order[i];
        order[i] = order[other];
        order[other] = kept;
    }
}

/* Each check has to wait for the sensors, so the checks come at ever longer intervals. */
static bool waveforms_have_converged(struct bench *bench, double elapsed)
{
    struct jm_waveform waveform;
    if (elapsed < bench->next_fold)
        return false;
    bench->next_fold = 1.5 * elapsed;
    bool converged = cli_runs_collect(&bench->runs, true, &bench->result) == 0;
    for (size_t i = 0; i < bench->plan.commands.count && converged; i++)
        converged = cli_runs_fold(&bench->runs, i, &bench->result, &waveform) == 0 &&
                    jm_waveform_has_converged(&waveform, CONVERGED_BINS);
    return converged;
}

static void begin_progress(struct bench *bench)
{
    const struct cli_bench_plan *plan = &bench->plan;
    cli_progress_begin(&bench->progress, plan->style == CLI_STYLE_AUTO && !plan->shows_output &&
                                             !plan->options.quiet);
    bench->progress.shown |= plan->style == CLI_STYLE_FULL || plan->style == CLI_STYLE_NOCOLOR;
}

/* The number of rounds never depends on the difference seen so far, as that would bias the gate. */
static void repeat(struct bench *bench)
{
    const struct cli_bench_plan *plan = &bench->plan;
    double began = jm_now(), seconds = plan->seconds * (double)plan->commands.count;
    begin_progress(bench);
    bench->next_fold = 3;
    for (uint64_t rounds = 0; rounds < plan->most_runs;) {
        char label[32];
        double elapsed = jm_now() - began;
        double done = jm_max(jm_min((double)rounds / (double)plan->least_runs, elapsed / seconds),
                             (double)rounds / (double)plan->most_runs);
        if (done >= 1 ||
            (plan->waveform && rounds >= plan->least_runs && plan->least_runs < plan->most_runs &&
             waveforms_have_converged(bench, elapsed)))
            break;
        jm_format_into(label, sizeof label, "round %llu", (unsigned long long)rounds + 1);
        cli_progress_show(&bench->progress, label, done);
        if (!run_round(bench, true))
            break;
        reorder(bench, ++rounds);
    }
}

static void measure(struct bench *bench)
{
    struct cli_runs *runs = &bench->runs;
    jm_channel_set channels = jm_session_channels(&runs->session);
    begin_progress(bench);
    bool going = cli_runs_idle(runs) && cli_runs_run_unmeasured(runs, bench->plan.setup);
    bool is_set_up = going;
    for (uint64_t round = 0; round < bench->plan.warmup && going; round++) {
        cli_progress_show(&bench->progress, "warming up",
                          (double)round / (double)bench->plan.warmup);
        going = run_round(bench, false);
    }
    bench->disturbances.loads[0] = cli_load_now(runs->children_cpu_seconds);
    struct jm_condition before = jm_machine_condition(&runs->session.machine, channels);
    if (going)
        repeat(bench);
    struct jm_condition after = jm_machine_condition(&runs->session.machine, channels);
    bench->disturbances.throttled =
        after.slowed_by & JM_THROTTLED || after.throttle_events > before.throttle_events;
    bench->disturbances.loads[1] = cli_load_now(runs->children_cpu_seconds);
    cli_progress_erase(&bench->progress);

    int failure = runs->failure, signal = runs->child.interrupted_by;
    runs->failure = runs->child.interrupted_by = 0;
    cli_runs_run_unmeasured(runs, is_set_up ? bench->plan.cleanup : NULL);
    runs->failure = failure != 0 ? failure : runs->failure;
    runs->child.interrupted_by = signal;
}

/* The first command's waveform goes to the path, such as w.csv, and the second's to w.2.csv. */
static int save_waveform(struct bench *bench, size_t command)
{
    struct jm_result_waveform named = {.name = strdup(bench->result.benchmarks.at[command].name)};
    int status = named.name ? cli_runs_fold(&bench->runs, command, &bench->result, &named.waveform)
                            : jm_out_of_memory();
    if (status != 0 || (status = JM_APPEND(bench->result.waveforms, named)) != 0) {
        free(named.name);
        return status;
    }
    const char *path = bench->plan.waveform, *dot = strrchr(path, '.');
    dot = dot && !strchr(dot, '/') ? dot : path + strlen(path);
    char *numbered = jm_format("%.*s.%zu%s", (int)(dot - path), path, command + 1, dot);
    status = numbered ? jm_waveform_save(&named.waveform, command == 0 ? path : numbered)
                      : jm_out_of_memory();
    free(numbered);
    return status;
}

static int conclude(struct bench *bench)
{
    const struct cli_bench_plan *plan = &bench->plan;
    struct jm_result *result = &bench->result;
    int signal = bench->runs.child.interrupted_by,
        status = signal != 0 ? 128 + signal : bench->runs.failure;
    size_t done = 0;
    for (size_t i = 0; i < plan->commands.count; i++)
        done += bench->runs.benchmarks.at[i].runs.count;
    if (done == 0)
        return status;
    if (cli_runs_collect(&bench->runs, true, result) != 0 ||
        cli_bench_warn(plan, bench->disturbances, result) != 0 ||
        (status != 0 &&
         jm_result_warn(result, "unfinished: %s, and these are the runs before that.",
                        signal != 0 ? "it was interrupted" : "a command failed") != 0))
        return cli_pass_on(CLI_BAD_INPUT);
    result->is_unfinished = status != 0;
    if (status == 0)
        status = cli_gate_benchmarks(plan->gate, result);
    for (size_t i = 0; plan->waveform && i < plan->commands.count; i++) {
        if (save_waveform(bench, i) != 0)
            status = cli_pass_on(status != 0 ? status : CLI_BAD_INPUT);
    }
    if (cli_write_outputs(&plan->options, result, stdout) != 0 && status == 0)
        status = CLI_BAD_INPUT;
    return status == 0 && cli_check_delivered(&plan->options, &bench->runs.session, result) != 0
               ? cli_pass_on(CLI_NO_SENSOR)
               : status;
}

static int carry_out(struct bench *bench)
{
    size_t count = bench->plan.commands.count;
    if (check_lines(bench) != 0)
        return cli_pass_on(CLI_BAD_INPUT);
    bench->order = calloc(count, sizeof *bench->order);
    int status = cli_runs_open(&bench->runs, &bench->plan) == 0 && bench->order
                     ? check_sensors(bench)
                     : cli_pass_on(CLI_BAD_INPUT);
    if (status == 0 && bench->order) {
        for (size_t i = 0; i < count; i++)
            bench->order[i] = i;
        measure(bench);
        status = conclude(bench);
    }
    cli_runs_close(&bench->runs);
    jm_result_free(&bench->result);
    free(bench->order);
    return status;
}

static int bench_command(const struct cli_command *command, int argc, char **argv)
{
    static struct bench bench;
    int parsed = cli_bench_plan_read(&bench.plan, command, argc, argv);
    int status = parsed == 0 ? carry_out(&bench) : parsed < 0 ? CLI_BAD_INPUT : 0;
    cli_bench_plan_free(&bench.plan);
    return status;
}

const struct cli_command cli_bench = {
    .name = "bench",
    .summary = "repeat commands in turn, and compare their time and energy",
    .run = bench_command,
    .options = cli_bench_options,
    .syntax = CLI_OPERANDS_IN_ORDER,
    .take_operand = cli_bench_take_command,
    .usage = "Usage: joulemark bench [OPTION]... 'COMMAND' ['COMMAND']...\n"
             "\n"
             "Runs the commands in turn, many times. Gives each one's time and energy per run, and "
             "how it\n"
             "differs from the first command, with 95 % intervals.\n"
             "\n"
             "It takes hyperfine's options. Unlike there, no shell is used unless you ask for one, "
             "the first\n"
             "command is the reference, and --setup and --cleanup run only once.\n",
    .notes =
        "Exits with 1 for a regression, 2 for bad usage, 3 if a needed sensor is missing, 4 if a\n"
        "command fails, and 5 if the gate is inconclusive.\n\n"
        "Examples:\n"
        "  joulemark bench -w 1 -L level 1,6,9 'gzip -{level} -c big.tar'\n"
        "  joulemark bench --fail-above 3% ./solver-old ./solver-new\n",
};
