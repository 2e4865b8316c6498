/* What `joulemark bench` was asked to do. */
#ifndef JM_CLI_BENCH_PLAN_H
#define JM_CLI_BENCH_PLAN_H

#include "cli/common/options.h"
#include "cli/compare/gate.h"

/* The texts that each command has: three lines to run, its name, and the word of --output. */
enum cli_step { CLI_PREPARE, CLI_MEASURED, CLI_CONCLUDE, CLI_NAME, CLI_STDOUT, CLI_STEPS };

struct cli_bench_command {
    char *texts[CLI_STEPS]; /* NULL for one that it has not */
    char *full_name;        /* with the parameters that its name does not show */
    jm_strings parameters;  /* names and values in turn, by name */
};

/* As CLI_STYLES lists them. There is never any colour, so they differ in the progress bar. */
#define CLI_STYLES "auto basic full nocolor color none"
enum cli_style {
    CLI_STYLE_AUTO,
    CLI_STYLE_BASIC,
    CLI_STYLE_FULL,
    CLI_STYLE_NOCOLOR,
    CLI_STYLE_COLOR,
    CLI_STYLE_NONE
};

struct cli_bench_plan {
    struct cli_options options;
    JM_ARRAY(struct cli_bench_command) commands;
    const char *setup, *cleanup, *shell, *input, *waveform;
    uint64_t warmup, least_runs, most_runs;
    double seconds; /* to spend on each command, where the count of runs is left open */
    struct jm_gate_rules gate;
    enum cli_style style;
    bool ignores_failure, shows_output;
};

/*
 * The options as they were given, before the parameters have been put into the commands. A text of
 * CLI_STEPS may be given once, or for each command before or after that.
 */
enum { CLI_MOST_PARAMETERS = 8 };

struct cli_parameter {
    const char *name, *list; /* the list is NULL for a scan */
    double first, last;
};

struct cli_bench_given {
    struct cli_bench_plan plan;
    jm_strings texts[CLI_STEPS];
    struct cli_parameter parameters[CLI_MOST_PARAMETERS];
    size_t parameter_count;
    double step;
    const char *reference, *reference_name;
};

/* Puts the parameters' values into the commands, and checks the rest. Free the plan in any case. */
int cli_bench_plan_complete(struct cli_bench_plan *plan, const struct cli_bench_given *given);
void cli_bench_plan_free(struct cli_bench_plan *plan);

/* Whether the file of --input, if there is one, can be read now. */
int cli_bench_check_input(const struct cli_bench_plan *plan);

/*
 * The words that run a line, with a NULL after them. Sets `wants_shell` as cli_split_words() does.
 */
int cli_bench_words(const struct cli_bench_plan *plan, const char *line, jm_strings *words,
                    bool *wants_shell);

#endif
