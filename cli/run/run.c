/* joulemark run: measures one run of a program. */
#include "cli/common/cli.h"

#include "attribute/findings.h"
#include "base/ticker.h"
#include "cli/common/child.h"
#include "cli/common/telemetry.h"
#include "cli/run/collector.h"
#include "profile/profile.h"

#include <stdlib.h>
#include <unistd.h>

static const double HOLDBACK = CLI_LONGEST_FINAL_WAIT + 1;

struct run {
    struct cli_options options;
    struct cli_collector collector;
    struct cli_child child;
    struct cli_telemetry telemetry;
    struct jm_series series;
    struct jm_session session;
    struct jm_profile *profile;
    struct jm_result result;
    double every;
    struct jm_ticker ticker;
};

static int name_child(const struct cli_child *child, struct jm_result *result)
{
    int status = 0;
    for (char *const *word = child->argv; *word && status == 0; word++)
        status = jm_strings_add(&result->subject, strdup(*word));
    return status;
}

/*
 * On a thread of its own, since waiting for the sensors must not delay the news of the child's end.
 */
static void write_interim_report(void *arg)
{
    struct run *run = arg;
    struct jm_result result;
    jm_result_init(&result, JM_RESULT_RUN);
    result.is_unfinished = true;
    cli_collector_read(&run->collector);
    if (jm_profile_collect(run->profile, (struct jm_collection){0}, &result) != 0 ||
        name_child(&run->child, &result) != 0 ||
        cli_collector_merge(&run->collector, 0, &result) != 0 || jm_result_advise(&result) != 0)
        cli_pass_on(0);
    else
        cli_save_outputs(&run->options, &result);
    jm_result_free(&result);
}

static int describe_child(const struct cli_child *child, double watts_per_core,
                          struct jm_result *result)
{
    result->exit_status = child->status;
    result->user_seconds = cli_timeval_seconds(child->usage.ru_utime);
    result->system_seconds = cli_timeval_seconds(child->usage.ru_stime);
    result->peak_memory = 1024.0 * (double)child->usage.ru_maxrss;
    /* The sampler saw the child's own CPU time, but not that of the programs that it ran. */
    int estimate = jm_result_find_channel(result, "estimate");
    if (estimate >= 0)
        result->channels.at[estimate].energy = (struct jm_quantity){
            watts_per_core * (result->user_seconds + result->system_seconds), 0, JM_ESTIMATED};
    return name_child(child, result);
}

static int conclude(struct run *run)
{
    double ended = jm_now();
    int counted = cli_telemetry_next(&run->telemetry, &run->result.counters);
    jm_ticker_stop(&run->ticker);
    cli_collector_read(&run->collector);
    double wait = cli_collector_final_wait(&run->collector, ended);
    int status = jm_profile_collect(
        run->profile, (struct jm_collection){true, jm_now() - ended + wait}, &run->result);
    jm_session_pause(&run->session, false);
    if (status != 0 || counted != 0 ||
        describe_child(&run->child, run->session.machine.watts_per_core, &run->result) != 0 ||
        cli_collector_merge(&run->collector, wait, &run->result) != 0 ||
        jm_result_advise(&run->result) != 0)
        return cli_pass_on(CLI_RUN_FAILED);
    bool failed = cli_write_outputs(&run->options, &run->result, stderr) != 0;
    if (jm_series_close(&run->series) != 0 ||
        cli_check_delivered(&run->options, &run->session, &run->result) != 0)
        failed = cli_pass_on(true);
    return failed && run->child.status == 0 ? CLI_RUN_FAILED : run->child.status;
}

static int measure(struct run *run)
{
    struct jm_measurement_options measurement = {
        .channels = JM_ALL_CHANNELS,
        .holdback = HOLDBACK,
        .keeps_history = true,
        .recorder = run->options.series ? &run->series.recorder : NULL};
    run->options.process = run->child.pid;
    if (cli_open_session(&run->options, &run->session) != 0 ||
        cli_check_required(&run->options, &run->session) != 0 ||
        (run->options.series && jm_series_open(&run->series, run->options.series) != 0) ||
        cli_telemetry_open(&run->telemetry, &run->session, &run->options.counters) != 0 ||
        jm_profile_new(&run->profile, &run->session, &measurement) != 0) {
        cli_child_abandon(&run->child);
        return cli_pass_on(CLI_RUN_FAILED);
    }
    if (cli_child_start(&run->child) != 0)
        return cli_pass_on(run->child.status);
    if (run->every > 0 && jm_ticker_start(&run->ticker, run->every, write_interim_report, run) != 0)
        cli_pass_on(0);
    cli_telemetry_wait(&run->telemetry, &run->child, INFINITY);
    return conclude(run);
}

