/*
 * Follows a process and its descendants without perf, by reading their CPU times at intervals.
 * That shows neither the socket, nor the name of a process that lives between two scans.
 */
#ifndef CLI_PROFILE_PROCESS_SCAN_H
#define CLI_PROFILE_PROCESS_SCAN_H

#include "cli/profile/proc.h"
#include "cli/profile/processes.h"

/* Seconds between scans. */
#define CLI_SCAN_INTERVAL 0.025

struct cli_scanned {
    pid_t pid;
    bool is_ours;
    uint64_t started;
    double seconds; /* on a CPU, at the last scan */
};

/* All zero at first. */
struct cli_process_scan {
    struct cli_processes processes;
    JM_ARRAY(struct cli_scanned) known; /* every process of the machine, by pid */
    pid_t root;
    double time;    /* of the last scan */
    double counted; /* CPU seconds that have been given to a row, or that came before the begin */
    double before;  /* the latter */
    uint32_t lanes; /* that this scan has used */
};

/* `begin` and `holdback` are the tally's. Close it also on failure. */
int cli_process_scan_open(struct cli_process_scan *scan, struct jm_session *session, pid_t root,
                          double begin, double holdback);
void cli_process_scan_close(struct cli_process_scan *scan);

int cli_process_scan_update(struct cli_process_scan *scan);

/* The result's own CPU time, if it has one, gives what came after the last scan. */
int cli_process_scan_conclude(struct cli_process_scan *scan, struct jm_result *result);

#endif
