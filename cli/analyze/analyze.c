/* joulemark analyze: applies the estimator to a recorded log. */
#include "attribute/findings.h"
#include "base/file.h"
#include "cli/analyze/reading_options.h"
#include "cli/common/outputs.h"
#include "cli/common/parser.h"
#include "cli/common/progress.h"
#include "cli/common/status.h"
#include "cli/logs/analysis.h"
#include "cli/logs/marks_file.h"
#include "cli/logs/read.h"
#include "cli/logs/waveform.h"
#include "cli/traces/nesting.h"
#include "report/series.h"
#include "report/waveform.h"

#include <string.h>

struct request {
    struct cli_options options;
    struct jm_log_options log_options;
    const char *log, *marks, *waveform, *waveform_of;
    struct jm_sensor sensor;
    struct jm_trace_options trace;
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
    for (size_t i = 0; options->series && i < JM_SERIES_FILES; i++) {
        char path[4096];
        jm_format_into(path, sizeof path, "%s.%s.csv", options->series, endings[i]);
        if (check_not_input(request, path) != 0)
            return -EINVAL;
    }
    if (cli_check_input_is_kept(options, request->log) != 0 ||
        cli_check_input_is_kept(options, request->marks) != 0 ||
        check_not_input(request, request->waveform) != 0)
        return -EINVAL;
    int status = request->waveform ? jm_file_check_writable(request->waveform) : 0;
    return status == 0 ? cli_check_outputs(options) : status;
}

static int suggest_sensor(const struct jm_analysis *analysis, struct jm_result *result)
{
    for (size_t c = 0; c < analysis->log->channels.count && !analysis->sensor; c++) {
        const struct jm_log_channel *channel = &analysis->log->channels.at[c];
        bool needs_model = channel->reading != JM_ENERGY_COUNTER ||
                           (result->regions.count > 0 && !channel->is_exact);
        if (needs_model && !jm_sensor_find(channel->product) &&
            (channel->kind == JM_KIND_GPU || result->regions.count > 0))
            return jm_result_warn(
                result, "the log names no known card. To narrow the ±, name it, as in --sensor "
                        "a100, or describe its sensor, as in --sensor period=100ms,window=25ms.");
    }
    return 0;
}

/* A log that was recorded to see one kernel's waveform gets it unasked, once its sensor is known.
 */
