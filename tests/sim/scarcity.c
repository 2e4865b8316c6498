#include "sim/scarcity.h"

#include "sim/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

static _Thread_local struct {
    enum sim_request kind;
    bool armed, lasting, fired;
    long countdown;
} fault;

void sim_fail_request(enum sim_request kind, long number, bool lasting)
{
    fault.kind = kind;
    fault.armed = true;
    fault.fired = false;
    fault.lasting = lasting;
    fault.countdown = number;
}

bool sim_allow_requests(void)
{
    bool fired = fault.armed && fault.fired;
    fault.armed = false;
    return fired;
}

static bool fails(enum sim_request kind)
{
    static const int errors[SIM_REQUESTS] = {ENOMEM, EMFILE, EIO, ENOSPC, EAGAIN};
    if (!fault.armed || kind != fault.kind || sim_is_at_work ||
        !(fault.countdown-- == 0 || (fault.fired && fault.lasting)))
        return false;
    errno = errors[kind];
    return fault.fired = true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
#define WRAP(kind, failure, type, name, parameters, arguments)                                     \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return fails(kind) ? (failure) : __real_##name arguments;                                  \
    }

WRAP(SIM_ALLOCATION, NULL, void *, malloc, (size_t size), (size))
WRAP(SIM_ALLOCATION, NULL, void *, calloc, (size_t count, size_t size), (count, size))
WRAP(SIM_ALLOCATION, NULL, void *, realloc, (void *old, size_t size), (old, size))
WRAP(SIM_ALLOCATION, NULL, void *, aligned_alloc, (size_t alignment, size_t size),
     (alignment, size))
WRAP(SIM_ALLOCATION, NULL, char *, strdup, (const char *text), (text))
WRAP(SIM_ALLOCATION, NULL, char *, strndup, (const char *text, size_t length), (text, length))
WRAP(SIM_OPEN, NULL, DIR *, opendir, (const char *path), (path))
WRAP(SIM_OPEN, NULL, FILE *, fopen, (const char *path, const char *mode), (path, mode))
WRAP(SIM_READ, -1, ssize_t, pread, (int fd, void *bytes, size_t size, off_t offset),
     (fd, bytes, size, offset))
WRAP(SIM_WRITE, -1, ssize_t, write, (int fd, const void *bytes, size_t size), (fd, bytes, size))
WRAP(SIM_WRITE, -1, int, rename, (const char *from, const char *to), (from, to))
WRAP(SIM_THREAD, EAGAIN, int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *arg),
     (thread, attributes, run, arg))

int __real_open(const char *path, int flags, ...);
int __wrap_open(const char *path, int flags, ...)
{
    va_list args;
    va_start(args, flags);
    mode_t mode = flags & O_CREAT ? va_arg(args, mode_t) : 0;
    va_end(args);
    return fails(SIM_OPEN) ? -1 : __real_open(path, flags, mode);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
