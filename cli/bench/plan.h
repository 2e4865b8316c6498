/* What `joulemark bench` was asked to do. */
#ifndef JM_CLI_BENCH_PLAN_H
#define JM_CLI_BENCH_PLAN_H

#include "cli/common/options.h"
#include "cli/compare/gate.h"

/* The texts that each command has: three lines to run, and its name. All may use its parameters. */
enum cli_step { CLI_PREPARE, CLI_MEASURED, CLI_CONCLUDE, CLI_NAME, CLI_STEPS };

struct cli_bench_command {
    char *texts[CLI_STEPS]; /* NULL for a step that it has not */
};

struct cli_bench_plan {
    struct cli_options options;
    JM_ARRAY(struct cli_bench_command) commands;
    const char *setup, *cleanup, *shell, *waveform;
    uint64_t warmup, least_runs, most_runs;
    double seconds; /* to spend on each command, where the count of runs is left open */
    struct cli_gate gate;
    bool ignores_failure, shows_output;
};

extern const struct cli_option cli_bench_options[];

/* For an operand, which is a command to measure. */
cli_take cli_bench_take_command;

/* Returns as cli_command_parse() does. Free the plan in any case. */
int cli_bench_plan_read(struct cli_bench_plan *plan, const struct cli_command *command, int argc,
                        char **argv);
void cli_bench_plan_free(struct cli_bench_plan *plan);

/*
 * The words that run a line, with a NULL after them. Sets `wants_shell` as cli_split_words() does.
 */
int cli_bench_words(const struct cli_bench_plan *plan, const char *line, jm_strings *words,
                    bool *wants_shell);

#endif
