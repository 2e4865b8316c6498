/*
 * The simulated libcupti's buffers. A record takes its place in one at the launch, and gets its
 * stamps on delivery. A buffer goes back when all its records are finished: by itself if it is
 * full, and otherwise at a flush.
 */
#include "sim/cupti.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_WITH_THREAD_BUFFERS = 130000, NAME_SIZE = 1024 };

struct buffer {
    struct buffer *next;
    pthread_t thread;
    uint8_t *bytes; /* the client's */
    size_t size, most_records, used;
    bool is_full;
    double finished_at;
    struct sim_record *records;
    size_t count;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, delivering = PTHREAD_MUTEX_INITIALIZER;
static struct buffer *newest;
static pthread_t worker;
static pid_t owner;
static atomic_bool is_closed;
static _Thread_local bool is_in_callback;

size_t sim_record_size(uint32_t kind)
{
    double version = sim_cupti.faults.version;
    switch (kind) {
    case SIM_CONCURRENT_KERNEL:
        return version < 18       ? 176
               : version < 19     ? 200
               : version < 1e5    ? 208
               : version < 130100 ? 216
                                  : 248;
    case SIM_MEMCPY:
        return version < 26 ? 88 : 96;
    case SIM_MEMSET:
        return 88;
    case SIM_MEMCPY2:
        return 96;
    case SIM_DEVICE:
        return version < 20 ? 176 : 184;
    default:
        return 0;
    }
}

static bool is_turn(double every, uint64_t number)
{
    return every > 0 && (number + 1) % (uint64_t)every == 0;
}

static bool ask_client(struct buffer *buffer, uint32_t kind)
{
    sim_request_fn *request = sim_cupti.request;
    is_in_callback = true;
    if (request)
        request(&buffer->bytes, &buffer->size, &buffer->most_records);
    is_in_callback = false;
    if ((uintptr_t)buffer->bytes % 8 != 0)
        abort();
    return buffer->bytes && buffer->size >= sim_record_size(kind);
}

static struct buffer *buffer_with_room(uint32_t kind)
{
    bool is_lazy = sim_cupti.faults.lazy > 0;
    struct buffer *buffer = is_lazy ? NULL : newest, fresh = {newest, pthread_self(), .count = 0};
    while (buffer && sim_cupti.faults.version >= FIRST_WITH_THREAD_BUFFERS &&
           !pthread_equal(buffer->thread, fresh.thread))
        buffer = buffer->next;
    if (buffer && !buffer->is_full) {
        buffer->is_full = buffer->used + sim_record_size(kind) > buffer->size ||
                          (buffer->most_records > 0 && buffer->count == buffer->most_records);
        if (!buffer->is_full)
            return buffer;
    }
    if (!is_lazy && !ask_client(&fresh, kind))
        return NULL;
    fresh.records = malloc((1 + fresh.size / sim_record_size(SIM_MEMSET)) * sizeof *fresh.records);
    if (!fresh.records || !(newest = malloc(sizeof *newest)))
        abort();
    *newest = fresh;
    return newest;
}

static double end_of(const struct sim_record *record)
{
    return record->work.begin + record->work.seconds;
}

void sim_buffers_add(const struct sim_record *record)
{
    static uint64_t number;
    bool is_work = record->kind != SIM_DEVICE;
    pthread_mutex_lock(&lock);
    bool is_lost = is_work && is_turn(sim_cupti.faults.lose, number);
    bool is_dropped = is_work && is_turn(sim_cupti.faults.drop, number);
    struct buffer *buffer = is_lost || is_dropped ? NULL : buffer_with_room(record->kind);
    number += is_work;
    if (buffer) {
        buffer->records[buffer->count++] = *record;
        buffer->used += sim_record_size(record->kind);
        if (is_work)
            buffer->finished_at = fmax(buffer->finished_at, end_of(record) + sim_cupti.faults.late);
    } else if (!is_lost) {
        sim_cupti.dropped++;
    }
    pthread_mutex_unlock(&lock);
}

#define PUT(offset, type, value) memcpy(bytes + (offset), &(type){value}, sizeof(type))

static void write_device(uint8_t *bytes, const struct sim_record *record)
{
    PUT(112, uint32_t, record->device);
    memcpy(bytes + 120, record->uuid, sizeof record->uuid);
    PUT(144, uint8_t, record->is_visible);
    PUT(145, uint8_t, record->is_mig);
}

static void write_work(uint8_t *bytes, const struct sim_record *record, const char *name)
{
    static const uint8_t copy_kinds[] = {[SIM_TO_DEVICE] = 1,
                                         [SIM_TO_HOST] = 2,
                                         [SIM_ON_DEVICE] = 8,
                                         [SIM_TO_PEER] = 10,
                                         [SIM_SET] = 0};
    if (record->kind == SIM_CONCURRENT_KERNEL) {
        PUT(40, uint32_t, record->device);
        PUT(48, uint32_t, record->work.stream);
        PUT(92, uint32_t, record->correlation);
        PUT(104, const char *, name);
        PUT(156, uint32_t, record->graph);
        return;
    }
    PUT(4, uint8_t, copy_kinds[record->work.kind]);
    PUT(32, uint32_t, record->device);
    PUT(40, uint32_t, record->work.stream);
    PUT(record->kind == SIM_MEMCPY2 ? 60 : 44, uint32_t, record->correlation);
    PUT(record->kind == SIM_MEMCPY2 ? 80 : 72, uint32_t, record->graph);
}

/* The client's clock less the machine's, from the tightest of a few brackets. */
static int64_t clock_offset(void)
{
    double tightest = INFINITY;
    int64_t offset = 0;
    for (int i = 0; i < 3; i++) {
        double before = sim_machine_now(sim_cupti.machine);
        uint64_t stamp = sim_cupti.clock();
        double after = sim_machine_now(sim_cupti.machine);
        if (after - before < tightest)
            offset = (int64_t)stamp - llround(5e8 * (before + after));
        tightest = fmin(tightest, after - before);
    }
    return offset;
}

/* What is not set is filled with a pattern, so that a wrong offset does not find a lucky 0. */
static size_t fill(const struct buffer *buffer, double now)
{
    static char names[1024][NAME_SIZE];
    static uint64_t number;
    int64_t offset = clock_offset();
    uint8_t *bytes = buffer->bytes;
    for (size_t i = 0; i < buffer->count; bytes += sim_record_size(buffer->records[i++].kind)) {
        const struct sim_record *record = &buffer->records[i];
        const char *name = record->work.name;
        memset(bytes, 0x5A, sim_record_size(record->kind));
        PUT(0, uint32_t, record->kind);
        if (record->kind == SIM_DEVICE) {
            write_device(bytes, record);
            continue;
        }
        if (name && sim_cupti.faults.fleeting_names > 0) {
            snprintf(names[i % 1024], NAME_SIZE, "%s", name);
            name = names[i % 1024];
        }
        write_work(bytes, record, name);
        bool is_timed = end_of(record) <= now && !is_turn(sim_cupti.faults.zero, number);
        PUT(16, int64_t, is_timed ? offset + llround(1e9 * record->work.begin) : 0);
        PUT(24, int64_t, is_timed ? offset + llround(1e9 * end_of(record)) : 0);
        if (is_turn(sim_cupti.faults.garble, number++))
            PUT(0, uint32_t, 0);
    }
    return (size_t)(bytes - buffer->bytes);
}

/* It goes to the callback that is registered now, whoever gave the buffer. */
static void deliver(struct buffer *buffer, double now)
{
    if (buffer->bytes || (buffer->count > 0 && ask_client(buffer, buffer->records[0].kind))) {
        size_t valid_size = fill(buffer, now);
        is_in_callback = true;
        sim_cupti.complete(NULL, 0, buffer->bytes, buffer->size, valid_size);
        is_in_callback = false;
    } else {
        sim_cupti.dropped += buffer->count;
    }
    free(buffer->records);
    free(buffer);
}

static void deliver_some(bool only_full, bool is_forced)
{
    struct buffer *oldest_due = NULL;
    pthread_mutex_lock(&delivering);
    pthread_mutex_lock(&lock);
    double now = sim_machine_now(sim_cupti.machine);
    for (struct buffer **link = &newest, *buffer; (buffer = *link);) {
        if (is_forced || (buffer->finished_at <= now && (buffer->is_full || !only_full))) {
            *link = buffer->next;
            buffer->next = oldest_due;
            oldest_due = buffer;
        } else {
            link = &buffer->next;
        }
    }
    pthread_mutex_unlock(&lock);
    for (struct buffer *next; oldest_due; oldest_due = next) {
        next = oldest_due->next;
        deliver(oldest_due, now);
    }
    pthread_mutex_unlock(&delivering);
}

void sim_buffers_flush(bool is_forced)
{
    if (is_in_callback) {
        fputs("cuptiActivityFlushAll was called from a buffer's callback\n", stderr);
        abort();
    }
    if (!is_closed)
        deliver_some(false, is_forced);
}

void sim_buffers_wipe(void)
{
    pthread_mutex_lock(&lock);
    for (struct buffer *buffer = newest; buffer; buffer = buffer->next) {
        buffer->count = 0;
        buffer->is_full = true;
    }
    pthread_mutex_unlock(&lock);
}

static void *deliver_full_buffers(void *unused)
{
    for (; !is_closed; usleep(20000))
        deliver_some(true, false);
    return unused;
}

void sim_buffers_open(void)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    if (pthread_create(&worker, NULL, deliver_full_buffers, NULL) != 0)
        abort();
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    owner = getpid();
}

void sim_buffers_close(void)
{
    is_closed = true;
    if (getpid() == owner)
        pthread_join(worker, NULL);
}
