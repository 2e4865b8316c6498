/*
 * Where the ranks of a job meet: a folder beside the output, such as job.json.ranks/ID-0.
 *
 * | N.started        | rank N has begun. It holds a lock on this file until it ends |
 * | N.json           | its result                                                   |
 * | N.interim.json   | its result so far, with --every                              |
 * | merging          | one rank is writing the job's report                         |
 * | printed.COUNT    | the table has been printed, with only that many ranks        |
 *
 * What must be right rests on O_EXCL, mkdir() and rename(), which are atomic on NFS too. Some
 * cluster file systems have no locks, or keep them to one node, so locks only tell when to print.
 */
#ifndef JM_CLI_RUN_MEETING_H
#define JM_CLI_RUN_MEETING_H

#include "base/launcher.h"
#include "base/sysfs.h"

/* All zero is none. */
struct cli_meeting {
    struct jm_launcher_job job;
    char *root, *folder;
    int started, merging; /* descriptors, or -1 */
};

struct cli_attendance {
    jm_strings results; /* each rank's latest, by rank */
    size_t started, ended;
    bool has_own_end;
    bool others_run;
};

/* Joins this job's folder in `root`, or makes it. Leave it also when this fails. */
int cli_meeting_join(struct cli_meeting *meeting, const struct jm_launcher_job *job,
                     const char *root);

/* Where this rank saves its result, for free(). NULL without memory. */
char *cli_meeting_result_path(const struct cli_meeting *meeting, bool is_interim);

/* Shows the others that this rank no longer runs. */
void cli_meeting_end(struct cli_meeting *meeting);

/* For a rank that will have no result, as its program could not be run. */
void cli_meeting_withdraw(struct cli_meeting *meeting);

/* Replaces `attendance`, which is all zero at first. Its results are for jm_strings_free(). */
int cli_meeting_survey(const struct cli_meeting *meeting, struct cli_attendance *attendance);

/* One rank merges at a time. -EEXIST if another does, and -ENOENT once the meeting is over. */
int cli_meeting_begin_merging(struct cli_meeting *meeting);
/* Tells those who wait that this rank is still at it. */
void cli_meeting_keep_merging(const struct cli_meeting *meeting);
void cli_meeting_end_merging(struct cli_meeting *meeting);
/* Waits until the rank that merges has done so, or has stopped showing signs of life. */
void cli_meeting_await_merging(const struct cli_meeting *meeting);

/* True for the first rank that asks, for each count of ended ranks. */
bool cli_meeting_claim_printing(const struct cli_meeting *meeting, size_t ended);

/* Deletes all the ranks' files. */
void cli_meeting_clear(const struct cli_meeting *meeting);

/* Removes the folders if they are empty. */
void cli_meeting_leave(struct cli_meeting *meeting);

#endif
