/* joulemark run: measures one run of a program. */
#include "cli/run/run.h"

#include "attribute/cpu_estimate.h"
#include "base/launcher.h"
#include "cli/common/outputs.h"
#include "cli/common/parser.h"
#include "cli/common/session.h"
#include "cli/common/status.h"
#include "cli/run/region.h"
#include "profile/collect.h"
#include "profile/profile.h"

#include <stdlib.h>
#include <unistd.h>

/* A program that ends within this time is spared the cost of a thread to drain its lanes. */
static const double SHORT_RUN_SECONDS = 0.01;

static int name_subject(const struct cli_measured_run *run, struct jm_result *result)
{
    int status = 0;
    for (char *const *word = run->subject; *word && status == 0; word++)
        status = jm_strings_add(&result->subject, strdup(*word));
    return status;
}

/*
 * On a thread of its own, since waiting for the sensors must not delay the news of the child's end.
 */
static void write_interim_report(void *arg)
{
    struct cli_measured_run *run = arg;
    struct jm_result result;
    jm_result_init(&result, JM_RESULT_RUN);
    result.is_unfinished = true;
    cli_collector_read(&run->collector);
    if (jm_profile_collect(run->profile, (struct jm_collection){0}, &result) != 0 ||
        name_subject(run, &result) != 0 ||
        cli_collector_merge(&run->collector, 0, cli_receiver_lifetimes(&run->receiver), &result) !=
            0)
        cli_pass_on(0);
    else
        cli_rank_report(&run->rank, &run->options, &result);
    jm_result_free(&result);
}

static int describe_child(const struct cli_measured_run *run, double wait, struct jm_result *result)
{
    const struct cli_child *child = &run->child;
    result->exit_status = child->status;
    result->user_seconds = child->user_seconds;
    result->system_seconds = child->system_seconds;
    result->peak_memory = child->peak_bytes;
    /* The kernel's final account is exact, where the sampler's lags. */
    jm_result_estimate_from_cpu_time(result, run->session.machine.estimated_watts, wait);
    return name_subject(run, result);
}

static int conclude(struct cli_measured_run *run)
{
    double ended = jm_now();
    struct cli_load load = cli_load_now(run->child.user_seconds + run->child.system_seconds);
    int counted = cli_telemetry_next(&run->telemetry, &run->result.counters);
    jm_ticker_stop(&run->ticker);
    cli_collector_read(&run->collector);
    double wait = jm_processes_final_wait(&run->collector.processes, ended);
    int status = jm_profile_collect(
        run->profile, (struct jm_collection){true, jm_now() - ended + wait}, &run->result);
    if (status == 0)
        status = cli_receiver_conclude(&run->receiver, &run->result);
    jm_session_pause(&run->session, false);
    /* The other ranks of a job are no background. */
    if (status == 0 && !jm_launcher_job().is_rank)
        status = cli_load_warn(run->load, load, &run->result);
    if (status != 0 || counted != 0 || describe_child(run, wait, &run->result) != 0 ||
        cli_collector_merge(&run->collector, wait, cli_receiver_lifetimes(&run->receiver),
                            &run->result) != 0 ||
        (run->conclude && run->conclude(run) != 0))
        return cli_pass_on(CLI_RUN_FAILED);
    bool failed = cli_rank_report(&run->rank, &run->options, &run->result) != 0;
    if (jm_series_close(&run->series) != 0 ||
        cli_check_delivered(&run->options, &run->session, &run->result) != 0)
        failed = cli_pass_on(true);
    return failed && run->child.status == 0 ? CLI_RUN_FAILED : run->child.status;
}

/* The program is already running, so a thread that cannot be started is only reported. */
static void await_end(struct cli_measured_run *run)
{
    if (run->every > 0 && jm_ticker_start(&run->ticker, run->every, write_interim_report, run) != 0)
        cli_pass_on(0);
    if (!run->await && cli_child_wait(&run->child, jm_now() + SHORT_RUN_SECONDS))
        return;
    if (cli_receiver_keep_draining(&run->receiver) != 0)
        cli_pass_on(0);
    if (run->await)
        run->await(run);
    else
        cli_telemetry_wait(&run->telemetry, &run->child, INFINITY);
}

static int measure(struct cli_measured_run *run)
{
    struct jm_measurement_options measurement = {
        .channels = JM_ALL_CHANNELS,
        .holdback = CLI_RUN_HOLDBACK,
        .keeps_history = true,
        .recorder = run->options.series ? &run->series.recorder : NULL};
    if (cli_open_session(&run->options, run->child.pid, &run->session) != 0 ||
        cli_check_required(&run->options, &run->session) != 0 ||
        (run->options.series && jm_series_open(&run->series, run->rank.series) != 0) ||
        cli_telemetry_open(&run->telemetry, &run->session, &run->options.counters) != 0 ||
        jm_profile_new(&run->profile, &run->session, &measurement) != 0)
        return cli_pass_on(CLI_RUN_FAILED);
    cli_receiver_start(&run->receiver, run->profile);
    if (run->start && run->start(run) != 0)
        return cli_pass_on(CLI_RUN_FAILED);
    run->load = cli_load_now(0);
    if (cli_child_start(&run->child) != 0)
        return cli_pass_on(run->child.status);
    await_end(run);
    return conclude(run);
}

