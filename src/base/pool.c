#include "base/pool.h"

#include "base/error.h"

#include <string.h>
#include <sys/mman.h>

enum { LINE = 64 }; /* of the cache */

/* A thread's ring and its first timers fit into one, so a small program makes few system calls. */
enum { CHUNK = 32768 };

struct jm_pool_chunk {
    struct jm_pool_chunk *next;
    size_t size;
};

static size_t whole_lines(size_t size)
{
    return (size + LINE - 1) / LINE * LINE;
}

static bool refill(struct jm_pool *pool, size_t wanted)
{
    size_t size = wanted + LINE > CHUNK ? wanted + LINE : CHUNK;
    char *shared = pool->segment ? jm_segment_grow(pool->segment, &size) : NULL;
    if (shared) {
        pool->next = shared;
        pool->left = size;
        return true;
    }
    struct jm_pool_chunk *chunk =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (chunk == MAP_FAILED)
        return false;
    *chunk = (struct jm_pool_chunk){pool->chunks, size};
    pool->chunks = chunk;
    pool->next = (char *)chunk + LINE;
    pool->left = size - LINE;
    return true;
}

void *jm_pool_take(struct jm_pool *pool, size_t size)
{
    size = whole_lines(size);
    for (size_t i = 0; i < JM_POOL_SIZES && pool->spare[i].size > 0; i++) {
        void **block = pool->spare[i].first;
        if (pool->spare[i].size == size && block) {
            pool->spare[i].first = *block;
            return memset(block, 0, size);
        }
    }
    if (size > pool->left && !refill(pool, size)) {
        jm_error_set_constant("out of memory");
        return NULL;
    }
    pool->next += size;
    pool->left -= size;
    return pool->next - size;
}

char *jm_pool_copy(struct jm_pool *pool, const char *string)
{
    size_t size = strlen(string) + 1;
    char *copy = jm_pool_take(pool, size);
    return copy ? memcpy(copy, string, size) : NULL;
}

/* A block of one size too many waits for jm_pool_free(). */
void jm_pool_give_back(struct jm_pool *pool, void *block, size_t size)
{
    size = whole_lines(size);
    for (size_t i = 0; i < JM_POOL_SIZES && block; i++) {
        if (pool->spare[i].size == size || pool->spare[i].size == 0) {
            *(void **)block = pool->spare[i].first;
            pool->spare[i].size = size;
            pool->spare[i].first = block;
            return;
        }
    }
}

void jm_pool_free(struct jm_pool *pool)
{
    while (pool->chunks) {
        struct jm_pool_chunk *chunk = pool->chunks;
        pool->chunks = chunk->next;
        munmap(chunk, chunk->size);
    }
    *pool = (struct jm_pool){0};
}

/* Capacities are powers of two, so that few sizes occur. */
int jm_pool_reserve(struct jm_pool *pool, void *items_address, size_t *capacity, size_t wanted,
                    size_t item_size)
{
    if (wanted <= *capacity)
        return 0;
    size_t grown = 4;
    while (grown < wanted)
        grown *= 2;
    void *items, *larger = jm_pool_take(pool, grown * item_size);
    if (!larger)
        return -ENOMEM;
    memcpy(&items, items_address, sizeof items);
    if (items)
        memcpy(larger, items, *capacity * item_size);
    jm_pool_give_back(pool, items, *capacity * item_size);
    memcpy(items_address, &larger, sizeof larger);
    *capacity = grown;
    return 0;
}

int jm_pool_index_add(struct jm_pool *pool, struct jm_index *index, uint32_t hash, size_t item)
{
    size_t wanted = jm_index_wanted_capacity(index), before = index->capacity;
    if (wanted > before) {
        struct jm_index_entry *entries = jm_pool_take(pool, wanted * sizeof *entries);
        if (!entries)
            return -ENOMEM;
        jm_pool_give_back(pool, jm_index_move(index, entries, wanted), before * sizeof *entries);
    }
    return jm_index_add(index, hash, item);
}
