/*
 * Memory without malloc(), for what the edge of a region may need. That may be in a signal handler
 * which has interrupted malloc(), and may have to lie in a segment. The caller does the locking.
 */
#ifndef JM_BASE_POOL_H
#define JM_BASE_POOL_H

#include "base/index.h"
#include "base/segment.h"

/* Enough for the few structs, and for arrays that double up to the address space. */
enum { JM_POOL_SIZES = 48 };

/* All zero is an empty pool of private memory. */
struct jm_pool {
    struct jm_segment *segment; /* may be NULL. Once that is full, private memory follows */
    char *next;
    size_t left;
    struct jm_pool_chunk *chunks;
    struct {
        size_t size;
        void *first; /* each such block begins with the address of the next */
    } spare[JM_POOL_SIZES];
};

/* Zeroed, on cache lines of its own, since threads write theirs all the time. NULL on failure. */
void *jm_pool_take(struct jm_pool *pool, size_t size);
char *jm_pool_copy(struct jm_pool *pool, const char *string);

/* For the next that takes this size. Accepts NULL. */
void jm_pool_give_back(struct jm_pool *pool, void *block, size_t size);

/* Ends every private block. */
void jm_pool_free(struct jm_pool *pool);

/* JM_RESERVE() for an array in a pool. The others are like their namesakes too. */
#define JM_POOL_RESERVE(pool, array, wanted)                                                       \
    jm_pool_reserve(pool, &(array).at, &(array).capacity, (wanted), sizeof *(array).at)
#define JM_POOL_APPEND(pool, array, ...)                                                           \
    (JM_POOL_RESERVE(pool, array, (array).count + 1) != 0                                          \
         ? -ENOMEM                                                                                 \
         : ((array).at[(array).count] = (__VA_ARGS__), (array).count++, 0))
#define JM_POOL_GIVE_BACK(pool, array)                                                             \
    jm_pool_give_back(pool, (array).at, (array).capacity * sizeof *(array).at)

int jm_pool_reserve(struct jm_pool *pool, void *items_address, size_t *capacity, size_t wanted,
                    size_t item_size);

/* jm_index_add() for an index in a pool. */
int jm_pool_index_add(struct jm_pool *pool, struct jm_index *index, uint32_t hash, size_t item);

#endif
