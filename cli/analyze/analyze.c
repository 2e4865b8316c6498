/* joulemark analyze: applies the estimator to a recorded log. */
#include "cli/common/cli.h"

#include "attribute/findings.h"
#include "base/file.h"
#include "cli/common/progress.h"
#include "cli/logs/analysis.h"
#include "report/waveform.h"

#include <string.h>

enum { MARKS = CLI_OWN_OPTIONS, SENSOR, COLUMN, INTERVAL, WAVEFORM, WAVEFORM_OF };

struct request {
    struct cli_options options;
    struct jm_log_options log_options;
    const char *log, *marks, *waveform, *waveform_of;
    struct jm_sensor sensor;
};

static int check_not_input(const struct request *request, const char *path)
{
    int status = cli_check_not_input(path, request->log);
    return status == 0 ? cli_check_not_input(path, request->marks) : status;
}

static int check_paths(const struct request *request)
{
    static const char *const endings[] = {"readings", "updates", "power"};
    const struct cli_options *options = &request->options;
    for (size_t i = 0; i < options->outputs.count + (options->series ? JM_SERIES_FILES : 0); i++) {
        char series[4096];
        const char *path = i < options->outputs.count ? options->outputs.at[i] : series;
        if (path == series)
            jm_format_into(series, sizeof series, "%s.%s.csv", options->series,
                           endings[i - options->outputs.count]);
        if (check_not_input(request, path) != 0)
            return -EINVAL;
    }

    if (check_not_input(request, request->waveform) != 0)
        return -EINVAL;
    int status = request->waveform ? jm_file_check_writable(request->waveform) : 0;
    return status == 0 ? cli_check_outputs(options) : status;
}

static int suggest_sensor(const struct jm_analysis *analysis, struct jm_result *result)
{
    for (size_t c = 0; c < analysis->log->channels.count && !analysis->sensor; c++) {
        if (!analysis->log->channels.at[c].is_exact &&
            !jm_sensor_find(analysis->log->channels.at[c].product))
            return jm_result_warn(result, "the log names no known card. Give its sensor with "
                                          "--sensor (a100, rtx3090, or period=0.1,window=25ms).");
    }
    return 0;
}

/* Reading and estimating each fill half of the bar. */
static void show_reading(void *progress, double done)
{
    cli_progress_show(progress, "reading", done / 2);
}

static void show_estimating(void *progress, double done)
{
    cli_progress_show(progress, "estimating", (1 + done) / 2);
}

static int analyse(struct request *request)
{
    struct cli_progress progress;
    cli_progress_begin(&progress, !request->options.quiet);
    struct jm_log_options log_options = request->log_options;
    log_options.progress = (struct jm_progress){show_reading, &progress};
    struct jm_log log = {0};
    struct jm_marks marks = {0};
    struct jm_series series = {0};
    struct jm_analysis analysis = {&log,
                                   &marks,
                                   request->sensor.name ? &request->sensor : NULL,
                                   request->options.series ? &series.recorder : NULL,
                                   {show_estimating, &progress},
                                   0};
    struct jm_result result;
    jm_result_init(&result, JM_RESULT_ANALYSIS);
    int status = 0;
    if (check_paths(request) != 0 ||
        cli_calls_to_record(&request->options, &analysis.most_calls) != 0 ||
        jm_log_read(&log, request->log, &log_options) != 0 ||
        (request->marks ? jm_marks_read(&marks, request->marks, &log)
                        : jm_marks_from_markers(&marks, &log)) != 0 ||
        (request->options.series && jm_series_open(&series, request->options.series) != 0) ||
        jm_analysis_run(&analysis, &result) != 0 || suggest_sensor(&analysis, &result) != 0 ||
        jm_result_advise(&result) != 0 ||
        jm_strings_add(&result.subject, strdup(request->log)) != 0)
        status = CLI_BAD_INPUT;
    cli_progress_erase(&progress);
    if (status != 0)
        cli_pass_on(status);
    bool analysed = status == 0;
    if (analysed && request->waveform &&
        (jm_analysis_fold(&analysis, request->waveform_of, &result) != 0 ||
         jm_waveform_save(&result.waveforms.at[0].waveform, request->waveform) != 0))
        status = cli_pass_on(CLI_BAD_INPUT);
    if (analysed && cli_write_outputs(&request->options, &result, stdout) != 0)
        status = CLI_BAD_INPUT;
    if (jm_series_close(&series) != 0)
        status = cli_pass_on(CLI_BAD_INPUT);
    jm_result_free(&result);
    jm_marks_free(&marks);
    jm_log_free(&log);
    return status;
}

