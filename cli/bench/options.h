/* The command line of `joulemark bench`. */
#ifndef JM_CLI_BENCH_OPTIONS_H
#define JM_CLI_BENCH_OPTIONS_H

#include "cli/bench/plan.h"

extern const struct cli_option cli_bench_options[];

/* For an operand, which is a command to measure. */
cli_take cli_bench_take_command;

/* Returns as cli_command_parse() does. Free the plan in any case. */
int cli_bench_plan_read(struct cli_bench_plan *plan, const struct cli_command *command, int argc,
                        char **argv);

#endif
