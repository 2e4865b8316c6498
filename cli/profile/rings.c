#include "cli/profile/rings.h"

#include "base/number.h"
#include "clock/clock.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* An ordinary user may lock 512 kB for each CPU, and more as far as RLIMIT_MEMLOCK allows. */
    LARGEST_RING = 2 << 20,
    USUAL_RING = 512 << 10,
    SMALLEST_RING = 64 << 10,
    /* The copies of a ring wait for a second of whole stacks. Beyond that the ring overflows. */
    MOST_COPIED = 8 << 20,
    /* A record of a mapping holds a path. */
    LARGEST_PLAIN_RECORD = 4096 + 512
};

/* A record is stamped before it is written, and its CPU may be interrupted in between. */
static const double LATENESS = 0.01;

typedef JM_ARRAY(uint64_t) words;

struct ring {
    int fd; /* -1 for a CPU that went offline */
    struct perf_event_mmap_page *page;
    words copied;    /* the lock guards these two */
    double complete; /* the copy has every record before this time */
    words taken;     /* the reader's */
    size_t position;
    struct cli_record next; /* at that position */
};

struct cli_rings {
    struct cli_sampling sampling;
    size_t ring_bytes, page_bytes, sample_bytes;
    JM_ARRAY(int) fds;
    pthread_mutex_t lock;
    size_t count;
    struct ring rings[];
};

static void unmap_all(struct cli_rings *rings)
{
    for (struct ring *ring = rings->rings; ring < rings->rings + rings->count; ring++) {
        if (ring->page)
            munmap(ring->page, rings->page_bytes + rings->ring_bytes);
        ring->page = NULL;
    }
}

static bool map_all(struct cli_rings *rings)
{
    for (struct ring *ring = rings->rings; ring < rings->rings + rings->count; ring++) {
        if (ring->fd < 0)
            continue;
        void *page = mmap(NULL, rings->page_bytes + rings->ring_bytes, PROT_READ | PROT_WRITE,
                          MAP_SHARED, ring->fd, 0);
        if (page == MAP_FAILED) {
            unmap_all(rings);
            return false;
        }
        ring->page = page;
    }
    return true;
}

/* An inherited event can have a ring only if it is bound to a CPU. */
static int open_thread(struct cli_rings *rings, struct perf_event_attr *event, const jm_cpus *cpus,
                       pid_t thread)
{
    for (size_t i = 0; i < rings->count; i++) {
        struct ring *ring = &rings->rings[i];
        if (JM_RESERVE(rings->fds, rings->fds.count + 1) != 0)
            return -ENOMEM;
        int fd =
            (int)syscall(SYS_perf_event_open, event, thread, cpus->at[i], -1, PERF_FLAG_FD_CLOEXEC);
        if (fd < 0 && errno == ENODEV)
            continue;
        if (fd < 0)
            return -errno;
        rings->fds.at[rings->fds.count++] = fd;
        if (ring->fd < 0)
            ring->fd = fd;
        else if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
            return -errno;
    }
    return 0;
}

static int open_all(struct cli_rings *rings, struct perf_event_attr *event, const jm_cpus *cpus,
                    const pid_t *threads, size_t thread_count)
{
    bool mapped = false;
    for (size_t i = 0; i < thread_count; i++) {
        int status = open_thread(rings, event, cpus, threads[i]);
        /* A thread may have ended since it was listed. */
        if (status != 0 && status != -ESRCH)
            return status;
        while (!mapped && rings->fds.count > 0 && !(mapped = map_all(rings))) {
            rings->ring_bytes /= 2;
            if (rings->ring_bytes < SMALLEST_RING || rings->ring_bytes < rings->page_bytes)
                return -ENOBUFS;
        }
    }
    return mapped ? 0 : -ESRCH;
}

