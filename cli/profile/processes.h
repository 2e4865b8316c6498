/* The living processes, and the commands that they run. A command is a tally's item and its key. */
#ifndef CLI_PROFILE_PROCESSES_H
#define CLI_PROFILE_PROCESSES_H

#include "cli/profile/tally.h"

struct cli_process {
    pid_t pid;
    uint32_t command, threads;
    bool is_forked; /* it has its parent's name, and may be about to run another command */
};

struct cli_command_count {
    char *name;
    uint32_t processes;
    uint32_t pid_sum;     /* which is the pid, if there is one process */
    double seconds_error; /* beyond that of each process */
};

/* All zero at first. Open the tally only if the energies are wanted. */
struct cli_processes {
    struct cli_tally tally;
    JM_ARRAY(struct cli_process) living; /* by pid */
    JM_ARRAY(struct cli_command_count) list;
    struct jm_index index;
    uint32_t flags; /* of every figure */
};

void cli_processes_close(struct cli_processes *processes);

/* The number of the command with this name, which is added if it is new; or -ENOMEM. */
int cli_processes_command(struct cli_processes *processes, const char *name);

/* Valid until a process is added or removed. NULL if there is none. */
struct cli_process *cli_processes_find(const struct cli_processes *processes, pid_t pid);

/* Each adds the process if it is new. */
int cli_processes_exec(struct cli_processes *processes, pid_t pid, const char *name);
int cli_processes_fork(struct cli_processes *processes, pid_t parent, pid_t child);

/* Of one thread. True if it was the process's last. */
bool cli_processes_exit(struct cli_processes *processes, pid_t pid);

/* Ends the tally, and adds a row for each command. Each process leaves `seconds_error` in doubt. */
int cli_processes_conclude(struct cli_processes *processes, double seconds_error,
                           struct jm_result *result);

#endif