static int add_waveform(const struct request *request, const struct jm_analysis *analysis,
                        struct jm_result *result)
{
    if (!request->waveform && !(analysis->log->has_one_kernel && analysis->sensor &&
                                !request->marks && result->regions.count > 0))
        return 0;
    int status = jm_analysis_fold(analysis, request->waveform_of, result);
    if (status == -ENOMEM || (status != 0 && request->waveform))
        return status;
    if (status != 0)
        return jm_result_warn(result, "there is no waveform: %s.", jm_last_error());
    return request->waveform
               ? jm_waveform_save(&result->waveforms.at[0].waveform, request->waveform)
               : 0;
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

static void limit_depth(struct cli_options *options, const struct jm_trace *trace)
{
    enum { ROWS_OF_A_SCREEN = 60 };
    uint32_t deepest;
    if (!trace || options->depth > 0)
        return;
    options->depth = jm_trace_levels_within(trace, ROWS_OF_A_SCREEN, &deepest);
    if (options->depth > 0 && !options->quiet)
        fprintf(stderr,
                "joulemark: the tables show the trace's ranges to a depth of %zu. --depth %u shows "
                "all %zu.\n",
                options->depth, deepest, trace->paths.count - 1);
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
                                   .trace = request->trace};
    struct jm_result result;
    jm_result_init(&result, JM_RESULT_ANALYSIS);
    int status = 0;
    if (check_paths(request) != 0 ||
        cli_calls_to_record(&request->options, &analysis.most_calls) != 0 ||
        jm_log_read(&log, request->log, &log_options) != 0 ||
        (request->marks ? jm_marks_read(&marks, request->marks, &log, log_options.progress)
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
    limit_depth(&request->options, analysed ? marks.trace : NULL);
    if (analysed && add_waveform(request, &analysis, &result) != 0)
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

static int analyze_command(const struct cli_command *command, int argc, char **argv)
{
    struct request request = {0};
    char **logs;
    int parsed = cli_command_parse(command, argc, argv, &request, &logs);
    int status = parsed < 0 ? CLI_BAD_INPUT : 0;
    request.log = logs[0];
    if (parsed == 0)
        status =
            logs[0] && !logs[1]
                ? analyse(&request)
                : cli_fail(CLI_BAD_INPUT, "analyze takes one log. See `joulemark analyze --help`.");
    cli_options_free(&request.options);
    jm_strings_free(&request.log_options.where);
    return status;
}

static int take_sensor(void *sensor, struct cli_argument *argument)
{
    return jm_sensor_parse(argument->text, sensor);
}

#define FIELD(name) .field = offsetof(struct request, name)

static const struct cli_option option_table[] = {
    CLI_HEADING("The work and the sensor:"),
    {"marks", 0, "FILE",
     "When each piece of work ran. Either a CSV file with the columns start, end and optionally "
     "name, or a trace: torch.profiler's JSON, gzipped or not, or Nsight Systems' export to "
     "SQLite. In a CSV file, times are dates, or numbers like the log's. If the log has dates, a "
     "number is the seconds since its first row.",
     cli_take_text, FIELD(marks)},
    {"trace-gpus", 0, "LIST",
     "Say which of the log's channels measures each of the trace's devices, as in 0=gpu:2,1=none. "
     "Or give the program's CUDA_VISIBLE_DEVICES, such as 2,3.",
     cli_take_text, FIELD(trace.gpus)},
    {"trace-start", 0, "TIME",
     "The time of the trace's first event, as the log would write it. Give it if the two files "
     "have different clocks.",
     cli_take_text, FIELD(trace.start)},
    {"sensor", 0, "MODEL",
     "The card that was measured, such as a100, h100, rtx3090 or k20, unless the log has its name. "
     "Or describe the sensor, as in period=100ms,window=25ms, with any of lag, delay and average.",
     take_sensor, FIELD(sensor),
     "a100 h100 gh200 v100 p100 t4 a40 l40s rtx3090 rtx4090 k20 k40 k80 rapl"},
    {"waveform", 0, "FILE", "Save how the power varies during one marked call as CSV, and plot it.",
     cli_take_text, FIELD(waveform)},
    {"waveform-of", 0, "NAME", "Do that for the marks of this name. The default is the first name.",
     cli_take_text, FIELD(waveform_of)},
    CLI_HEADING(
        "How to read the log (a COLUMN is a heading, a pattern, or a number counted from 1):"),
    {"time", 0, "COLUMN", "The column of times.", cli_take_text, FIELD(log_options.time)},
    {"interval", 0, "S", "The time between polls, for a log without times.", cli_take_seconds,
     FIELD(log_options.interval)},
    {"duration", 0, "COLUMN",
     "The column that says how long each row lasted, for a table of runs or steps. Give none to "
     "ignore such a column.",
     cli_take_text, FIELD(log_options.duration)},
    {"column", 0, "NAME",
     "The one column of power or energy to use. In a table with a row for each metric, the one "
     "metric.",
     cli_take_text, FIELD(log_options.column)},
    {"sum", 0, "COLUMNS", "Add up these columns, such as cpu_w,gpu_w or 'psu*'.", cli_take_text,
     FIELD(log_options.sum)},
    {"unit", 0, "UNIT",
     "The unit of the power, the energy or the time, such as mW, kWh, 15.3uJ or ms, or two, as in "
     "mW,ms. With a minus, as in -W, a draw is written as a negative number.",
     cli_take_units, FIELD(log_options), "W mW uW kW J mJ uJ Wh kWh s ms us ns min h days"},
    {"kind", 0, "KIND",
     "What a value is: the power at the row's time (power), the mean power since the last row "
     "(mean), a running total of energy (total), or the energy since the last row (per-row).",
     cli_take_kind, FIELD(log_options.kind), CLI_VALUE_KINDS},
    {"wrap", 0, "COUNT", "The value at which a running total returns to 0, in its own unit.",
     cli_take_wrap, FIELD(log_options.wrap)},
    {"device", 0, "COLUMN",
     "The column that tells devices apart, or several. The devices are added up. Give none if the "
     "log has only one.",
     cli_take_text, FIELD(log_options.device)},
    {"turns", 0, "N", "The rows are of N devices in turn, and no column says which.",
     cli_take_count, FIELD(log_options.turns)},
    {"where", 0, "COLUMN=VALUE",
     "Use only the rows that have this value. You can repeat this option.", cli_take_texts,
     FIELD(log_options.where)},
    {"decimal", 0, "MARK", "The decimal mark, point or comma, if 1,200 could be read either way.",
     cli_take_decimal, FIELD(log_options.decimal), "point comma"},
    CLI_HEADING("The report:"),
    CLI_REPORT_OUTPUT,
    CLI_QUIET("Print no table."),
    CLI_COLUMNS("Choose the columns for marks, such as calls,time,energy/call."),
    CLI_DEPTH,
    CLI_TOP,
    CLI_LABELS,
    CLI_SERIES,
    {0},
};

const struct cli_command cli_analyze = {
    .name = "analyze",
    .summary = "find the energy of marked work in a recorded power log",
    .run = analyze_command,
    .options = option_table,
    .usage =
        "Usage: joulemark analyze LOG [OPTION]...\n"
        "\n"
        "Gives the energy of a recorded power log, and of each piece of work that you mark in it. "
        "It\n"
        "corrects for the sensor's delay and smoothing. The report begins with how the log was "
        "read.\n"
        "\n"
        "LOG is any table of times with power or energy, or - for stdin. The logs of these tools "
        "are\n"
        "known: nvidia-smi, DCGM, amd-smi, rocm-smi, tegrastats, PMT, perf stat -I, turbostat,\n"
        "powerstat, pcm-power, Power Gadget, EnergiBridge, PTDaemon, CodeCarbon,\n"
        "high_resolution_power.h and joulemark watch.\n",
    .notes =
        "Exits with 2 if the input is bad, or could be read in more than one way.\n\n"
        "Examples:\n"
        "  nvidia-smi --query-gpu=timestamp,index,name,power.draw.instant --format=csv -lms 10 "
        ">smi.csv\n"
        "  joulemark analyze smi.csv --marks kernels.csv\n"
        "  joulemark analyze smi.csv --marks worker0.pt.trace.json.gz\n",
};
