/* joulemark watch: watts for each channel, at an interval. */
#include "cli/common/cli.h"

#include "base/number.h"
#include "cli/common/telemetry.h"
#include "cli/watch/monitor.h"
#include "cli/watch/outputs.h"
#include "report/counters.h"

#include <stdlib.h>

enum { FORMAT = CLI_OWN_OPTIONS, UNIX_TIME };

static const double SHORTEST_INTERVAL = 0.01;

struct watch {
    struct cli_options options;
    double interval;
    uint64_t count; /* 0 for no end */
    struct cli_outlets outlets;
    struct cli_child child;
    struct jm_session session;
    struct jm_result about;
    struct cli_telemetry telemetry;
    struct jm_monitor *monitor;
    const struct jm_row *last;
};

/* Says once what will be missing from every row. */
static int announce(const struct watch *watch)
{
    const struct jm_result *about = &watch->about;
    struct jm_text notes = {0};
    for (size_t i = 0; i < about->warnings.count; i++)
        jm_paragraph_write(&notes, "  ! ", about->warnings.at[i]);
    jm_counters_explain(&about->counters, false, JM_TERMINAL_PAGE(&notes));
    jm_report_print(&notes, stderr);
    bool measures =
        jm_session_channels(&watch->session) || jm_result_counters_any_open(&about->counters);
    if (about->reason)
        cli_fail(0, "no energy: %s. %s", about->reason, about->remedy ? about->remedy : "");
    else if (!measures)
        cli_fail(0, "no channel can be read.");
    return measures ? 0 : CLI_NO_SENSOR;
}

static int prepare(struct watch *watch)
{
    watch->options.process = watch->child.pid;
    if (cli_open_session(&watch->options, &watch->session) != 0 ||
        jm_session_describe(&watch->session, &watch->about) != 0)
        return cli_pass_on(CLI_BAD_INPUT);
    int status = cli_check_required(&watch->options, &watch->session);
    if (status != 0)
        return cli_pass_on(status == -ENODEV ? CLI_NO_SENSOR : CLI_BAD_INPUT);
    if (cli_telemetry_open(&watch->telemetry, &watch->session, &watch->options.counters) != 0 ||
        cli_telemetry_next(&watch->telemetry, &watch->about.counters) != 0)
        return cli_pass_on(CLI_BAD_INPUT);
    if ((status = announce(watch)) != 0)
        return status;
    if (cli_outlets_open(&watch->outlets) != 0 ||
        jm_monitor_new(&watch->monitor, &watch->session, &watch->about, watch->interval) != 0 ||
        cli_telemetry_next(&watch->telemetry, NULL) != 0)
        return cli_pass_on(CLI_BAD_INPUT);
    return 0;
}

static int write_rows(struct watch *watch, bool *ended)
{
    int status = 0;
    while (status == 0 && !*ended && (watch->count == 0 || watch->outlets.rows < watch->count)) {
        *ended =
            cli_telemetry_wait(&watch->telemetry, &watch->child, jm_monitor_due(watch->monitor));
        if (*ended && watch->child.pid == 0)
            break;
        watch->last = jm_monitor_next(watch->monitor);
        if ((status = cli_telemetry_next(&watch->telemetry, &watch->about.counters)) == 0)
            status = cli_outlets_write(&watch->outlets, watch->last);
    }
    /* `watch | head` is no failure. */
    return status == 0 || status == -EPIPE ? 0 : cli_pass_on(CLI_BAD_INPUT);
}

static int follow(struct watch *watch)
{
    bool has_child = watch->child.pid != 0, ended = false;
    int status = prepare(watch);
    if (status != 0 && has_child)
        cli_child_abandon(&watch->child);
    if (status != 0)
        return status;
    if (has_child && cli_child_start(&watch->child) != 0)
        return cli_pass_on(CLI_COMMAND_FAILED);
    status = write_rows(watch, &ended);
    /* The command is not ours to cut short. */
    if (has_child && !ended)
        cli_child_wait(&watch->child, INFINITY);
    if (status == 0 && watch->child.status != 0)
        return cli_fail(CLI_COMMAND_FAILED, "%s ended with status %d", watch->child.argv[0],
                        watch->child.status);
    return status;
}

