/* Puts the adapters into a program through its environment, and reports what became of them. */
#ifndef JM_CLI_PROFILE_HOOKS_H
#define JM_CLI_PROFILE_HOOKS_H

#include "cli/common/environment.h"
#include "result/result.h"

/* What --by can name. */
enum {
    CLI_BY_FUNCTIONS = 1,
    CLI_BY_PROCESSES = 2,
    CLI_BY_KERNELS = 4,
    CLI_BY_RANGES = 8,
    CLI_BY_MPI = 16,
    CLI_BY_HOOKS = CLI_BY_KERNELS | CLI_BY_RANGES | CLI_BY_MPI
};

/* All zero is none. */
struct cli_hooks {
    unsigned asked;      /* by name, and not by default */
    unsigned set;        /* a bit for each hook that is in the environment */
    jm_strings warnings; /* of those that could not be put there */
};

/* `by` is 0 for all that apply to the program. */
int cli_hooks_set(struct cli_hooks *hooks, unsigned by, char *const *program,
                  cli_environment *environment);

/* Warns of those that failed or stood down, and of those that were asked for and never fired. */
int cli_hooks_conclude(const struct cli_hooks *hooks, const char *directory,
                       struct jm_result *result);

void cli_hooks_free(struct cli_hooks *hooks);

#endif
