/* joulemark watch: watts for each channel, at an interval. */
#include "base/number.h"
#include "cli/common/parser.h"
#include "cli/common/session.h"
#include "cli/common/status.h"
#include "cli/common/telemetry.h"
#include "cli/watch/monitor.h"
#include "cli/watch/outputs.h"
#include "report/counters.h"
#include "report/formats/terminal.h"
#include "report/report.h"

#include <stdlib.h>

static const double SHORTEST_INTERVAL = 0.01;

struct watch {
    struct cli_options options;
    double interval;
    uint64_t count; /* 0 for no end */
    struct cli_row_outputs outputs;
    struct cli_child child;
    struct jm_session session;
    struct jm_result about;
    struct cli_telemetry telemetry;
    struct jm_monitor *monitor;
    const struct jm_row *last;
};

/* Explains, before the first row, which channels and counters cannot be read. */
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
        cli_fail(0, "no channel can be read. `joulemark sensors` says why.");
    return measures ? 0 : CLI_NO_SENSOR;
}

static int prepare(struct watch *watch)
{
    if (cli_open_session(&watch->options, watch->child.pid, &watch->session) != 0 ||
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
    if (cli_row_outputs_open(&watch->outputs) != 0 ||
        jm_monitor_new(&watch->monitor, &watch->session, &watch->about, watch->interval) != 0 ||
        cli_telemetry_next(&watch->telemetry, NULL) != 0)
        return cli_pass_on(CLI_BAD_INPUT);
    return 0;
}

static int write_rows(struct watch *watch)
{
    bool ended = false;
    int status = 0;
    while (status == 0 && !ended && (watch->count == 0 || watch->outputs.rows < watch->count)) {
        ended =
            cli_telemetry_wait(&watch->telemetry, &watch->child, jm_monitor_due(watch->monitor));
        if (ended && watch->child.state == CLI_CHILD_NONE)
            break;
        watch->last = jm_monitor_next(watch->monitor);
        if ((status = cli_telemetry_next(&watch->telemetry, &watch->about.counters)) == 0)
            status = cli_row_outputs_write(&watch->outputs, watch->last);
    }
    /* `watch | head` is no failure. */
    return status == 0 || status == -EPIPE ? 0 : cli_pass_on(CLI_BAD_INPUT);
}

static int follow(struct watch *watch)
{
    int status = prepare(watch);
    if (status == 0)
        status = cli_child_start(&watch->child) == 0 ? write_rows(watch)
                                                     : cli_pass_on(CLI_COMMAND_FAILED);
    return cli_child_judge(&watch->child, status);
}

static int watch_with(struct watch *watch, char **command)
{
    struct cli_row_outputs *outputs = &watch->outputs;
    outputs->paths = &watch->options.outputs;
    cli_row_outputs_choose(outputs, watch->options.quiet, command[0] != NULL);
    if (cli_row_outputs_check(outputs) != 0 || cli_check_counters(&watch->options) != 0)
        return cli_pass_on(CLI_BAD_INPUT);
    jm_result_init(&watch->about, JM_RESULT_RUN);
    int status = cli_child_open(&watch->child, &watch->options, command) == 0
                     ? follow(watch)
                     : cli_pass_on(CLI_COMMAND_FAILED);
    cli_child_close(&watch->child);
    if (cli_row_outputs_close(outputs, watch->last) != 0 && status == 0)
        status = cli_pass_on(CLI_BAD_INPUT);
    jm_monitor_free(watch->monitor);
    cli_telemetry_close(&watch->telemetry);
    jm_session_close(&watch->session);
    jm_result_free(&watch->about);
    return status;
}

static int watch_command(const struct cli_command *command, int argc, char **argv)
{
    static struct watch watch;
    char **program;
    watch.interval = 1;
    int parsed = cli_command_parse(command, argc, argv, &watch, &program);
    int status = parsed == 0 ? watch_with(&watch, program) : parsed < 0 ? CLI_BAD_INPUT : 0;
    cli_options_free(&watch.options);
    return status;
}

static int take_interval(void *field, struct cli_argument *argument)
{
    int status = cli_take_seconds(field, argument);
    if (status == 0 && *(double *)field < SHORTEST_INTERVAL * 0.999)
        return jm_fail(EINVAL, "%s %s: give an interval of at least 10ms", argument->option,
                       argument->text);
    return status;
}

static int take_format(void *field, struct cli_argument *argument)
{
    const struct jm_row_format **format = field;
    return (*format = jm_row_format_named(argument->text)) ? 0 : -EINVAL;
}

#define FIELD(name) .field = offsetof(struct watch, name)

static const struct cli_option option_table[] = {
    CLI_HEADING("The rows:"),
    {"interval", 'i', "S", "The time between rows. The default is 1 s, and the least is 10ms.",
     take_interval, FIELD(interval)},
    {"count", 'n', "N", "Stop after N rows.", cli_take_count, FIELD(count)},
    CLI_OUTPUT("Also write each row to this file as it comes: .csv, .jsonl or .txt. A .prom file "
               "always holds the latest row, for node_exporter's textfile collector. You can "
               "repeat this option."),
    {"format", 0, "NAME", "Print the rows on stdout as csv, jsonl, txt or prom.", take_format,
     FIELD(outputs.format), "csv jsonl prom txt"},
    {"unix-time", 0, NULL, "Give times in seconds since 1970, instead of since the start.",
     cli_take_flag, FIELD(outputs.unix_time)},
    CLI_QUIET("Print no rows."),
    CLI_SENSORS,
    CLI_COUNTERS,
    {0},
};

const struct cli_command cli_watch = {
    .name = "watch",
    .summary = "show the power of each device, live",
    .run = watch_command,
    .options = option_table,
    .syntax = CLI_OPTIONS_FIRST,
    .usage = "Usage: joulemark watch [OPTION]... [[--] COMMAND [ARGUMENT]...]\n"
             "\n"
             "Shows each device's power until you press Ctrl-C. With a command, it does so while "
             "that runs,\n"
             "and prints on stderr.\n",
    .notes =
        "Exits with 2 for bad usage, 3 if nothing can be measured, and 4 if the command fails.\n\n"
        "Examples:\n"
        "  joulemark watch -i 100ms -o power.csv -- ./solver\n"
        "  joulemark watch --counters frequency,limits,gpu\n"
        "  joulemark watch -q -i 15 -o /var/lib/node_exporter/joulemark.prom\n",
};
