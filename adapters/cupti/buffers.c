#include "buffers.h"

#include "base/guard.h"
#include "base/index.h"
#include "layout.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/*
 * CUPTI returns no buffer that has an unfinished record. While the host runs ahead of the GPU, that
 * is any but a full one, so they are small: this holds some 300 kernels.
 */
enum { BUFFER_SIZE = 64 << 10, USUAL_RECORD_SIZE = 216 };

/*
 * For a program that launches slowly even that is too large. So each buffer may take twice or half
 * as many records as the last, until one lasts between these times, in nanoseconds.
 */
static const uint64_t SHORTEST_USE = 20000000, LONGEST_USE = 80000000;
enum { FEWEST_RECORDS = 4, MOST_RECORDS = 1024 };

/* If the tracer's thread is stuck, this many wait for it, in 32 MB. */
enum { MOST_WAITING = 1 << 20 };

enum { CACHED_NAMES = 1024 };

/* By CUPTI's kind of copy. An array (A) counts as device memory. */
static const char *const COPIES[] = {"Memcpy",      "Memcpy HtoD", "Memcpy DtoH", "Memcpy HtoD",
                                     "Memcpy DtoH", "Memcpy DtoD", "Memcpy DtoD", "Memcpy DtoD",
                                     "Memcpy DtoD", "Memcpy HtoH", "Memcpy PtoP"};

struct given {
    uint8_t *buffer;
    uint64_t at;
};

static atomic_bool is_closed;

/* CUPTI may ask for a buffer during a launch, which must not wait while another is being read. */
static pthread_mutex_t giving = PTHREAD_MUTEX_INITIALIZER;
static JM_ARRAY(struct given) given; /* oldest first */
static uint64_t exchanges;

static pthread_mutex_t reading = PTHREAD_MUTEX_INITIALIZER;
static struct jm_delivery waiting;
static JM_ARRAY(char *) names;
static struct jm_index name_index;
static uint32_t names_by_address[CACHED_NAMES]; /* a guess at the place */

uint64_t jm_cupti_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void jm_buffers_close(void)
{
    is_closed = true;
}

static size_t choose_records(uint64_t now)
{
    static size_t records = FEWEST_RECORDS;
    static uint64_t last_given;
    if (now - last_given < SHORTEST_USE && records < MOST_RECORDS)
        records *= 2;
    else if (now - last_given > LONGEST_USE && records > FEWEST_RECORDS)
        records /= 2;
    last_given = now;
    return records;
}

/* CUPTI counts the records for which it gets no buffer as dropped. */
void jm_buffers_give(uint8_t **buffer, size_t *size, size_t *most_records)
{
    JM_GUARD;
    *most_records = 0;
    *buffer = is_closed ? NULL : malloc(BUFFER_SIZE);
    if (*buffer) {
        pthread_mutex_lock(&giving);
        uint64_t now = jm_cupti_now();
        exchanges++;
        *most_records = choose_records(now);
        if (JM_APPEND(given, (struct given){*buffer, now}) != 0) {
            free(*buffer);
            *buffer = NULL;
        }
        pthread_mutex_unlock(&giving);
    }
    *size = *buffer ? BUFFER_SIZE : 0;
}

/* A buffer that is not in the list is another client's. */
static void take_back(uint8_t *buffer)
{
    pthread_mutex_lock(&giving);
    exchanges++;
    for (size_t i = 0; i < given.count; i++) {
        if (given.at[i].buffer == buffer) {
            memmove(&given.at[i], &given.at[i + 1], (--given.count - i) * sizeof *given.at);
            free(buffer);
            break;
        }
    }
    pthread_mutex_unlock(&giving);
}

static int find_or_add_name(const char *text)
{
    uint32_t hash = jm_hash_string(text), place;
    for (size_t cursor = 0; jm_index_next(&name_index, hash, &cursor, &place);) {
        if (strcmp(names.at[place], text) == 0)
            return (int)place;
    }
    if (names.count == JM_MOST_KERNEL_NAMES - 1)
        return JM_MOST_KERNEL_NAMES - 1;
    char *copy = strdup(text);
    if (!copy || JM_RESERVE(names, names.count + 1) != 0 ||
        jm_index_add(&name_index, hash, names.count) != 0) {
        free(copy);
        return -ENOMEM;
    }
    names.at[names.count] = copy;
    return (int)names.count++;
}