int cli_rings_open(struct cli_rings **opened, struct cli_sampling sampling, const jm_cpus *cpus,
                   const pid_t *threads, size_t thread_count, bool from_exec)
{
    struct perf_event_attr event = cli_record_request(sampling);
    struct cli_rings *rings = calloc(1, sizeof *rings + cpus->count * sizeof *rings->rings);
    struct rlimit files;
    if (!rings)
        return jm_out_of_memory();
    /* Each thread takes a descriptor for each CPU. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    event.enable_on_exec = from_exec;
    rings->sampling = sampling;
    rings->count = cpus->count;
    rings->page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    rings->ring_bytes = sampling.stacks ? LARGEST_RING : USUAL_RING;
    rings->sample_bytes = event.sample_stack_user + (sampling.stacks ? 512 : 32);
    pthread_mutex_init(&rings->lock, NULL);
    for (size_t i = 0; i < rings->count; i++)
        rings->rings[i].fd = -1;
    int status = open_all(rings, &event, cpus, threads, thread_count);
    if (status != 0)
        cli_rings_close(rings);
    *opened = status == 0 ? rings : NULL;
    return status;
}

void cli_rings_close(struct cli_rings *rings)
{
    if (!rings)
        return;
    unmap_all(rings);
    for (size_t i = 0; i < rings->fds.count; i++)
        close(rings->fds.at[i]);
    for (size_t i = 0; i < rings->count; i++) {
        free(rings->rings[i].copied.at);
        free(rings->rings[i].taken.at);
    }
    pthread_mutex_destroy(&rings->lock);
    free(rings->fds.at);
    free(rings);
}

void cli_rings_enable(struct cli_rings *rings, bool enabled)
{
    for (size_t i = 0; i < rings->fds.count; i++)
        ioctl(rings->fds.at[i], enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/* Samples fill at most a quarter of a ring meanwhile. Switches need the upper limit. */
double cli_rings_interval(const struct cli_rings *rings)
{
    double bytes_per_second = jm_max(1, rings->sampling.rate) * (double)rings->sample_bytes;
    return jm_clamp((double)rings->ring_bytes / bytes_per_second / 4, 0.001, 0.025);
}

/* Returns whether the copy now has every record before `complete`. */
static bool copy_ring(const struct cli_rings *rings, struct ring *ring, double complete)
{
    /* This pairs with the kernel's write of the head, which follows that of the records. */
    uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
    size_t size = head - ring->page->data_tail, from = ring->page->data_tail % rings->ring_bytes;
    if (size == 0)
        return true;
    if (8 * ring->copied.count > MOST_COPIED ||
        JM_RESERVE(ring->copied, ring->copied.count + size / 8 + 3) != 0)
        return false;
    const char *data = (const char *)ring->page + rings->page_bytes;
    char *copy = (char *)&ring->copied.at[ring->copied.count];
    size_t first = size < rings->ring_bytes - from ? size : rings->ring_bytes - from;
    memcpy(copy, data + from, first);
    memcpy(copy + first, data, size - first);
    ring->copied.count += size / 8;
    /* And this with its read of the tail, before it overwrites them. */
    __atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
    /* The kernel reports a loss only with its next record, which may come late or never. */
    if (size + rings->sample_bytes + LARGEST_PLAIN_RECORD > rings->ring_bytes) {
        struct {
            struct perf_event_header header;
            uint64_t identity, time_ns;
        } lost = {{PERF_RECORD_LOST, 0, sizeof lost}, 0, (uint64_t)((complete - 1e-6) * 1e9)};
        memcpy(copy + size, &lost, sizeof lost);
        ring->copied.count += sizeof lost / 8;
    }
    return true;
}

void cli_rings_copy(struct cli_rings *rings)
{
    pthread_mutex_lock(&rings->lock);
    double complete = jm_now() - LATENESS;
    for (struct ring *ring = rings->rings; ring < rings->rings + rings->count; ring++) {
        if (!ring->page || copy_ring(rings, ring, complete))
            ring->complete = complete;
    }
    pthread_mutex_unlock(&rings->lock);
}

static const struct perf_event_header *header_of(const struct ring *ring)
{
    return (const struct perf_event_header *)&ring->taken.at[ring->position];
}

static void peek(const struct cli_rings *rings, struct ring *ring)
{
    size_t left = ring->taken.count - ring->position;
    if (left > 0 && header_of(ring)->size >= 8 && header_of(ring)->size <= 8 * left) {
        ring->next = cli_record_parse(header_of(ring), rings->sampling.stacks);
    } else {
        ring->position = ring->taken.count;
        ring->next.time = INFINITY;
    }
}

/* Returns the time before which the reader has every record. */
static double take_copies(struct cli_rings *rings)
{
    double until = INFINITY;
    for (struct ring *ring = rings->rings; ring < rings->rings + rings->count; ring++) {
        JM_DROP_FIRST(ring->taken, ring->position);
        ring->position = 0;
        pthread_mutex_lock(&rings->lock);
        size_t count = ring->taken.count + ring->copied.count;
        bool has_room = JM_RESERVE(ring->taken, count + 1) == 0;
        if (has_room && ring->copied.count > 0) {
            memcpy(&ring->taken.at[ring->taken.count], ring->copied.at, 8 * ring->copied.count);
            ring->taken.count = count;
            ring->copied.count = 0;
        }
        until = has_room ? jm_min(until, ring->complete) : -INFINITY;
        pthread_mutex_unlock(&rings->lock);
        peek(rings, ring);
    }
    return until;
}

int cli_rings_read(struct cli_rings *rings, bool last, cli_take_record *take, void *arg,
                   double *until)
{
    *until = take_copies(rings);
    for (int status = 0; status == 0;) {
        struct ring *first = rings->rings;
        for (struct ring *ring = first; ring < rings->rings + rings->count; ring++)
            first = ring->next.time < first->next.time ? ring : first;
        if (!(first->next.time < (last ? INFINITY : *until)))
            return 0;
        status = take(arg, (size_t)(first - rings->rings), &first->next);
        first->position += header_of(first)->size / 8;
        peek(rings, first);
    }
    return -ENOMEM;
}
