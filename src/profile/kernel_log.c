#include "profile/kernel_log.h"

#include "base/atomic.h"

#include <string.h>

uint32_t jm_kernel_log_name(struct jm_kernel_log *log, struct jm_pool *pool, const char *text)
{
    uint32_t number = log->name_count;
    if (number == JM_MOST_KERNEL_NAMES - 1)
        return number;
    log->names[number] = jm_pool_copy(pool, text);
    log->name_count = number + 1;
    return number;
}

void jm_kernel_log_warn(struct jm_kernel_log *log, struct jm_pool *pool, const char *sentence)
{
    uint32_t count = log->warning_count;
    if (count < JM_MOST_TRACER_WARNINGS && (log->warnings[count] = jm_pool_copy(pool, sentence)))
        log->warning_count = count + 1;
}

static bool is_passed(const struct jm_kernel_log *log, unsigned readers, uint64_t chunk)
{
    for (size_t reader = 0; reader < JM_KERNEL_READERS; reader++) {
        /* Pairs with the release in take_records(), which follows the reading. */
        if (readers & 1U << reader &&
            JM_ACQUIRE(log->cursors[reader]) < (chunk + 1) * JM_CHUNK_RECORDS)
            return false;
    }
    return true;
}

static bool begin_chunk(struct jm_kernel_log *log, struct jm_pool *pool, unsigned readers,
                        uint64_t number)
{
    struct jm_kernel_record *chunk = NULL;
    if (log->oldest_chunk < number && is_passed(log, readers, log->oldest_chunk))
        chunk = log->chunks[log->oldest_chunk++ % JM_KERNEL_CHUNKS];
    else if (number - log->oldest_chunk < JM_KERNEL_CHUNKS)
        chunk = jm_pool_take(pool, JM_CHUNK_RECORDS * sizeof *chunk);
    if (chunk)
        log->chunks[number % JM_KERNEL_CHUNKS] = chunk;
    return chunk;
}

size_t jm_kernel_log_add(struct jm_kernel_log *log, struct jm_pool *pool, unsigned readers,
                         const struct jm_kernel_record *records, size_t count)
{
    uint64_t head = JM_LOAD(log->head);
    size_t added = 0;
    while (added < count) {
        uint64_t number = head / JM_CHUNK_RECORDS;
        size_t place = head % JM_CHUNK_RECORDS, room = JM_CHUNK_RECORDS - place;
        size_t taken = count - added < room ? count - added : room;
        if (place == 0 && !begin_chunk(log, pool, readers, number))
            break;
        memcpy(&log->chunks[number % JM_KERNEL_CHUNKS][place], &records[added],
               taken * sizeof *records);
        added += taken;
        head += taken;
    }
    JM_RELEASE(log->head, head);
    return added;
}
