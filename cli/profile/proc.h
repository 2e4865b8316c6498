/* What /proc says of a process. These return negative errno values and set no message. */
#ifndef CLI_PROFILE_PROC_H
#define CLI_PROFILE_PROC_H

#include "base/sysfs.h"

#include <sys/types.h>

struct cli_proc_status {
    char name[64];
    pid_t parent;
    bool has_ended;                      /* it only waits to be reaped */
    uint64_t started;                    /* in ticks since the boot; it tells a reused pid */
    double user_seconds, system_seconds; /* its own, in whole ticks */
    double children_seconds;             /* of those that it has waited for, likewise */
};

typedef JM_ARRAY(pid_t) cli_pids;

int cli_proc_status(pid_t pid, struct cli_proc_status *status);

/* Appends the threads of a process, or for 0 every process. */
int cli_proc_list(pid_t pid, cli_pids *pids);

/* The process to which a thread belongs. */
int cli_proc_leader(pid_t thread);

#endif
