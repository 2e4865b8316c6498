#include "cli/run/rank.h"

#include "api/output_path.h"
#include "attribute/findings.h"
#include "base/file.h"
#include "base/number.h"
#include "cli/common/outputs.h"
#include "cli/common/status.h"
#include "cli/report/load.h"
#include "clock/clock.h"
#include "job/merge.h"
#include "job/rank.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Tells a `run` inside this one that the rank is taken. */
static const char TAKEN_VARIABLE[] = "JOULEMARK_RUN_JOB";

/* Ranks that end within this time are merged at once. Open MPI kills 1 s after it has asked. */
static const double ENDING_SECONDS = 0.25;

/* A short program can end before its launcher has started the other ranks. */
static const double STARTING_SECONDS = 2;

static const double LOOK_INTERVAL = 0.02;

static bool is_personal(const char *pattern)
{
    return jm_path_has(pattern, 'r') || jm_path_has(pattern, 'p');
}

static struct cli_options with_outputs(const struct cli_options *options, jm_strings outputs)
{
    struct cli_options changed = *options;
    changed.outputs = outputs;
    return changed;
}

static int sort_outputs(struct cli_rank *rank, const struct cli_options *options, bool is_rank)
{
    int status = 0;
    for (size_t i = 0; i < options->outputs.count && status == 0; i++) {
        const char *pattern = options->outputs.at[i];
        char *path = jm_path_expand(pattern);
        status = jm_strings_add(
            is_rank && !is_personal(pattern) ? &rank->job_outputs : &rank->own_outputs, path);
        status = status == 0 ? jm_report_check(path) : status;
    }
    if (status != 0 || !options->series)
        return status;
    /* Readings are not merged, so each rank needs files of its own. */
    char *pattern =
        jm_format("%s%s", options->series, is_rank && !is_personal(options->series) ? ".%r" : "");
    rank->series = pattern ? jm_path_expand(pattern) : NULL;
    free(pattern);
    return rank->series ? 0 : jm_out_of_memory();
}

/* Without a file to write, only the current folder is likely to be shared between nodes. */
static char *find_root(const struct cli_rank *rank, const struct jm_launcher_job *job)
{
    for (size_t i = 0; i < rank->job_outputs.count; i++) {
        if (!jm_file_is_stream(rank->job_outputs.at[i]))
            return jm_format("%s.ranks", rank->job_outputs.at[i]);
    }
    if (jm_launcher_neighbours() != job->ranks && access(".", W_OK) == 0)
        return strdup("joulemark.ranks");
    const char *temporary = getenv("TMPDIR");
    return jm_format("%s/joulemark-%lu.ranks",
                     temporary && access(temporary, W_OK) == 0 ? temporary : "/tmp",
                     (unsigned long)geteuid());
}

int cli_rank_open(struct cli_rank *rank, const struct cli_options *options,
                  cli_environment *environment)
{
    struct jm_launcher_job job = jm_launcher_job();
    struct cli_options others = with_outputs(options, (jm_strings){0});
    const char *taken = getenv(TAKEN_VARIABLE);
    char name[48];
    jm_format_into(name, sizeof name, "%016" PRIx64 ":%" PRIu64, job.id, job.rank);
    bool is_rank = job.ranks > 1 && !(taken && strcmp(taken, name) == 0);
    int status = cli_check_outputs(&others);
    if (status != 0 || (status = sort_outputs(rank, options, is_rank)) != 0)
        return status;
    if (job.ranks == 0 && job.rank == 1)
        cli_fail(0, "the launcher does not say how many ranks there are, so each rank writes its "
                    "own report. To get one report, set PMI_SIZE to the number of ranks.");
    if (!is_rank || (status = cli_environment_set(environment, TAKEN_VARIABLE, name)) != 0 ||
        (rank->job_outputs.count == 0 && options->quiet))
        return status;
    char *root = find_root(rank, &job);
    status = root ? cli_meeting_join(&rank->meeting, &job, root) : jm_out_of_memory();
    rank->joined_at = jm_now();
    free(root);
    return status;
}

static int load_rank(struct jm_result *own, const char *path, void *meeting)
{
    cli_meeting_keep_merging(meeting);
    return cli_result_load(own, path);
}

/* A stream cannot be rewritten, so it gets only the last report, as the table does. */
static int write_job(const struct cli_rank *rank, const struct cli_options *options,
                     struct jm_result *job, bool is_last)
{
    struct cli_options chosen = with_outputs(options, rank->job_outputs);
    if (is_last)
        return cli_write_outputs(&chosen, job, stderr);
    int status = 0;
    for (size_t i = 0; i < rank->job_outputs.count && status == 0; i++) {
        chosen.outputs = (jm_strings){&rank->job_outputs.at[i], 1, 1};
        status = jm_file_is_stream(*chosen.outputs.at) ? 0 : cli_save_outputs(&chosen, job);
    }
    return status;
}

/* A script may measure only one of its ranks, or name each rank's file by itself. */
static int report_alone(const struct cli_rank *rank, const struct cli_options *options,
                        struct jm_result *own)
{
    if (jm_result_warn(
            own,
            "this is only rank %u of %u. The others are missing, because none of them wrote to %s. "
            "To get one report, give every rank the same -o FILE, in a folder that all the nodes "
            "share. "
            "To get a file for each rank, put %%r in the file's name.",
            own->rank.number, own->rank.ranks, rank->meeting.root) != 0)
        return cli_pass_on(-ENOMEM);
    return write_job(rank, options, own, true);
}

