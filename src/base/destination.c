#include "base/destination.h"

#include "base/error.h"
#include "base/number.h"

#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* The kernel's own limit. */
enum { MOST_LINKS = 40 };

char *jm_directory_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? strndup(path, slash == path ? 1 : (size_t)(slash - path)) : strdup(".");
}

static bool is_open_on(int fd, const char *path)
{
    struct stat opened, named;
    return fstat(fd, &opened) == 0 && stat(path, &named) == 0 && opened.st_dev == named.st_dev &&
           opened.st_ino == named.st_ino;
}

/* Once the main thread has ended, this directory is empty, though the descriptors are open. */
static bool lists_own_descriptors(const char *directory)
{
    struct stat own, named;
    return stat("/proc/self/fd", &own) == 0 && stat(directory, &named) == 0 &&
           own.st_dev == named.st_dev && own.st_ino == named.st_ino;
}

/* /dev/stdout and /dev/fd/N end in /proc, where a link stands for an open file and not its name. */
static bool take_descriptor(struct jm_destination *destination, const char *directory)
{
    struct statfs system;
    uint64_t number;
    if (statfs(directory, &system) != 0 || system.f_type != PROC_SUPER_MAGIC)
        return false;
    const char *slash = strrchr(destination->path, '/');
    if (slash && jm_parse_u64(slash + 1, &number) && number <= INT_MAX &&
        (is_open_on((int)number, destination->path) || lists_own_descriptors(directory)))
        destination->descriptor = (int)number;
    return destination->is_stream = true;
}

/* Returns 1 if the path was a link, and is now what that holds. */
static int follow_link(struct jm_destination *destination)
{
    char *directory = jm_directory_of(destination->path), *target = malloc(PATH_MAX);
    int status = directory && target ? 0 : jm_out_of_memory();
    ssize_t length = directory && target && !take_descriptor(destination, directory)
                         ? readlink(destination->path, target, PATH_MAX - 1)
                         : -1;
    if (length > 0) {
        target[length] = '\0';
        free(destination->path);
        destination->path = *target == '/' ? strdup(target) : jm_format("%s/%s", directory, target);
        status = destination->path ? 1 : jm_out_of_memory();
    }
    free(directory);
    free(target);
    return status;
}

int jm_destination_find(const char *path, struct jm_destination *destination)
{
    struct stat file;
    bool is_dash = strcmp(path, "-") == 0;
    *destination = (struct jm_destination){strdup(path), is_dash ? STDOUT_FILENO : -1, is_dash};
    if (!destination->path || is_dash)
        return destination->path ? 0 : jm_out_of_memory();
    /* The kernel refuses loops, and a stranger's link in a place such as /tmp. So must we. */
    bool exists = stat(path, &file) == 0;
    if (!exists && (errno != ENOENT || !*path))
        return jm_fail_errno("cannot write %s", path);
    int status = 1;
    for (int links = 0; links <= MOST_LINKS && status > 0; links++)
        status = follow_link(destination);
    if (status != 0)
        return status < 0 ? status : jm_fail(ELOOP, "cannot write %s: %s", path, strerror(ELOOP));
    if (exists && S_ISDIR(file.st_mode))
        return jm_fail(EISDIR, "cannot write %s: it is a directory", path);
    /* The file to which the output is redirected may also be given by its own name. */
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO && destination->descriptor < 0; fd++) {
        if (exists && S_ISREG(file.st_mode) && is_open_on(fd, path))
            destination->descriptor = fd;
    }
    destination->is_stream |= destination->descriptor >= 0 || (exists && !S_ISREG(file.st_mode));
    return 0;
}