static int take_option(struct request *request, int option)
{
    if (option == SENSOR)
        return jm_sensor_parse(optarg, &request->sensor);
    if (option == INTERVAL)
        return cli_parse_seconds("--interval", optarg, &request->log_options.interval);
    if (option == WAVEFORM || option == WAVEFORM_OF)
        *(option == WAVEFORM ? &request->waveform : &request->waveform_of) = optarg;
    else
        *(option == MARKS ? &request->marks : &request->log_options.column) = optarg;
    return 0;
}

static int analyze_command(int argc, char **argv)
{
    static const struct option names[] = {
        {"marks", required_argument, NULL, MARKS},
        {"sensor", required_argument, NULL, SENSOR},
        {"column", required_argument, NULL, COLUMN},
        {"interval", required_argument, NULL, INTERVAL},
        {"waveform", required_argument, NULL, WAVEFORM},
        {"waveform-of", required_argument, NULL, WAVEFORM_OF},
        {"output", required_argument, NULL, 'o'},
        {"quiet", no_argument, NULL, 'q'},
        {"columns", required_argument, NULL, CLI_COLUMNS},
        {"series", required_argument, NULL, CLI_SERIES},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct request request = {0};
    int option;
    do {
        option = cli_next_option(&cli_analyze, argc, argv, ":o:qh", names, &request.options);
        if (option >= 0 && take_option(&request, option) != 0)
            option = cli_pass_on(CLI_OPTIONS_BAD);
    } while (option >= 0);
    int status = option == CLI_OPTIONS_BAD ? CLI_BAD_INPUT : 0;
    request.log = argv[optind];
    if (option == CLI_OPTIONS_END)
        status =
            optind + 1 == argc
                ? analyse(&request)
                : cli_fail(CLI_BAD_INPUT, "analyze takes one log. See `joulemark analyze --help`.");
    jm_strings_free(&request.options.outputs);
    return status;
}

const struct cli_command cli_analyze = {
    "analyze", "find the energy of marked work in a recorded power log",
    "Usage: joulemark analyze LOG [OPTION]...\n\n"
    "Reads a power log (- is stdin), undoes the sensor's filter, and prints the energy of the "
    "whole\n"
    "log and of each marked piece of work. It knows nvidia-smi (CSV, dmon, its table in a loop), "
    "PMT,\n"
    "perf stat -I, turbostat, pcm-power, Power Gadget, EnergiBridge, joulemark watch, and any "
    "table\n"
    "of time with power or a running total of energy.\n\n"
    "      --marks FILE     CSV with the columns start, end and, if wanted, name. Dates, or "
    "numbers\n"
    "                       on the log's own axis; beside dates, seconds since its first row\n"
    "      --sensor MODEL   a card (a100, h100, rtx3090, k20), or period=100ms,window=25ms with\n"
    "                       any of lag, delay and average. A name column in the log does too\n"
    "      --column NAME    the power column, by name or number\n"
    "      --interval S     the time between rows, for a log without times\n"
    "      --waveform FILE  save the power inside a marked call as CSV, and plot it\n"
    "      --waveform-of NAME   for the marks of this name, and not the first\n" CLI_OUTPUT_HELP
    "  -q, --quiet          print no table\n"
    "      --columns LIST   the columns for marks: calls,time,energy/call\n"
    "      --series PREFIX  save readings, updates and reconstructed power as PREFIX.*.csv\n\n"
    "Example:\n"
    "  nvidia-smi --query-gpu=timestamp,index,name,power.draw.instant --format=csv -lms 10 "
    ">smi.csv\n"
    "  joulemark analyze smi.csv --marks kernels.csv\n",
    analyze_command};