static int merge_and_write(struct cli_rank *rank, const struct cli_options *options,
                           const struct cli_attendance *attendance, bool is_last)
{
    struct jm_result job;
    jm_result_init(&job, JM_RESULT_JOB);
    int status = jm_job_merge(
        &job, &(struct jm_rank_files){&attendance->results, load_rank, &rank->meeting});
    job.is_unfinished |= !is_last;
    if (status == 0 && (status = jm_result_advise(&job)) == 0)
        status = write_job(rank, options, &job, is_last);
    else
        cli_fail(0, "%s. The ranks' results stay in %s, for `joulemark report --merge`.",
                 jm_error_message(), rank->meeting.folder);
    jm_result_free(&job);
    return status;
}

/* Gives ranks that are about to start or to end a moment, unless this one has failed. */
static int gather(struct cli_rank *rank, const struct jm_result *own,
                  struct cli_attendance *attendance)
{
    size_t ranks = rank->meeting.job.ranks;
    double began = jm_now();
    int status;
    while ((status = cli_meeting_survey(&rank->meeting, attendance)) == 0 &&
           attendance->has_own_end && attendance->ended < ranks) {
        bool awaits_start = attendance->started < ranks && own->exit_status == 0 &&
                            jm_now() < rank->joined_at + STARTING_SECONDS;
        if (!awaits_start && !(attendance->others_run && jm_now() < began + ENDING_SECONDS))
            break;
        jm_sleep_until(jm_now() + LOOK_INTERVAL);
    }
    return status;
}

/* The files of an incomplete job stay, for any rank that is only late. */
static int report_job(struct cli_rank *rank, const struct cli_options *options,
                      struct jm_result *own, struct cli_attendance *attendance)
{
    if (gather(rank, own, attendance) != 0)
        return cli_pass_on(-ENOMEM);
    bool is_complete = attendance->ended == rank->meeting.job.ranks;
    bool is_last = rank->has_ended && !attendance->others_run;
    /* Another rank has already reported on all that have ended. */
    if (attendance->results.count == 0 || (rank->has_ended && !attendance->has_own_end) ||
        (is_last && !is_complete && !cli_meeting_claim_printing(&rank->meeting, attendance->ended)))
        return 0;
    bool is_alone = is_last && attendance->started == 1;
    int status = is_alone ? report_alone(rank, options, own)
                 : is_last || rank->job_outputs.count > 0
                     ? merge_and_write(rank, options, attendance, is_last)
                     : 0;
    if (status == 0 && (is_complete || (is_last && rank->job_outputs.count == 0)))
        cli_meeting_clear(&rank->meeting);
    return status;
}

/*
 * A rank that finds another merging leaves the work to that one, which looks again afterwards. Only
 * if it may be the last of all does it stay, in case the other is killed.
 */
static int take_turns(struct cli_rank *rank, const struct cli_options *options,
                      struct jm_result *own)
{
    struct cli_attendance attendance = {0};
    int status = 0;
    for (bool is_due = true; is_due && status == 0;) {
        int turn = cli_meeting_begin_merging(&rank->meeting);
        if (turn == 0) {
            status = report_job(rank, options, own, &attendance);
            cli_meeting_end_merging(&rank->meeting);
        } else if (turn != -EEXIST) {
            status = turn == -ENOENT ? 0 : cli_pass_on(turn);
            break;
        }
        size_t reported = attendance.ended;
        if (status == 0 && cli_meeting_survey(&rank->meeting, &attendance) != 0)
            status = cli_pass_on(-ENOMEM);
        is_due =
            turn == 0 ? attendance.ended > reported : rank->has_ended && !attendance.others_run;
        if (is_due && turn != 0)
            cli_meeting_await_merging(&rank->meeting);
    }
    jm_strings_free(&attendance.results);
    return status;
}

/* Before the advice, since the job gets its own. */
static int hand_in(struct cli_rank *rank, const struct cli_options *options, struct jm_result *own)
{
    char *path = cli_meeting_result_path(&rank->meeting, own->is_unfinished);
    struct cli_options chosen = with_outputs(options, (jm_strings){&path, 1, 1});
    int status = path ? cli_save_outputs(&chosen, own) : cli_pass_on(jm_out_of_memory());
    free(path);
    rank->has_ended = !own->is_unfinished;
    if (rank->has_ended)
        cli_meeting_end(&rank->meeting);
    return status;
}

int cli_rank_report(struct cli_rank *rank, const struct cli_options *options,
                    struct jm_result *result)
{
    struct cli_options own = with_outputs(options, rank->own_outputs);
    if (jm_result_note_rank(result) != 0)
        return cli_pass_on(-ENOMEM);
    int handed = rank->meeting.folder ? hand_in(rank, options, result) : 0;
    bool meets = rank->meeting.folder && handed == 0;
    if (jm_result_advise(result) != 0)
        return cli_pass_on(-ENOMEM);
    /* A result that could not be handed in is not lost: its table is printed. */
    own.quiet = handed == 0 && (own.quiet || meets);
    int status = result->is_unfinished ? cli_save_outputs(&own, result)
                                       : cli_write_outputs(&own, result, stderr);
    if (meets && (rank->has_ended || rank->meeting.job.rank == 0))
        handed = take_turns(rank, options, result);
    return status != 0 ? status : handed;
}

void cli_rank_close(struct cli_rank *rank)
{
    if (rank->meeting.folder && !rank->has_ended)
        cli_meeting_withdraw(&rank->meeting);
    cli_meeting_leave(&rank->meeting);
    jm_strings_free(&rank->own_outputs);
    jm_strings_free(&rank->job_outputs);
    free(rank->series);
}
