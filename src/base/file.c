#include "base/file.h"

#include "base/destination.h"
#include "base/error.h"
#include "base/text.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/*
 * A FIFO's reader may have been started a moment after us, and may be busy for some seconds. Beyond
 * that, the program that is being measured must not be held up. The waits go in short steps.
 */
enum { STEP_MS = 10, STEPS_FOR_A_READER = 200, STEPS_FOR_ROOM = 500 };

/* The command holds these signals back, to pass them on to its child. */
static bool is_asked_to_end(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 &&
           (sigismember(&pending, SIGTERM) == 1 || sigismember(&pending, SIGINT) == 1 ||
            sigismember(&pending, SIGHUP) == 1);
}

static bool wait_for_room(int fd)
{
    for (int step = 0; step < STEPS_FOR_ROOM; step++) {
        if (poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, STEP_MS) > 0)
            return true;
        if (is_asked_to_end())
            break;
    }
    return false;
}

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
        else if (errno == EAGAIN)
            error = wait_for_room(fd) ? 0 : EAGAIN;
        else if (errno != EINTR)
            error = errno;
    }
    if (error == EPIPE || error == EFBIG)
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    errno = error;
    return error ? -1 : 0;
}

int jm_file_fail(const char *path)
{
    return errno == EAGAIN
               ? jm_fail(EAGAIN, "cannot write %s: its reader has stopped reading", path)
               : jm_fail_errno("cannot write %s", path);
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

static int check(const char *path, const struct jm_destination *destination)
{
    if (destination->descriptor >= 0) {
        int flags = fcntl(destination->descriptor, F_GETFL);
        return flags >= 0 && (flags & O_ACCMODE) != O_RDONLY
                   ? 0
                   : jm_fail(EBADF, "cannot write %s: it is not open for writing", path);
    }
    if (access(destination->path, W_OK) != 0 && (errno != ENOENT || destination->is_stream))
        return jm_fail_errno("cannot write %s", path);
    if (destination->is_stream)
        return 0;
    char *directory = jm_directory_of(destination->path);
    int status = !directory ? jm_out_of_memory()
                 : access(directory, W_OK | X_OK) != 0
                     ? jm_fail_errno("cannot write %s: directory %s", path, directory)
                     : 0;
    free(directory);
    return status;
}

int jm_file_check_writable(const char *path)
{
    struct jm_destination destination;
    int status = jm_destination_find(path, &destination);
    if (status == 0)
        status = check(path, &destination);
    free(destination.path);
    return status;
}

/* A copy shares the descriptor's offset, so that neither writer overwrites the other. */
static int copy_descriptor(const char *path, int fd)
{
    /* What the program has printed comes first, unless another thread is printing. */
    if (fd == STDOUT_FILENO && ftrylockfile(stdout) == 0) {
        fflush(stdout);
        funlockfile(stdout);
    }
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return copy >= 0 ? copy : jm_fail_errno("cannot write %s", path);
}

static int open_stream(const char *path, const struct jm_destination *destination)
{
    struct stat file;
    if (destination->descriptor >= 0)
        return copy_descriptor(path, destination->descriptor);
    bool is_fifo = stat(path, &file) == 0 && S_ISFIFO(file.st_mode);
    for (int step = 0;; step++) {
        int fd =
            open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC | (is_fifo ? O_NONBLOCK : 0));
        if (fd >= 0 || !is_fifo || errno != ENXIO)
            return fd >= 0 ? fd : jm_fail_errno("cannot write %s", path);
        if (step == STEPS_FOR_A_READER || is_asked_to_end())
            return jm_fail(ENXIO, "cannot write %s: it is a FIFO that has no reader", path);
        poll(NULL, 0, STEP_MS);
    }
}

int jm_file_open(const char *path, bool appends)
{
    struct jm_destination destination;
    int fd = jm_destination_find(path, &destination);
    if (fd == 0 && destination.is_stream)
        fd = open_stream(path, &destination);
    else if (fd == 0 &&
             (fd = open(path, O_WRONLY | O_CLOEXEC | (appends ? O_APPEND : O_CREAT | O_TRUNC),
                        0666)) < 0)
        fd = jm_fail_errno("cannot write %s", path);
    free(destination.path);
    return fd;
}

static int replace(const char *path, const char *target, const void *bytes, size_t length)
{
    static atomic_uint serial;
    char *directory = jm_directory_of(target), *temporary = NULL;
    int fd = -1, status = 0;
    do {
        free(temporary);
        temporary = directory ? jm_format("%s/.joulemark-%ld-%u.tmp", directory, (long)getpid(),
                                          atomic_fetch_add(&serial, 1))
                              : NULL;
    } while (temporary &&
             (fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) < 0 &&
             errno == EEXIST);
    struct stat old;
    if (fd >= 0 && stat(target, &old) == 0)
        fchmod(fd, old.st_mode & 0777);
    if (!temporary) {
        status = jm_out_of_memory();
    } else if (write_and_close(fd, bytes, length) != 0 || rename(temporary, target) != 0) {
        status = jm_fail_errno("cannot write %s", path);
        if (fd >= 0)
            unlink(temporary);
    }
    free(temporary);
    free(directory);
    return status;
}

int jm_file_replace(const char *path, const void *bytes, size_t length)
{
    struct jm_destination destination;
    int status = jm_destination_find(path, &destination);
    if (status == 0)
        status = check(path, &destination);
    if (status == 0 && destination.is_stream) {
        int fd = open_stream(path, &destination);
        status = fd < 0 ? fd : write_and_close(fd, bytes, length) != 0 ? jm_file_fail(path) : 0;
    } else if (status == 0) {
        status = replace(path, destination.path, bytes, length);
    }
    free(destination.path);
    return status;
}

bool jm_file_is_stream(const char *path)
{
    struct jm_destination destination;
    bool is_stream = jm_destination_find(path, &destination) == 0 && destination.is_stream;
    free(destination.path);
    return is_stream;
}

bool jm_file_is_stdout(const char *path)
{
    struct jm_destination destination;
    bool is_stdout =
        jm_destination_find(path, &destination) == 0 && destination.descriptor == STDOUT_FILENO;
    free(destination.path);
    return is_stdout;
}
