/* The options that several commands have, and the kinds of value that any option can take. */
#ifndef JM_CLI_COMMON_OPTIONS_H
#define JM_CLI_COMMON_OPTIONS_H

#include "base/sysfs.h"
#include "cli/common/command.h"
#include "report/writer.h"
#include "telemetry/counters.h"

/* Each stores into a field of the type beside it. */
cli_take cli_take_flag;    /* bool */
cli_take cli_take_text;    /* const char * */
cli_take cli_take_texts;   /* jm_strings, for an option that may be repeated */
cli_take cli_take_seconds; /* double: "0.5", "500ms", "2m" or "1h", above 0 */
cli_take cli_take_count;   /* uint64_t, above 0 */
cli_take cli_take_top;     /* size_t: a count above 0, or "all" */
cli_take cli_take_tag, cli_take_carbon, cli_take_pue; /* struct jm_labels */
cli_take cli_take_format;                             /* const char *: the format's extension */

/* For an option whose value is a whole number. The message leaves out a `most` of UINT64_MAX. */
int cli_parse_count(const struct cli_argument *argument, uint64_t least, uint64_t most,
                    uint64_t *count);

/* For an option that has one of the words of `choices`. Returns its place there. */
int cli_choose(const struct cli_argument *argument, const char *choices);

/* A file whose format its option names, as with --export-json. */
enum cli_export { CLI_EXPORT_JSON, CLI_EXPORT_CSV, CLI_EXPORT_MARKDOWN, CLI_EXPORTS };

/*
 * It must come first in a command's settings, since the lines below count offsets from there. A
 * text is NULL if its option was not given.
 */
struct cli_options {
    jm_strings outputs, exports[CLI_EXPORTS];
    const char *format, *time_unit; /* these three as in struct jm_report_options */
    enum jm_command_order order;
    const char *columns, *series, *required, *channels, *watts_per_core, *bands;
    struct jm_counters_request counters; /* its list is NULL for none */
    size_t top, depth;                   /* 0 if they were not given */
    struct jm_labels labels;
    bool quiet, estimates;
    bool reads_results; /* so the labels in the environment, which are for new ones, do not apply */
};

/* Lines for a table of options. Where one takes `help`, each command has its own words for it. */
/* clang-format off */
#define CLI_SHARED(field) offsetof(struct cli_options, field)
#define CLI_CHANNEL_CHOICES "all none total cpu dram gpu module node"

#define CLI_OUTPUT(help) {"output", 'o', "FILE", help, cli_take_texts, CLI_SHARED(outputs), NULL}
#define CLI_QUIET(help) {"quiet", 'q', NULL, help, cli_take_flag, CLI_SHARED(quiet), NULL}
#define CLI_COLUMNS(help) {"columns", 0, "LIST", help, cli_take_text, CLI_SHARED(columns), NULL}
#define CLI_REQUIRE(help) \
    {"require", 0, "LIST", help, cli_take_text, CLI_SHARED(required), CLI_CHANNEL_CHOICES}
#define CLI_CHANNELS(help) \
    {"channels", 0, "LIST", help, cli_take_text, CLI_SHARED(channels), CLI_CHANNEL_CHOICES}

#define CLI_FORMATS "text markdown md json csv html"
#define CLI_FORMAT \
    {"format", 0, "NAME", \
     "Print the report as text (the default), markdown, json, csv or html.", \
     cli_take_format, CLI_SHARED(format), CLI_FORMATS}
#define CLI_REPORT_OUTPUT \
    CLI_OUTPUT( \
     "Save the report. The extension chooses the format: .json, .html, .md, .csv, .txt, " \
     ".trace.json for a timeline, .folded for flame graphs, or .pprof or .pb.gz for pprof. " \
     "You can repeat this option."), \
    CLI_FORMAT
#define CLI_TOP \
    {"top", 0, "N", \
     "Show the N largest functions, kernels or processes, or all. The default is 20.", \
     cli_take_top, CLI_SHARED(top), NULL}
#define CLI_DEPTH \
    {"depth", 0, "N", \
     "Show only N levels of regions in the tables.", \
     cli_take_top, CLI_SHARED(depth), NULL}
#define CLI_LABELS \
    {"tag", 0, "KEY=VALUE", \
     "Save this label with the result. You can repeat this option.", \
     cli_take_tag, CLI_SHARED(labels), NULL}, \
    {"carbon", 0, "GRAMS", \
     "Also give the emissions, at this many grams of CO2e per kWh.", \
     cli_take_carbon, CLI_SHARED(labels), NULL}, \
    {"pue", 0, "FACTOR", \
     "Multiply those emissions by your data centre's overhead, such as 1.2.", \
     cli_take_pue, CLI_SHARED(labels), NULL}
#define CLI_SERIES \
    {"series", 0, "PREFIX", \
     "Save each sensor's readings, its updates and the power that was reconstructed from " \
     "them, as PREFIX.*.csv.", \
     cli_take_text, CLI_SHARED(series), NULL}
#define CLI_SENSORS \
    CLI_HEADING("Sensors:"), \
    CLI_CHANNELS( \
     "Measure only these channels, such as cpu,gpu:0, or total, or none. A channel is one " \
     "measured device, and `joulemark sensors` lists them."), \
    CLI_REQUIRE("Fail unless these channels can be read, such as cpu,gpu."), \
    {"estimate", 0, NULL, \
     "If there is no sensor, estimate the energy from CPU time and the processor's model. It " \
     "is flagged as estimated.", \
     cli_take_flag, CLI_SHARED(estimates), NULL}, \
    {"watts-per-core", 0, "W", \
     "Make that estimate with your own figure for the watts of a busy core.", \
     cli_take_text, CLI_SHARED(watts_per_core), NULL}
#define CLI_COUNTERS \
    {"counters", 0, "LIST", \
     "Also read power-management counters: all, or any of energy, frequency, bands, cstates, " \
     "limits, transitions, thermal, memory, links and gpu.", \
     cli_take_text, CLI_SHARED(counters.list), \
     "all energy frequency bands cstates limits transitions thermal memory links gpu"}, \
    {"bands", 0, "A,B,C", \
     "The three thresholds of the frequency bands, in MHz. The default is 1200,2000,4000.", \
     cli_take_text, CLI_SHARED(bands), NULL}
/* clang-format on */

/* Checks --counters, and adds --bands to the request. */
int cli_check_counters(struct cli_options *options);

void cli_options_free(struct cli_options *options);

#endif
