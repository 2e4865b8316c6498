#include "cli/run/meeting.h"

#include "base/error.h"
#include "base/number.h"
#include "clock/clock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char MERGING[] = "merging", STARTED[] = ".started", ENDED[] = ".json",
                  INTERIM[] = ".interim.json";

/* The rank that merges gives a sign for each file. Writing a large report takes the longest. */
static const double SILENT_SECONDS = 15, LOOK_INTERVAL = 0.05;

/* The folders are removed under us only when another job, or round, ends at that very moment. */
enum { MOST_TRIES = 10 };

struct path {
    char text[PATH_MAX];
};

static struct path path_in(const char *folder, const char *name)
{
    struct path path;
    jm_format_into(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

static struct path path_of_rank(const char *folder, uint64_t rank, const char *ending)
{
    struct path path;
    jm_format_into(path.text, sizeof path.text, "%s/%" PRIu64 "%s", folder, rank, ending);
    return path;
}

static const char *name_of(const char *path)
{
    return strrchr(path, '/') + 1;
}

static int create_locked(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd >= 0)
        flock(fd, LOCK_EX);
    return fd;
}

/* Where the file system has no locks, the answer is `otherwise`. */
static bool is_held(const char *path, bool otherwise)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool held = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && (errno == EWOULDBLOCK || otherwise);
    if (fd >= 0)
        close(fd);
    return held;
}

