/* A measured program, which gets our signals and whose status we pass on. */
#ifndef JM_CLI_COMMON_CHILD_H
#define JM_CLI_COMMON_CHILD_H

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

struct cli_child {
    pid_t pid;
    int channel; /* a socket: a byte lets the child start, and an errno comes back if it cannot */
    char *const *argv;
    sigset_t watched, inherited_mask;
    struct sigaction inherited_action; /* for SIGCHLD */
    int interrupted_by;                /* the last signal that asked us to end, or 0 */
    int status;                        /* as a shell gives it */
    struct rusage usage;
};

/* From here on, this process's signals wait for the calls below. */
void cli_child_watch_signals(struct cli_child *child);

/* Starts one of many children, after cli_child_watch_signals(). It has no input. */
int cli_child_spawn(struct cli_child *child, char *const *argv, bool shows_output);

/* Sleeps while there is no child, unless interrupted. */
void cli_child_rest(struct cli_child *child, double seconds);

/*
 * Forks a child that waits. Call it before any thread is started or sensor opened, so that the
 * child's peak memory is its own. It watches signals too.
 */
int cli_child_prepare(struct cli_child *child, char *const *argv);

/* Lets it run. On failure `status` is 126 or 127. */
int cli_child_start(struct cli_child *child);

/* Relays signals until the child has ended, or until that time. Returns whether it has ended. */
bool cli_child_wait(struct cli_child *child, double deadline);

/* Ends a child that was never started. */
void cli_child_abandon(struct cli_child *child);

/* 128 + the signal, or the exit code. */
int cli_shell_status(int wait_status);

double cli_timeval_seconds(struct timeval time);

#endif
