/*
 * A measured program, which gets our signals and whose status we pass on.
 *
 * Every command opens a child before it starts a thread, waits with cli_child_wait(), and closes
 * it. One that follows a single program names it when it opens, and starts it once the sensors are
 * ready. One that runs many, as bench does, opens without a program and spawns each in turn.
 */
#ifndef JM_CLI_COMMON_CHILD_H
#define JM_CLI_COMMON_CHILD_H

#include "cli/common/environment.h"

#include <signal.h>
#include <sys/time.h>
#include <sys/types.h>

enum cli_child_state { CLI_CHILD_NONE, CLI_CHILD_WAITING, CLI_CHILD_RUNNING, CLI_CHILD_ENDED };

/* All zero at first. Variables may be set in `environment` before it is opened. */
struct cli_child {
    cli_environment environment;
    enum cli_child_state state;
    pid_t pid;
    int socket; /* a byte lets the child start, and an errno comes back if it cannot */
    char *const *argv;
    sigset_t awaited, inherited_mask;
    struct sigaction inherited_action; /* for SIGCHLD */
    int interrupted_by;                /* the last signal that asked us to end, or 0 */

    /* Once it has ended. */
    int status; /* as a shell gives it: the exit code, or 128 + the signal */
    double user_seconds, system_seconds, peak_bytes;
};

/*
 * From here on, this process's signals wait for the calls below. If `argv` names a program, this
 * forks a child that waits to be started. No sensor may be open yet, so that the child's peak
 * memory is its own. Close it also when this fails.
 */
int cli_child_open(struct cli_child *child, const struct cli_options *options, char *const *argv);

/* Lets the child run, if there is one. On failure `status` is 126 or 127. */
int cli_child_start(struct cli_child *child);

/* All zero is a program with no input and no output, in the child's environment. */
struct cli_spawning {
    const char *input; /* a file */
    bool shows_output; /* it keeps our stdout and stderr */
    const int *output; /* or else its stdout is this descriptor */
    const cli_environment *environment;
};

/* Starts a program at once. It avoids a fork, whose cost would count as the run's. */
int cli_child_spawn(struct cli_child *child, char *const *argv, struct cli_spawning how);

/*
 * Relays signals until that time. True if it returns early: the child has ended or, where there is
 * none, we were asked to end.
 */
bool cli_child_wait(struct cli_child *child, double deadline);

/* Sleeps between children, unless we are asked to end. */
void cli_child_rest(struct cli_child *child, double seconds);

/*
 * Waits for a child that still runs, since it is not ours to cut short. Returns `status` if that is
 * a failure. Otherwise it returns CLI_COMMAND_FAILED, with a message, if the child failed, or 0.
 */
int cli_child_judge(struct cli_child *child, int status);

/* Ends a child that was never started. */
void cli_child_close(struct cli_child *child);

double cli_timeval_seconds(struct timeval time);

#endif