static double seconds_of(struct timespec time)
{
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/*
 * Where an earlier job may have had our id: whether the folder has not changed since before our
 * launcher began, and nobody holds anything in it. Both times are the file server's.
 */
static bool is_left_over(const struct cli_meeting *meeting, const char *folder)
{
    struct stat root, old;
    if (meeting->job.is_unique || utimensat(AT_FDCWD, meeting->root, NULL, 0) != 0 ||
        stat(meeting->root, &root) != 0 || stat(folder, &old) != 0)
        return false;
    double rounding = old.st_mtim.tv_nsec == 0 ? 1 : 0.01;
    bool is_old = seconds_of(root.st_mtim) - seconds_of(old.st_mtim) >
                  jm_launcher_age(&meeting->job) + rounding;
    jm_strings files = {0};
    if (is_old)
        jm_sysfs_list(folder, "", &files);
    for (size_t i = 0; i < files.count && is_old; i++)
        is_old = !is_held(files.at[i], false);
    jm_strings_free(&files);
    return is_old;
}

/*
 * Folders of one id are numbered. A rank that finds itself in one is in a later round: its script
 * measures a second command, its launcher has restarted it, or this is a later job.
 */
static int choose_folder(struct cli_meeting *meeting)
{
    char prefix[24];
    jm_strings folders = {0};
    uint64_t round = 0;
    jm_format_into(prefix, sizeof prefix, "%016" PRIx64 "-", meeting->job.id);
    jm_sysfs_list(meeting->root, prefix, &folders);
    jm_strings_sort_by_number(&folders);
    for (size_t i = 0; i < folders.count; i++) {
        if (!jm_parse_u64(name_of(folders.at[i]) + strlen(prefix), &round))
            continue;
        if (access(path_of_rank(folders.at[i], meeting->job.rank, STARTED).text, F_OK) != 0 &&
            !is_left_over(meeting, folders.at[i]))
            break;
        round++;
    }
    jm_strings_free(&folders);
    free(meeting->folder);
    meeting->folder = jm_format("%s/%s%" PRIu64, meeting->root, prefix, round);
    return meeting->folder ? 0 : jm_out_of_memory();
}

/*
 * In a place such as /tmp, another user could have made it first. Elsewhere its owner is not
 * checked, since NFS may call that somebody else.
 */
static int make_folder(const char *path)
{
    struct stat made, place;
    if ((mkdir(path, 0700) != 0 && errno != EEXIST) || lstat(path, &made) != 0)
        return jm_fail_errno("cannot make the folder %s for the ranks' results", path);
    if (!S_ISDIR(made.st_mode))
        return jm_fail(ENOTDIR, "cannot keep the ranks' results in %s: it is not a folder", path);
    if (stat(path_in(path, "..").text, &place) != 0)
        return jm_fail_errno("cannot keep the ranks' results in %s", path);
    return made.st_uid == geteuid() || !(place.st_mode & S_ISVTX)
               ? 0
               : jm_fail(EPERM, "cannot keep the ranks' results in %s: it belongs to another user",
                         path);
}

int cli_meeting_join(struct cli_meeting *meeting, const struct jm_launcher_job *job,
                     const char *root)
{
    *meeting = (struct cli_meeting){*job, strdup(root), NULL, -1, -1};
    int status = meeting->root ? -ENOENT : jm_out_of_memory();
    for (int tries = 0; tries < MOST_TRIES && (status == -ENOENT || status == -EEXIST); tries++) {
        if ((status = make_folder(root)) != 0 || (status = choose_folder(meeting)) != 0 ||
            (status = make_folder(meeting->folder)) != 0)
            continue;
        meeting->started = create_locked(path_of_rank(meeting->folder, job->rank, STARTED).text);
        status = meeting->started >= 0 ? 0 : jm_fail_errno("cannot write in %s", meeting->folder);
    }
    return status;
}

char *cli_meeting_result_path(const struct cli_meeting *meeting, bool is_interim)
{
    return strdup(
        path_of_rank(meeting->folder, meeting->job.rank, is_interim ? INTERIM : ENDED).text);
}

void cli_meeting_end(struct cli_meeting *meeting)
{
    if (meeting->started >= 0)
        close(meeting->started);
    meeting->started = -1;
}

void cli_meeting_withdraw(struct cli_meeting *meeting)
{
    bool has_joined = meeting->started >= 0;
    cli_meeting_end(meeting);
    if (has_joined)
        unlink(path_of_rank(meeting->folder, meeting->job.rank, STARTED).text);
}

enum { HAS_STARTED = 1, HAS_INTERIM = 2, HAS_ENDED = 4 };

/* By listing, since NFS remembers for a while that a name was not there. */
static int list_states(const struct cli_meeting *meeting, uint8_t *states)
{
    jm_strings files = {0};
    int status = jm_sysfs_list(meeting->folder, "", &files);
    for (size_t i = 0; i < files.count; i++) {
        uint64_t rank;
        const char *ending = jm_scan_u64(name_of(files.at[i]), &rank);
        if (ending && rank < meeting->job.ranks)
            states[rank] |= strcmp(ending, STARTED) == 0   ? HAS_STARTED
                            : strcmp(ending, INTERIM) == 0 ? HAS_INTERIM
                            : strcmp(ending, ENDED) == 0   ? HAS_ENDED
                                                           : 0;
    }
    jm_strings_free(&files);
    return status == -ENOMEM ? jm_out_of_memory() : 0;
}

int cli_meeting_survey(const struct cli_meeting *meeting, struct cli_attendance *attendance)
{
    uint8_t *states = calloc(meeting->job.ranks, sizeof *states);
    int status = states ? list_states(meeting, states) : jm_out_of_memory();
    jm_strings_free(&attendance->results);
    *attendance = (struct cli_attendance){0};
    for (uint64_t rank = 0; rank < meeting->job.ranks && status == 0; rank++) {
        bool has_ended = states[rank] & HAS_ENDED, is_own = rank == meeting->job.rank;
        attendance->started += states[rank] != 0;
        attendance->ended += has_ended;
        attendance->has_own_end |= is_own && has_ended;
        /* One that has let go since the listing has ended since, and will come to merge. */
        if (states[rank] && !has_ended && !is_own && !attendance->others_run)
            attendance->others_run =
                is_held(path_of_rank(meeting->folder, rank, STARTED).text, true) ||
                access(path_of_rank(meeting->folder, rank, ENDED).text, F_OK) == 0;
        if (states[rank] & (HAS_ENDED | HAS_INTERIM))
            status = jm_strings_add(
                &attendance->results,
                strdup(path_of_rank(meeting->folder, rank, has_ended ? ENDED : INTERIM).text));
    }
    free(states);
    return status;
}

int cli_meeting_begin_merging(struct cli_meeting *meeting)
{
    meeting->merging = create_locked(path_in(meeting->folder, MERGING).text);
    if (meeting->merging >= 0)
        return 0;
    errno = errno == ESTALE ? ENOENT : errno;
    return jm_fail_errno("cannot write in %s", meeting->folder);
}

void cli_meeting_keep_merging(const struct cli_meeting *meeting)
{
    futimens(meeting->merging, NULL);
}

/* NFS would keep a file that is deleted while open, under another name. */
void cli_meeting_end_merging(struct cli_meeting *meeting)
{
    close(meeting->merging);
    meeting->merging = -1;
    unlink(path_in(meeting->folder, MERGING).text);
}

void cli_meeting_await_merging(const struct cli_meeting *meeting)
{
    struct path path = path_in(meeting->folder, MERGING);
    double changed = NAN, heard_at = jm_now();
    /* Opening it makes NFS ask the server. */
    for (int fd; (fd = open(path.text, O_RDONLY | O_CLOEXEC)) >= 0;) {
        struct stat about = {0};
        fstat(fd, &about);
        close(fd);
        heard_at = seconds_of(about.st_mtim) == changed ? heard_at : jm_now();
        changed = seconds_of(about.st_mtim);
        if (jm_now() > heard_at + SILENT_SECONDS) {
            unlink(path.text);
            return;
        }
        jm_sleep_until(jm_now() + LOOK_INTERVAL);
    }
}

bool cli_meeting_claim_printing(const struct cli_meeting *meeting, size_t ended)
{
    char name[32];
    jm_format_into(name, sizeof name, "printed.%zu", ended);
    int fd = create_locked(path_in(meeting->folder, name).text);
    if (fd >= 0)
        close(fd);
    return fd >= 0 || errno != EEXIST;
}

void cli_meeting_clear(const struct cli_meeting *meeting)
{
    jm_strings files = {0};
    jm_sysfs_list(meeting->folder, "", &files);
    for (size_t i = 0; i < files.count; i++) {
        if (strcmp(name_of(files.at[i]), MERGING) != 0)
            unlink(files.at[i]);
    }
    jm_strings_free(&files);
}

void cli_meeting_leave(struct cli_meeting *meeting)
{
    if (meeting->folder) {
        cli_meeting_end(meeting);
        rmdir(meeting->folder);
    }
    if (meeting->root)
        rmdir(meeting->root);
    free(meeting->folder);
    free(meeting->root);
    *meeting = (struct cli_meeting){0};
}
