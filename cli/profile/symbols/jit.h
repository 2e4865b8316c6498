/* Names the code that one process has compiled for itself, from its /tmp/perf-PID.map. The map is
 * read as it grows, so that a reused address gets the name that it had at the time. An address that
 * is not in it yet gets a function of its own, which is named when the process ends. */
#ifndef CLI_PROFILE_SYMBOLS_JIT_H
#define CLI_PROFILE_SYMBOLS_JIT_H

#include "cli/profile/symbols/catalogue.h"

#include <sys/types.h>
#include <time.h>

/* What all processes share. */
struct cli_jit_totals {
    size_t processes, provisional_functions;
    bool has_unnamed, has_bad_lines;
};

struct cli_jit;

/* A map older than `not_before` is that of an earlier process with this pid. */
struct cli_jit *cli_jit_new(pid_t pid, time_t not_before, struct cli_jit_totals *totals);
void cli_jit_free(struct cli_jit *jit);

/* The file is looked at once for each value of `sample`. */
int cli_jit_find(struct cli_jit *jit, struct cli_catalogue *catalogue, uint64_t sample,
                 uint64_t address, uint32_t *function);

/* Names the functions that are still without a name. */
int cli_jit_finish(struct cli_jit *jit, struct cli_catalogue *catalogue);

#endif
