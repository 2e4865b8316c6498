#include "cli/run/scratch.h"

#include "base/array.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>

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
    const char *places[] = {place == CLI_SCRATCH_IN_MEMORY ? "/dev/shm" : NULL, getenv("TMPDIR"),
                            "/tmp", "/dev/shm"};
    for (size_t i = 0; i < JM_COUNT_OF(places); i++) {
        char *path = places[i] && *places[i] == '/' && has_room(places[i])
                         ? jm_format("%s/joulemark-XXXXXX", places[i])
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

void cli_scratch_remove(char *directory)
{
    if (directory)
        nftw(directory, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
    free(directory);
}
