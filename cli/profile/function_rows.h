/* Turns the sampled stacks into a result's functions, modules, groups and frames. */
#ifndef CLI_PROFILE_FUNCTION_ROWS_H
#define CLI_PROFILE_FUNCTION_ROWS_H

#include "cli/profile/record.h"
#include "cli/profile/stacks.h"

/* Ends the stacks' tally. `timers` is how many sampling timers stopped partway through a period. */
int cli_add_function_rows(struct cli_stacks *stacks, struct cli_symbols *symbols,
                          struct cli_sampling sampling, double timers, struct jm_result *result);

#endif
