#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t event_of(int fd)
{
    uint64_t id = 0;
    return ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
}

struct jm_descriptor jm_descriptor_take(int fd)
{
    struct stat status;
    int error = errno;
    /* A host that has closed descriptors 0 to 2 expects its next open() to return them. */
    int moved = fd >= 0 && fd <= STDERR_FILENO ? fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    if (moved >= 0) {
        close(fd);
        fd = moved;
    }
    struct jm_descriptor descriptor = {0};
    if (fd >= 0 && fstat(fd, &status) == 0)
        descriptor = (struct jm_descriptor){true, fd, status.st_dev, status.st_ino,
                                            S_ISCHR(status.st_mode) ? 0 : event_of(fd)};
    errno = error;
    return descriptor;
}

int jm_descriptor_number(const struct jm_descriptor *descriptor)
{
    struct stat status;
    bool is_ours = descriptor->is_open && fstat(descriptor->fd, &status) == 0 &&
                   status.st_dev == descriptor->device && status.st_ino == descriptor->inode &&
                   (descriptor->event == 0 || event_of(descriptor->fd) == descriptor->event);
    return is_ours ? descriptor->fd : -1;
}

int jm_descriptor_revive(struct jm_descriptor *descriptor, const char *path, int flags)
{
    if (jm_descriptor_number(descriptor) < 0)
        *descriptor = jm_descriptor_take(open(path, flags | O_CLOEXEC));
    return descriptor->is_open ? descriptor->fd : -1;
}

int jm_descriptor_close(struct jm_descriptor *descriptor)
{
    int fd = jm_descriptor_number(descriptor);
    *descriptor = (struct jm_descriptor){0};
    return fd >= 0 ? close(fd) : 0;
}