static int watch_with(struct watch *watch, char **command)
{
    struct cli_outlets *outlets = &watch->outlets;
    outlets->paths = &watch->options.outputs;
    /* Stdout is the command's, unless a format for programs was asked for. */
    outlets->stream = watch->options.quiet             ? NULL
                      : command[0] && !outlets->format ? stderr
                                                       : stdout;
    if (!outlets->format && (command[0] || !cli_screen_is_possible()))
        outlets->format = jm_row_format_named("txt");
    if (cli_outlets_check(outlets) != 0 || cli_check_counters(&watch->options) != 0)
        return cli_pass_on(CLI_BAD_INPUT);
    if (!command[0])
        cli_child_watch_signals(&watch->child);
    else if (cli_child_prepare(&watch->child, command) != 0)
        return cli_pass_on(CLI_COMMAND_FAILED);
    jm_result_init(&watch->about, JM_RESULT_RUN);
    int status = follow(watch);
    if (cli_outlets_close(outlets, watch->last) != 0 && status == 0)
        status = cli_pass_on(CLI_BAD_INPUT);
    jm_monitor_free(watch->monitor);
    cli_telemetry_close(&watch->telemetry);
    jm_session_close(&watch->session);
    jm_result_free(&watch->about);
    return status;
}

static int take_option(struct watch *watch, int option)
{
    watch->outlets.unix_time |= option == UNIX_TIME;
    if (option == FORMAT)
        return (watch->outlets.format = jm_row_format_named(optarg)) ? 0 : -EINVAL;
    if (option == 'n' && (!jm_parse_u64(optarg, &watch->count) || watch->count == 0))
        return jm_fail(EINVAL, "--count %s: give a whole number above 0", optarg);
    if (option == 'i' && cli_parse_seconds("--interval", optarg, &watch->interval) != 0)
        return -EINVAL;
    return watch->interval < SHORTEST_INTERVAL * 0.999
               ? jm_fail(EINVAL, "--interval %s: the shortest is 10ms", optarg)
               : 0;
}

static int watch_command(int argc, char **argv)
{
    static const struct option names[] = {
        {"interval", required_argument, NULL, 'i'},
        {"count", required_argument, NULL, 'n'},
        {"output", required_argument, NULL, 'o'},
        {"format", required_argument, NULL, FORMAT},
        {"unix-time", no_argument, NULL, UNIX_TIME},
        {"quiet", no_argument, NULL, 'q'},
        {"counters", required_argument, NULL, CLI_COUNTERS},
        {"bands", required_argument, NULL, CLI_BANDS},
        {"require", required_argument, NULL, CLI_REQUIRE},
        {"channels", required_argument, NULL, CLI_CHANNELS},
        {"watts-per-core", required_argument, NULL, CLI_WATTS_PER_CORE},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    static struct watch watch;
    int option;
    watch.interval = 1;
    do {
        option = cli_next_option(&cli_watch, argc, argv, "+:i:n:o:qh", names, &watch.options);
        if (option >= 0 && take_option(&watch, option) != 0)
            option = cli_pass_on(CLI_OPTIONS_BAD);
    } while (option >= 0);
    int status = option == CLI_OPTIONS_END   ? watch_with(&watch, &argv[optind])
                 : option == CLI_OPTIONS_BAD ? CLI_BAD_INPUT
                                             : 0;
    jm_strings_free(&watch.options.outputs);
    return status;
}

const struct cli_command cli_watch = {
    "watch", "show watts for each channel, live",
    "Usage: joulemark watch [OPTION]... [[--] COMMAND [ARGUMENT]...]\n\n"
    "Shows each channel's power until interrupted, or while a command runs (then on stderr).\n\n"
    "  -i, --interval S     between rows: 1 s by default, and at least 10ms\n"
    "  -n, --count N        stop after so many rows\n"
    "  -o, --output FILE    also write each row at once, as .csv, .jsonl or .txt, or keep a .prom\n"
    "                       file for node_exporter's textfile collector; may be repeated\n"
    "      --format NAME    print csv, jsonl, txt or prom on stdout\n"
    "      --unix-time      give the time since 1970, and not since the start\n"
    "  -q, --quiet          print no rows\n" CLI_COUNTERS_HELP
    "      --require LIST, --channels LIST, --watts-per-core W   as for `joulemark run`\n\n"
    "Exits with 2 for bad usage, 3 if nothing can be measured, and 4 if the command fails.\n\n"
    "Examples:\n"
    "  joulemark watch -i 100ms -o power.csv -- ./solver\n"
    "  joulemark watch --counters frequency,limits,gpu\n"
    "  joulemark watch -q -i 15 -o /var/lib/node_exporter/joulemark.prom\n",
    watch_command};
