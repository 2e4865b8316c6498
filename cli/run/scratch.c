#include "cli/run/scratch.h"

#include "base/array.h"
#include "base/sysfs.h"
#include "profile/inbox.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define MEMORY "/dev/shm"
#define PREFIX "joulemark-"
#define LINK_TO_OTHER "other"

/* Enough for the regions of some dozens of usual processes. */
static const double LEAST_ROOM = 4e6;

static bool has_room(const char *place)
{
    struct statvfs status;
    /* A file system without a limit has no blocks at all. */
    return statvfs(place, &status) == 0 &&
           (status.f_blocks == 0 ||
            (double)status.f_bavail * (double)status.f_frsize >= LEAST_ROOM);
}

char *cli_scratch_make(enum cli_scratch_place place)
{
    const char *places[] = {place == CLI_SCRATCH_IN_MEMORY ? MEMORY : NULL, getenv("TMPDIR"),
                            "/tmp", MEMORY};
    for (size_t i = 0; i < JM_COUNT_OF(places); i++) {
        char *path = places[i] && *places[i] == '/' && has_room(places[i])
                         ? jm_format("%s/" PREFIX "XXXXXX", places[i])
                         : NULL;
        if (path && mkdtemp(path))
            return path;
        free(path);
    }
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

static void remove_tree(const char *directory)
{
    if (rmdir(directory) != 0)
        nftw(directory, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
}

void cli_scratch_remove(char *directory)
{
    if (directory)
        remove_tree(directory);
    free(directory);
}

void cli_scratch_note_other(const char *inbox, const char *other)
{
    char link[PATH_MAX];
    jm_format_into(link, sizeof link, "%s/" LINK_TO_OTHER, inbox);
    if (other && symlink(other, link) != 0)
        jm_log("cannot write in %s, so it will stay if this run is killed", inbox);
}

/* Only mkdtemp() by this user gives all of this, so nobody else chooses what is removed. */
static bool is_own_scratch(const char *path)
{
    struct stat about;
    const char *slash = strrchr(path, '/');
    return slash && jm_starts_with(slash + 1, PREFIX) && lstat(path, &about) == 0 &&
           S_ISDIR(about.st_mode) && (about.st_mode & 077) == 0 && about.st_uid == geteuid();
}

/* Only memory is searched: it has few files, and no other computer shares it. */
void cli_scratch_remove_abandoned(void)
{
    jm_strings inboxes = {0};
    jm_sysfs_list(MEMORY, PREFIX, &inboxes);
    for (size_t i = 0; i < inboxes.count; i++) {
        char link[PATH_MAX], other[PATH_MAX];
        jm_format_into(link, sizeof link, "%s/" LINK_TO_OTHER, inboxes.at[i]);
        ssize_t length = readlink(link, other, sizeof other - 1);
        if (length < 0 || !is_own_scratch(inboxes.at[i]) || !jm_inbox_is_abandoned(inboxes.at[i]))
            continue;
        other[length] = '\0';
        if (is_own_scratch(other))
            remove_tree(other);
        remove_tree(inboxes.at[i]);
    }
    jm_strings_free(&inboxes);
}
