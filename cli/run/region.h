/*
 * `joulemark run --region NAME`: one step of a script, as a region of the `run` or `profile` that
 * the script is under. The step's process samples nothing. It shows a lane to that command, as any
 * instrumented program does.
 */
#ifndef JM_CLI_RUN_REGION_H
#define JM_CLI_RUN_REGION_H

#include "cli/common/options.h"

/* Checks the name, and stores it in a const char *. */
cli_take cli_region_take_name;

/* Whether this process is under a `run` or a `profile`. */
bool cli_region_is_under_run(void);

/* Runs the program as a step of that, and returns its exit status. */
int cli_region_run(const char *name, const struct cli_options *options, char **argv);

/*
 * For a `run` that is under none: the words that run the program as a step of that one. The array
 * is for free(), and its words are borrowed. NULL without memory.
 */
char **cli_region_words(const char *name, char **argv);

#endif
