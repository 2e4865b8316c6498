#include "cli/profile/processes.h"

#include "base/number.h"
#include "base/sorted.h"
#include "cli/profile/shares.h"
#include "result/functions.h"

#include <stdlib.h>
#include <string.h>

void cli_processes_close(struct cli_processes *processes)
{
    cli_tally_close(&processes->tally);
    for (size_t i = 0; i < processes->list.count; i++)
        free(processes->list.at[i].name);
    free(processes->list.at);
    free(processes->living.at);
    jm_index_free(&processes->index);
    *processes = (struct cli_processes){0};
}

int cli_processes_command(struct cli_processes *processes, const char *name)
{
    uint32_t hash = jm_hash_string(name), found;
    for (size_t cursor = 0; jm_index_next(&processes->index, hash, &cursor, &found);) {
        if (strcmp(processes->list.at[found].name, name) == 0)
            return (int)found;
    }
    size_t added = processes->list.count;
    if (JM_EXTEND(processes->list, added + 1) != 0 ||
        !(processes->list.at[added].name = strdup(name)) ||
        cli_tally_add_item(&processes->tally, (uint32_t)added) != 0 ||
        jm_index_add(&processes->index, hash, added) != 0)
        return jm_out_of_memory();
    return (int)added;
}

static size_t place_of(const struct cli_processes *processes, pid_t pid)
{
    size_t place;
    JM_BISECT(place, processes->living.count, processes->living.at[place].pid < pid);
    return place;
}

struct cli_process *cli_processes_find(const struct cli_processes *processes, pid_t pid)
{
    size_t place = place_of(processes, pid);
    return place < processes->living.count && processes->living.at[place].pid == pid
               ? &processes->living.at[place]
               : NULL;
}

static int put(struct cli_processes *processes, struct cli_process process)
{
    size_t place = place_of(processes, process.pid), after = processes->living.count - place;
    if (!cli_processes_find(processes, process.pid)) {
        if (JM_APPEND(processes->living, process) != 0)
            return -ENOMEM;
        memmove(&processes->living.at[place + 1], &processes->living.at[place],
                after * sizeof process);
    }
    processes->living.at[place] = process;
    processes->list.at[process.command].processes++;
    processes->list.at[process.command].pid_sum += (uint32_t)process.pid;
    return 0;
}

int cli_processes_exec(struct cli_processes *processes, pid_t pid, const char *name)
{
    int command = cli_processes_command(processes, name);
    const struct cli_process *before = cli_processes_find(processes, pid);
    if (command < 0)
        return command;
    /* Otherwise `make` would count every compiler that it started as a `make`. */
    if (before && (before->is_forked || before->command == (uint32_t)command)) {
        processes->list.at[before->command].processes--;
        processes->list.at[before->command].pid_sum -= (uint32_t)pid;
    }
    return put(processes, (struct cli_process){pid, (uint32_t)command, 1, false});
}

int cli_processes_fork(struct cli_processes *processes, pid_t parent, pid_t child)
{
    struct cli_process *process = cli_processes_find(processes, parent);
    if (!process)
        return 0;
    if (parent != child)
        return put(processes, (struct cli_process){child, process->command, 1, true});
    process->threads++;
    return 0;
}

bool cli_processes_exit(struct cli_processes *processes, pid_t pid)
{
    struct cli_process *process = cli_processes_find(processes, pid);
    if (!process || --process->threads > 0)
        return false;
    memmove(process, process + 1,
            (size_t)(JM_END(processes->living) - process - 1) * sizeof *process);
    processes->living.count--;
    return true;
}

int cli_processes_conclude(struct cli_processes *processes, double seconds_error,
                           struct jm_result *result)
{
    struct cli_shares *shares;
    int status = cli_shares_new(&shares, &processes->tally, 0, result);
    for (uint32_t i = 0; i < processes->list.count && status >= 0; i++) {
        const struct cli_command_count *command = &processes->list.at[i];
        cli_shares_clear(shares);
        cli_shares_add(shares, i);
        double seconds = cli_shares_seconds(shares);
        if (seconds == 0 || (status = jm_result_add_row(result, JM_PROCESSES, JM_ROW_CODE,
                                                        command->name, NULL)) < 0)
            continue;
        struct jm_result_row *row = &result->rows[JM_PROCESSES].at[status];
        row->processes = command->processes;
        row->pid = command->processes == 1 ? command->pid_sum : 0;
        row->seconds = (struct jm_quantity){
            seconds,
            jm_min(seconds, seconds_error * jm_max(1, command->processes) + command->seconds_error),
            processes->flags};
        cli_shares_energy(shares, row->seconds, row->energy, JM_SHARE);
    }
    if (status >= 0)
        status = cli_shares_add_idle_row(shares, JM_PROCESSES, result);
    cli_shares_free(shares);
    return status;
}