static int read_every(struct cli_measured_run *run)
{
    struct cli_argument every = {
        "--every", run->every_text ? run->every_text : getenv("JOULEMARK_EVERY"), NULL};
    return every.text && *every.text ? cli_take_seconds(&run->every, &every) : 0;
}

/* Tells instrumented programs how often to hand in their regions, and with how many calls. */
static int set_child_environment(struct cli_measured_run *run, size_t calls)
{
    cli_environment *environment = &run->child.environment;
    char text[32];
    jm_format_into(text, sizeof text, "%zu", calls);
    int status = cli_environment_set(environment, "JOULEMARK_EVERY", run->every_text);
    return status == 0
               ? cli_environment_set(environment, "JOULEMARK_TRACE", calls > 0 ? text : NULL)
               : status;
}

int cli_measure_run(struct cli_measured_run *run, char **argv)
{
    size_t calls;
    if (!run->subject)
        run->subject = argv;
    if (cli_check_counters(&run->options) != 0 || cli_calls_to_record(&run->options, &calls) != 0 ||
        read_every(run) != 0 ||
        cli_rank_open(&run->rank, &run->options, &run->child.environment) != 0) {
        cli_rank_close(&run->rank);
        return cli_pass_on(CLI_RUN_FAILED);
    }

    jm_result_init(&run->result, JM_RESULT_RUN);
    cli_collector_open(&run->collector);
    int status = cli_receiver_open(&run->receiver, &run->options, &run->collector,
                                   &run->child.environment) == 0 &&
                         set_child_environment(run, calls) == 0 &&
                         cli_child_open(&run->child, &run->options, argv) == 0
                     ? measure(run)
                     : cli_pass_on(CLI_RUN_FAILED);
    if (run->close)
        run->close(run);
    cli_child_close(&run->child);
    cli_receiver_close(&run->receiver);
    jm_profile_free(run->profile);
    cli_telemetry_close(&run->telemetry);
    jm_session_close(&run->session);
    jm_series_close(&run->series);
    jm_result_free(&run->result);
    cli_collector_close(&run->collector);
    cli_rank_close(&run->rank);
    return status;
}

struct request {
    struct cli_measured_run run;
    const char *region; /* --region, or NULL */
};

static int run_program(struct cli_measured_run *run, const char *region, char **argv)
{
    if (!argv[0])
        return cli_fail(CLI_RUN_FAILED, "nothing to run. Try `joulemark run -- sleep 1`.");
    if (!region)
        return cli_measure_run(run, argv);
    if (cli_region_is_under_run())
        return cli_region_run(region, &run->options, argv);
    char **words = cli_region_words(region, argv);
    run->subject = argv;
    int status = words ? cli_measure_run(run, words) : cli_fail(CLI_RUN_FAILED, "out of memory");
    free(words);
    return status;
}

static int run_command(const struct cli_command *command, int argc, char **argv)
{
    static struct request request;
    char **program;
    int parsed = cli_command_parse(command, argc, argv, &request, &program);
    int status = parsed == 0  ? run_program(&request.run, request.region, program)
                 : parsed < 0 ? CLI_RUN_FAILED
                              : 0;
    cli_options_free(&request.run.options);
    return status;
}

static const struct cli_option option_table[] = {
    {"region", 0, "NAME",
     "Make the program a region of this name. In a script that is itself under `run` or `profile`, "
     "this only marks a step, and measures nothing of its own.",
     cli_region_take_name, .field = offsetof(struct request, region)},
    CLI_RUN_OPTIONS,
    {0},
};

const struct cli_command cli_run = {
    .name = "run",
    .summary = "measure one run of a program, and the regions in it",
    .run = run_command,
    .options = option_table,
    .syntax = CLI_OPTIONS_FIRST,
    .usage =
        "Usage: joulemark run [OPTION]... [--] COMMAND [ARGUMENT]...\n\n"
        "Runs a program once and prints its time, CPU time, peak memory and energy on stderr. A\n"
        "program that calls jm_begin() and jm_end() also shows its regions.\n\n"
        "Under mpirun, srun or torchrun, the ranks give one report that counts each device once.\n"
        "For a file for each rank, put %r (the rank) or %p (the process id) in its name.\n",
    .notes =
        "Exits with the program's status, or 128 plus the signal that ended it. Exits with 125 if\n"
        "joulemark itself fails, 126 if the program cannot be run, and 127 if it is not found.\n\n"
        "Examples:\n"
        "  joulemark run -- gzip -9 -k big.tar\n"
        "  joulemark run -o result.json --require gpu -- python train.py\n"
        "  mpirun -np 8 joulemark run -o job.json -- ./solver\n",
};
