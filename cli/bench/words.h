/* Command lines that are run without a shell. */
#ifndef JM_CLI_BENCH_WORDS_H
#define JM_CLI_BENCH_WORDS_H

#include "base/sysfs.h"

/*
 * Appends the words of `line`, with quotes and backslashes as in a shell, and nothing expanded.
 * Sets `wants_shell` if it holds something that only a shell would act on.
 */
int cli_split_words(const char *line, jm_strings *words, bool *wants_shell);

/* A copy of `text` with each {name} replaced. For free(); NULL without memory. */
char *cli_substitute(const char *text, const char *name, const char *value);

#endif
