#include "base/file.h"

#include "base/error.h"
#include "base/text.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int jm_write_all(int fd, const void *bytes, size_t length)
{
    sigset_t fatal, previous;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &previous);
    int error = 0;
    for (size_t done = 0; done < length && !error;) {
        ssize_t written = write(fd, (const char *)bytes + done, length - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            error = errno;
    }
    if (error == EPIPE || error == EFBIG)
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    errno = error;
    return error ? -1 : 0;
}

static int write_and_close(int fd, const void *bytes, size_t length)
{
    if (fd < 0)
        return -1;
    if (jm_write_all(fd, bytes, length) == 0)
        return close(fd);
    int error = errno;
    close(fd);
    errno = error;
    return -1;
}

/* Devices and pipes cannot be replaced, and /dev/stdout must not be, even when it is a file. */
static bool is_stream(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    return !S_ISREG(status.st_mode) || jm_starts_with(path, "/dev/std") ||
           jm_starts_with(path, "/dev/fd/");
}

/* Follows links, so that the file is replaced and the link stays. */
static void resolve(const char *path, char target[PATH_MAX], char directory[PATH_MAX])
{
    char copy[PATH_MAX];
    if (!realpath(path, target))
        jm_format_into(target, PATH_MAX, "%s", path);
    jm_format_into(copy, sizeof copy, "%s", target);
    jm_format_into(directory, PATH_MAX, "%s", dirname(copy));
}

int jm_file_check_writable(const char *path)
{
    char target[PATH_MAX], directory[PATH_MAX];
    struct stat status;
    if (stat(path, &status) == 0) {
        if (S_ISDIR(status.st_mode))
            return jm_fail(EISDIR, "cannot write %s: it is a directory", path);
        if (access(path, W_OK) != 0)
            return jm_fail_errno("cannot write %s", path);
        if (is_stream(path))
            return 0;
    } else if (errno != ENOENT || !*path) {
        return jm_fail_errno("cannot write %s", path);
    }
    resolve(path, target, directory);
    if (access(directory, W_OK | X_OK) != 0)
        return jm_fail_errno("cannot write %s: directory %s", path, directory);
    return 0;
}

int jm_file_replace(const char *path, const void *bytes, size_t length)
{
    static atomic_uint serial;
    int status = jm_file_check_writable(path);
    if (status != 0)
        return status;
    if (is_stream(path)) {
        if (write_and_close(open(path, O_WRONLY | O_APPEND | O_CLOEXEC), bytes, length) != 0)
            return jm_fail_errno("cannot write %s", path);
        return 0;
    }

    char target[PATH_MAX], directory[PATH_MAX], temporary[PATH_MAX];
    resolve(path, target, directory);
    int fd;
    do {
        jm_format_into(temporary, sizeof temporary, "%s/.joulemark-%ld-%u.tmp", directory,
                       (long)getpid(), atomic_fetch_add(&serial, 1));
        fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (fd < 0 && errno == EEXIST && strlen(temporary) + 1 < sizeof temporary);
    struct stat old;
    if (fd >= 0 && stat(target, &old) == 0)
        fchmod(fd, old.st_mode & 0777);
    if (write_and_close(fd, bytes, length) != 0 || rename(temporary, target) != 0) {
        status = jm_fail_errno("cannot write %s", path);
        if (fd >= 0)
            unlink(temporary);
    }
    return status;
}
