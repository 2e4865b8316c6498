/* A hash index over items that live elsewhere, numbered from 0. Items cannot be removed. */
#ifndef JM_BASE_INDEX_H
#define JM_BASE_INDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct jm_index_entry {
    uint32_t hash;
    uint32_t item_plus_one;
};

struct jm_index {
    struct jm_index_entry *entries;
    size_t count, capacity;
};

/* Yields each item that has this hash. `cursor` starts at 0. */
static inline bool jm_index_next(const struct jm_index *index, uint32_t hash, size_t *cursor,
                                 uint32_t *item)
{
    while (index->capacity > 0) {
        struct jm_index_entry entry = index->entries[(hash + (*cursor)++) & (index->capacity - 1)];
        if (entry.item_plus_one == 0)
            break;
        *item = entry.item_plus_one - 1;
        if (entry.hash == hash)
            return true;
    }
    return false;
}

int jm_index_add(struct jm_index *index, uint32_t hash, size_t item);
void jm_index_free(struct jm_index *index);

/*
 * For growing one in other memory than malloc()'s: the capacity that the next item needs, and a
 * move into that many zeroed entries, which returns the old ones.
 */
size_t jm_index_wanted_capacity(const struct jm_index *index);
struct jm_index_entry *jm_index_move(struct jm_index *index, struct jm_index_entry *entries,
                                     size_t capacity);

uint32_t jm_hash_string(const char *string);

/* Mixes one more string into a hash that is wide enough to stand for a name. NULL counts as "". */
uint64_t jm_hash_more(uint64_t hash, const char *string);

/* The hash of a child, from that of its name and the number of its parent. */
static inline uint32_t jm_hash_under(uint32_t name_hash, uint32_t parent)
{
    return name_hash + parent * 0x9E3779B1U;
}

#endif
