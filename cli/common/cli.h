/* What the commands share. */
#ifndef JM_CLI_COMMON_CLI_H
#define JM_CLI_COMMON_CLI_H

#include "report/report.h"
#include "report/series.h"
#include "session/session.h"

#include <getopt.h>

enum cli_status {
    CLI_REGRESSION = 1,
    CLI_BAD_INPUT = 2,
    CLI_NO_SENSOR = 3,
    CLI_COMMAND_FAILED = 4,
    CLI_INCONCLUSIVE = 5,
    CLI_RUN_FAILED = 125,
    CLI_CANNOT_EXECUTE = 126,
    CLI_NOT_FOUND = 127
};

struct cli_command {
    const char *name, *summary, *help;
    int (*run)(int argc, char **argv);
};

extern const struct cli_command cli_run, cli_sensors, cli_bench, cli_watch, cli_pcm_power,
    cli_analyze, cli_report;

/* Prints "joulemark: <message>" and returns `status`. */
int cli_fail(int status, const char *format, ...) JM_PRINTF(2);

/* The same with jm_last_error(). */
int cli_pass_on(int status);

/* Options that several commands have. Each command's own long ones start at CLI_OWN_OPTIONS. */
enum {
    CLI_COLUMNS = 256,
    CLI_SERIES,
    CLI_CHANNELS,
    CLI_REQUIRE,
    CLI_WATTS_PER_CORE,
    CLI_EVERY,
    CLI_COUNTERS,
    CLI_BANDS,
    CLI_OWN_OPTIONS
};

#define CLI_OUTPUT_HELP                                                                            \
    "  -o, --output FILE    save the report as .json, .html, .md, .csv, .trace.json or .txt;\n"    \
    "                       may be repeated\n"
#define CLI_COUNTERS_HELP                                                                          \
    "      --counters LIST  add power-management counters: all, or some of energy, frequency, "    \
    "bands,\n"                                                                                     \
    "                       cstates, limits, transitions, thermal, memory, links and gpu\n"        \
    "      --bands A,B,C    the thresholds of the frequency bands, in MHz: 1200,2000,4000\n"

struct cli_options {
    jm_strings outputs;
    const char *columns, *series, *required, *bands;
    struct jm_counters_request counters; /* its list is NULL for none */
    pid_t process;                       /* whose CPU time an estimate counts */
    struct jm_text *record;              /* of discovery; may be NULL */
    bool quiet;
};

enum { CLI_OPTIONS_END = -1, CLI_OPTIONS_HELPED = -2, CLI_OPTIONS_BAD = -3 };

/*
 * getopt_long() that takes the common options itself, and explains mistakes. `letters` has a
 * ':' first, after any '+' or '-'. Returns one of the command's own options, or a CLI_OPTIONS_
 * value.
 */
int cli_next_option(const struct cli_command *command, int argc, char **argv, const char *letters,
                    const struct option *names, struct cli_options *options);

/* Reads "0.5", "500ms", "2m" or "1h", which must be above 0. */
int cli_parse_seconds(const char *option, const char *text, double *seconds);

/* Checks --counters and takes --bands. */
int cli_check_counters(struct cli_options *options);

/* Checks the columns and every output path, before anything is measured. */
int cli_check_outputs(const struct cli_options *options);

/* Refuses an output that would replace this file, which may be NULL. */
int cli_check_not_input(const char *output, const char *input);
/* How many single calls the outputs and JOULEMARK_TRACE ask for. */
int cli_calls_to_record(const struct cli_options *options, size_t *most);
/* Writes every output, even if one fails, and says why. */
int cli_save_outputs(const struct cli_options *options, const struct jm_result *result);
/* Also prints the table on `stream`, unless quiet. */
int cli_write_outputs(const struct cli_options *options, const struct jm_result *result,
                      FILE *stream);

/* Finds the channels and starts sampling. Close the session also when this fails. */
int cli_open_session(const struct cli_options *options, struct jm_session *session);

/* -ENODEV if a channel that --require names cannot be read. */
int cli_check_required(const struct cli_options *options, const struct jm_session *session);

/* The same after measuring, for channels that turned out to give nothing. */
int cli_check_delivered(const struct cli_options *options, const struct jm_session *session,
                        const struct jm_result *result);

#endif
