#include "cli/profile/process_scan.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char UNSEEN[] = "[short-lived processes]";

static int by_pid(const void *left, const void *right)
{
    const pid_t *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

static struct cli_scanned *find(struct cli_scanned *list, size_t count, pid_t pid)
{
    return count > 0 ? bsearch(&pid, list, count, sizeof *list, by_pid) : NULL;
}

/* This clock is exact, where /proc counts in ticks. */
static double cpu_seconds(pid_t pid, const struct cli_proc_status *status)
{
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
        return status->user_seconds + status->system_seconds;
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Spreads CPU time evenly since the last scan, over as many lanes as it needs. */
static int charge(struct cli_process_scan *scan, const char *name, double seconds, double now)
{
    if (!(seconds > 0 && now > scan->time))
        return 0;
    int command = cli_processes_command(&scan->processes, name), status = command < 0 ? command : 0;
    double busy = seconds / (now - scan->time);
    scan->counted += seconds;
    for (uint32_t lane = 0; lane < busy && status == 0; lane++)
        status = cli_tally_add(&scan->processes.tally,
                               (struct cli_span){scan->time, now, jm_min(1, busy - lane),
                                                 (uint32_t)command, scan->lanes++, CLI_ANY_SOCKET});
    return status;
}

/* Only a process that is new is asked for its parent, so a scan of a busy machine costs little. */
static int list_processes(struct cli_process_scan *scan)
{
    cli_pids pids = {0};
    int status = cli_proc_list(0, &pids) == -ENOMEM ? -ENOMEM : 0;
    struct cli_scanned *list = calloc(pids.count + 1, sizeof *list);
    pid_t *parents = calloc(pids.count + 1, sizeof *parents);
    status = list && parents ? status : jm_out_of_memory();
    if (pids.count > 0)
        qsort(pids.at, pids.count, sizeof *pids.at, by_pid);
    for (size_t i = 0; i < pids.count && status == 0; i++) {
        const struct cli_scanned *known = find(scan->known.at, scan->known.count, pids.at[i]);
        struct cli_proc_status process;
        list[i] = known ? *known : (struct cli_scanned){.pid = pids.at[i]};
        if (!known && cli_proc_status(pids.at[i], &process) == 0) {
            list[i].started = process.started;
            list[i].is_ours = scan->known.count == 0 && pids.at[i] == scan->root;
            parents[i] = process.parent;
        }
    }
    /* Pids wrap, so a child may come before its parent. */
    for (bool grew = status == 0; grew;) {
        grew = false;
        for (size_t i = 0; i < pids.count; i++) {
            const struct cli_scanned *parent = find(list, pids.count, parents[i]);
            if (!list[i].is_ours && parent && parent->is_ours)
                grew = list[i].is_ours = true;
        }
    }
    for (size_t i = 0; i < scan->known.count && status == 0; i++) {
        if (scan->known.at[i].is_ours && !find(list, pids.count, scan->known.at[i].pid))
            cli_processes_exit(&scan->processes, scan->known.at[i].pid);
    }
    free(scan->known.at);
    scan->known.at = list;
    scan->known.count = scan->known.capacity = status == 0 ? pids.count : 0;
    free(parents);
    free(pids.at);
    return status;
}

/* A new name is taken for an exec. Until then, the process counts as one of the old name. */
static int name_process(struct cli_processes *processes, pid_t pid, const char *name)
{
    const struct cli_process *known = cli_processes_find(processes, pid);
    if (known && strcmp(processes->list.at[known->command].name, name) == 0)
        return 0;
    if (cli_processes_exec(processes, pid, name) != 0)
        return -ENOMEM;
    cli_processes_find(processes, pid)->is_forked = true;
    return 0;
}

/* A parent's figure for its children shows the time of those that no scan saw. */
static int scan_once(struct cli_process_scan *scan, bool is_first)
{
    double now = scan->processes.tally.session->clock->now(), all = 0;
    int status = list_processes(scan);
    scan->lanes = 0;
    for (size_t i = 0; i < scan->known.count && status == 0; i++) {
        struct cli_scanned *known = &scan->known.at[i];
        struct cli_proc_status process;
        if (!known->is_ours || cli_proc_status(known->pid, &process) != 0 ||
            process.started != known->started)
            continue;
        double seconds = jm_max(known->seconds, cpu_seconds(known->pid, &process));
        all += seconds + process.children_seconds;
        status = name_process(&scan->processes, known->pid, process.name);
        if (status == 0 && !is_first)
            status = charge(scan, process.name, seconds - known->seconds, now);
        known->seconds = seconds;
    }
    if (is_first) {
        scan->before = scan->counted = all;
        return status;
    }
    if (status == 0)
        status = charge(scan, UNSEEN, all - scan->counted, now);
    scan->time = now;
    return status == 0 ? cli_tally_advance(&scan->processes.tally, now) : status;
}

int cli_process_scan_open(struct cli_process_scan *scan, struct jm_session *session, pid_t root,
                          double begin, double holdback)
{
    scan->root = root;
    scan->time = begin;
    int status = cli_tally_open(&scan->processes.tally, session, begin, holdback);
    return status == 0 ? scan_once(scan, true) : status;
}

void cli_process_scan_close(struct cli_process_scan *scan)
{
    cli_processes_close(&scan->processes);
    free(scan->known.at);
    *scan = (struct cli_process_scan){0};
}

int cli_process_scan_update(struct cli_process_scan *scan)
{
    return scan_once(scan, false);
}

int cli_process_scan_conclude(struct cli_process_scan *scan, struct jm_result *result)
{
    double end = result->begin + result->seconds;
    scan->time = jm_max(result->begin, jm_min(scan->time, end - CLI_SCAN_INTERVAL));
    if (charge(scan, UNSEEN,
               result->user_seconds + result->system_seconds - (scan->counted - scan->before),
               end) != 0 ||
        jm_result_warn(result,
                       "processes were read from /proc every %.0f ms. What a process did after it "
                       "was last seen is under %s, and each is charged for every socket.",
                       1e3 * CLI_SCAN_INTERVAL, UNSEEN) != 0)
        return -ENOMEM;
    return cli_processes_conclude(&scan->processes, CLI_SCAN_INTERVAL, result);
}