/* One address serves all records of a kernel, until its module is unloaded. */
static int place_of_name(const char *text)
{
    uint32_t *guess = &names_by_address[((uintptr_t)text * 0x9E3779B1U >> 16) % CACHED_NAMES];
    if (*guess < names.count && strcmp(names.at[*guess], text) == 0)
        return (int)*guess;
    int place = find_or_add_name(text);
    *guess = (uint32_t)place;
    return place;
}

const char *jm_buffers_name(uint32_t place)
{
    pthread_mutex_lock(&reading);
    const char *text = place < names.count ? names.at[place] : "";
    pthread_mutex_unlock(&reading);
    return text;
}

#define FIELD(type, offset) (*(type *)memcpy(&(type){0}, record + (offset), sizeof(type)))

static void read_device(const uint8_t *record)
{
    uint32_t device = FIELD(uint32_t, JM_AT_DEVICE_ID);
    if (device < JM_MOST_KERNEL_DEVICES && record[JM_AT_DEVICE_IS_VISIBLE]) {
        memcpy(waiting.uuids[device], record + JM_AT_DEVICE_UUID, sizeof waiting.uuids[device]);
        waiting.listed |= (uint64_t)1 << device;
    }
}

static const char *name_of(const uint8_t *record, uint32_t kind)
{
    typedef const char *text;
    uint8_t copy = record[JM_AT_COPY_KIND];
    if (kind != JM_CUPTI_KERNEL)
        return kind == JM_CUPTI_SET ? "Memset" : COPIES[copy < JM_COUNT_OF(COPIES) ? copy : 0];
    text name = FIELD(text, JM_AT_KERNEL_NAME);
    return name && *name ? name : "[unnamed kernel]";
}

static void read_work(const uint8_t *record, uint32_t kind)
{
    bool is_kernel = kind == JM_CUPTI_KERNEL;
    int name = place_of_name(name_of(record, kind));
    struct jm_kernel_record work = {
        FIELD(uint64_t, JM_AT_START),
        FIELD(uint64_t, JM_AT_END),
        (uint32_t)name,
        FIELD(uint32_t, is_kernel ? JM_AT_KERNEL_DEVICE : JM_AT_COPY_DEVICE),
        FIELD(uint32_t, is_kernel ? JM_AT_KERNEL_STREAM : JM_AT_COPY_STREAM),
        FIELD(uint32_t, is_kernel                    ? JM_AT_KERNEL_CORRELATION
                        : kind == JM_CUPTI_PEER_COPY ? JM_AT_PEER_CORRELATION
                                                     : JM_AT_COPY_CORRELATION)};
    if (name < 0 || waiting.records.count == MOST_WAITING || JM_APPEND(waiting.records, work) != 0)
        waiting.unread++;
}

void jm_buffers_read(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                     size_t valid_size)
{
    JM_GUARD;
    uint8_t *record = NULL;
    int result = JM_CUPTI_NO_MORE_RECORDS;
    (void)context, (void)stream, (void)size;
    if (is_closed || !buffer)
        return;
    pthread_mutex_lock(&reading);
    while (valid_size > 0 && (result = jm_cupti.next_record(buffer, valid_size, &record)) == 0) {
        uint32_t kind = FIELD(uint32_t, 0);
        if (kind == JM_CUPTI_DEVICE)
            read_device(record);
        else if (kind == JM_CUPTI_KERNEL || kind == JM_CUPTI_COPY || kind == JM_CUPTI_SET ||
                 kind == JM_CUPTI_PEER_COPY)
            read_work(record, kind);
    }
    /* An incomplete record hides the rest of its buffer. */
    if (result != JM_CUPTI_NO_MORE_RECORDS)
        waiting.unread +=
            1 + (valid_size - (record ? (size_t)(record - buffer) : 0)) / USUAL_RECORD_SIZE;
    pthread_mutex_unlock(&reading);
    take_back(buffer);
}

/* The buffers first: the records of one that is no longer out are then certain to be there. */
void jm_buffers_take(struct jm_delivery *delivery)
{
    struct jm_delivery spent = *delivery;
    pthread_mutex_lock(&giving);
    uint64_t oldest = given.count > 0 ? given.at[0].at : UINT64_MAX, count = exchanges;
    pthread_mutex_unlock(&giving);
    pthread_mutex_lock(&reading);
    *delivery = waiting;
    waiting.records = spent.records;
    waiting.records.count = 0;
    pthread_mutex_unlock(&reading);
    delivery->oldest_buffer = oldest;
    delivery->exchanges = count;
}
