#include "base/segment.h"

#include "base/error.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Under a limit on the address space it takes this part, as its reader may have to map many. */
enum { PARTS_OF_A_LIMIT = 128 };

/* A cache line, so that the root is aligned as well as anything else. */
enum { ROOT_OFFSET = 64 };

struct jm_segment_header {
    uint64_t address;      /* of this header, in the owner */
    _Atomic uint64_t used; /* bytes that have memory behind them */
};

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* A file beyond RLIMIT_FSIZE would raise SIGXFSZ in the host. */
static size_t allowed_size(size_t wanted)
{
    struct rlimit space = {RLIM_INFINITY, 0}, file = space;
    getrlimit(RLIMIT_AS, &space);
    getrlimit(RLIMIT_FSIZE, &file);
    rlim_t size =
        space.rlim_cur / PARTS_OF_A_LIMIT < wanted ? space.rlim_cur / PARTS_OF_A_LIMIT : wanted;
    return (size_t)(file.rlim_cur < size ? file.rlim_cur : size) / page_size() * page_size();
}

/*
 * If the file system is full, the first store to a page raises SIGBUS. So the kernel is made to
 * store there first, for which the same fault is only an error.
 */
static bool make_usable(char *pages, size_t size)
{
    if (mprotect(pages, size, PROT_READ | PROT_WRITE) != 0)
        return false;
    for (char *page = pages; page < pages + size; page += page_size()) {
        if (getrusage(RUSAGE_THREAD, (void *)page) != 0)
            return false;
        memset(page, 0, sizeof(struct rusage));
    }
    return true;
}

static size_t whole_pages(size_t size)
{
    return (size + page_size() - 1) / page_size() * page_size();
}

/* The unused part is inaccessible, so that mlockall() in the host does not give it memory. */
static int map_as_owner(struct jm_segment *segment, int fd, size_t used, size_t wanted)
{
    size_t size = allowed_size(wanted);
    if (size < used)
        return -EFBIG;
    if (flock(fd, LOCK_EX | LOCK_NB) != 0 || ftruncate(fd, (off_t)size) != 0)
        return -errno;
    void *memory = mmap(NULL, size, PROT_NONE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return -errno;
    *segment = (struct jm_segment){memory, size, -1};
    madvise(memory, size, MADV_DONTDUMP);
    if (!make_usable(memory, used))
        return -ENOSPC;
    segment->header->address = (uintptr_t)memory;
    segment->header->used = used;
    return 0;
}

int jm_segment_create(struct jm_segment *segment, char *template, size_t root_size, size_t room)
{
    *segment = (struct jm_segment){.fd = -1};
    int fd = mkostemp(template, O_CLOEXEC);
    if (fd < 0)
        return jm_fail_errno("cannot make %s", template);
    int status = map_as_owner(segment, fd, whole_pages(ROOT_OFFSET + root_size), room);
    close(fd);
    if (status == 0)
        return 0;
    jm_segment_close(segment);
    unlink(template);
    errno = -status;
    return jm_fail_errno("cannot share memory through %s", template);
}

void *jm_segment_grow(struct jm_segment *segment, size_t *size)
{
    size_t used = (size_t)segment->header->used;
    char *pages = (char *)segment->header + used;
    *size = whole_pages(*size);
    if (*size > segment->size - used || !make_usable(pages, *size))
        return NULL;
    segment->header->used = used + *size;
    return pages;
}

int jm_segment_open(struct jm_segment *segment, const char *path, size_t root_size)
{
    struct stat status;
    *segment = (struct jm_segment){.fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW)};
    void *memory = segment->fd < 0 || fstat(segment->fd, &status) != 0
                       ? MAP_FAILED
                       : mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED,
                              segment->fd, 0);
    int failure = memory == MAP_FAILED ? jm_fail_errno("cannot map %s", path) : 0;
    if (memory != MAP_FAILED) {
        segment->header = memory;
        segment->size = (size_t)status.st_size;
        if (segment->size < ROOT_OFFSET + root_size)
            failure = jm_fail(EBADMSG, "%s is cut short", path);
    }
    if (failure != 0)
        jm_segment_close(segment);
    return failure;
}

void jm_segment_close(struct jm_segment *segment)
{
    if (segment->header)
        munmap(segment->header, segment->size);
    if (segment->fd >= 0)
        close(segment->fd);
    *segment = (struct jm_segment){.fd = -1};
}

void *jm_segment_root(const struct jm_segment *segment)
{
    return (char *)segment->header + ROOT_OFFSET;
}

/* The bytes from `pointer` to the end of what is used, and where they are. */
static size_t room_at(const struct jm_segment *segment, const void *pointer, char **here)
{
    uint64_t used = segment->header->used, offset = (uintptr_t)pointer - segment->header->address;
    if (used > segment->size || offset >= used)
        return 0;
    *here = (char *)segment->header + offset;
    return (size_t)(used - offset);
}

void *jm_segment_locate(const struct jm_segment *segment, const void *pointer, size_t size)
{
    char *here = NULL;
    return room_at(segment, pointer, &here) >= size && (uintptr_t)here % sizeof(uint64_t) == 0
               ? here
               : NULL;
}

char *jm_segment_copy_string(const struct jm_segment *segment, const char *pointer)
{
    char *here = NULL;
    size_t room = room_at(segment, pointer, &here);
    return here ? strndup(here, room) : NULL;
}

bool jm_segment_has_owner(const struct jm_segment *segment)
{
    return flock(segment->fd, LOCK_SH | LOCK_NB) != 0;
}
