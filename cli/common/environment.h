/* The environment of a child: ours, and what the options add to it. Our own never changes. */
#ifndef JM_CLI_COMMON_ENVIRONMENT_H
#define JM_CLI_COMMON_ENVIRONMENT_H

#include "cli/common/options.h"

/* All zero is our own environment. Free it with jm_strings_free(). */
typedef jm_strings cli_environment;

/* Adds or replaces a variable. A NULL value changes nothing. */
int cli_environment_set(cli_environment *environment, const char *name, const char *value);

/* Passes --channels and --watts-per-core on, so that an instrumented child measures as we do. */
int cli_environment_pass_channels(cli_environment *environment, const struct cli_options *options);

/* For exec. Borrowed until the environment changes. */
char *const *cli_environment_variables(const cli_environment *environment);

#endif