/* Instrumented programs learn through the environment what the outputs need of them. */
static int pass_on_wishes(struct run *run)
{
    const char *every = getenv("JOULEMARK_EVERY");
    size_t calls;
    char text[32];
    if (cli_calls_to_record(&run->options, &calls) != 0 ||
        (every && *every && cli_parse_seconds("--every", every, &run->every) != 0))
        return -EINVAL;
    jm_format_into(text, sizeof text, "%zu", calls);
    return calls > 0 && setenv("JOULEMARK_TRACE", text, 1) != 0 ? jm_out_of_memory() : 0;
}

static int run_program(struct run *run, char **argv)
{
    if (!argv[0])
        return cli_fail(CLI_RUN_FAILED, "nothing to run. Try `joulemark run -- sleep 1`.");
    if (cli_check_outputs(&run->options) != 0 || cli_check_counters(&run->options) != 0 ||
        pass_on_wishes(run) != 0)
        return cli_pass_on(CLI_RUN_FAILED);

    jm_result_init(&run->result, JM_RESULT_RUN);
    cli_collector_open(&run->collector);
    int status =
        cli_child_prepare(&run->child, argv) == 0 ? measure(run) : cli_pass_on(CLI_RUN_FAILED);
    jm_profile_free(run->profile);
    cli_telemetry_close(&run->telemetry);
    jm_session_close(&run->session);
    jm_series_close(&run->series);
    jm_result_free(&run->result);
    cli_collector_close(&run->collector);
    return status;
}

static int run_command(int argc, char **argv)
{
    static const struct option names[] = {
        {"output", required_argument, NULL, 'o'},
        {"quiet", no_argument, NULL, 'q'},
        {"require", required_argument, NULL, CLI_REQUIRE},
        {"channels", required_argument, NULL, CLI_CHANNELS},
        {"watts-per-core", required_argument, NULL, CLI_WATTS_PER_CORE},
        {"columns", required_argument, NULL, CLI_COLUMNS},
        {"series", required_argument, NULL, CLI_SERIES},
        {"every", required_argument, NULL, CLI_EVERY},
        {"counters", required_argument, NULL, CLI_COUNTERS},
        {"bands", required_argument, NULL, CLI_BANDS},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    static struct run run;
    int ending = cli_next_option(&cli_run, argc, argv, "+:o:qh", names, &run.options);
    int status = ending == CLI_OPTIONS_END      ? run_program(&run, &argv[optind])
                 : ending == CLI_OPTIONS_HELPED ? 0
                                                : CLI_RUN_FAILED;
    jm_strings_free(&run.options.outputs);
    return status;
}

const struct cli_command cli_run = {
    "run", "measure one run of a program, and the regions in it",
    "Usage: joulemark run [OPTION]... [--] COMMAND [ARGUMENT]...\n\n"
    "Runs a program once and prints its time, CPU time, peak memory and energy on stderr. A\n"
    "program that calls jm_begin() and jm_end() also shows its regions.\n\n" CLI_OUTPUT_HELP
    "      --every TIME     rewrite those files while it runs, so that a kill loses little: 10m\n"
    "  -q, --quiet          print no table\n"
    "      --require LIST   fail unless these channels can be read: cpu,gpu\n"
    "      --channels LIST  measure only these: cpu, gpu:0, total, none\n"
    "      --watts-per-core W\n"
    "                       without a sensor: estimate energy from CPU time, flagged as such\n"
    "      --columns LIST   the columns for regions: calls,time%,energy,gpu:0\n"
    "      --series PREFIX  save readings, updates and reconstructed power as "
    "PREFIX.*.csv\n" CLI_COUNTERS_HELP "\n"
    "Exits with the program's status (128 + signal), 125 for a failure of its own, 126 if the\n"
    "program cannot be run and 127 if it is not found.\n\n"
    "Examples:\n"
    "  joulemark run -- gzip -9 -k big.tar\n"
    "  joulemark run -o result.json --require gpu -- python train.py\n",
    run_command};
