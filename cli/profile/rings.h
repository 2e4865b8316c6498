/*
 * The perf events on a process, with a ring for each CPU. One thread copies the rings out, often
 * and without delay, and another reads the copies in order of time, so that a slow symbol table or
 * fit loses nothing.
 */
#ifndef CLI_PROFILE_RINGS_H
#define CLI_PROFILE_RINGS_H

#include "base/perf.h"
#include "cli/profile/record.h"

struct cli_rings;

/*
 * Follows these threads, and all that they start. With `from_exec` that begins at their next exec,
 * and otherwise at cli_rings_enable(). A failure is the errno of perf_event_open, or -ENOBUFS if no
 * ring can be mapped.
 */
int cli_rings_open(struct cli_rings **rings, struct cli_sampling sampling, const jm_cpus *cpus,
                   const pid_t *threads, size_t thread_count, bool from_exec);
void cli_rings_close(struct cli_rings *rings);

void cli_rings_enable(struct cli_rings *rings, bool enabled);

/* How often cli_rings_copy() must be called, in seconds. */
double cli_rings_interval(const struct cli_rings *rings);
void cli_rings_copy(struct cli_rings *rings);

/* `lane` is the CPU's place in the list. */
typedef int cli_take_record(void *arg, size_t lane, const struct cli_record *record);

/*
 * Passes on the copied records up to the time before which all have arrived, and sets `until` to
 * that. After the `last` copy it passes on all.
 */
int cli_rings_read(struct cli_rings *rings, bool last, cli_take_record *take, void *arg,
                   double *until);

#endif
