#include "base/index.h"

#include "base/error.h"

#include <stdlib.h>

static void place(struct jm_index *index, struct jm_index_entry entry)
{
    size_t at = entry.hash;
    while (index->entries[at & (index->capacity - 1)].item_plus_one != 0)
        at++;
    index->entries[at & (index->capacity - 1)] = entry;
    index->count++;
}

/* At most half full, so that searches are short. */
size_t jm_index_wanted_capacity(const struct jm_index *index)
{
    return 2 * (index->count + 1) <= index->capacity ? index->capacity
           : index->capacity > 0                     ? 2 * index->capacity
                                                     : 16;
}

struct jm_index_entry *jm_index_move(struct jm_index *index, struct jm_index_entry *entries,
                                     size_t capacity)
{
    struct jm_index before = *index;
    *index = (struct jm_index){entries, 0, capacity};
    for (size_t i = 0; i < before.capacity; i++) {
        if (before.entries[i].item_plus_one != 0)
            place(index, before.entries[i]);
    }
    return before.entries;
}

int jm_index_add(struct jm_index *index, uint32_t hash, size_t item)
{
    size_t wanted = jm_index_wanted_capacity(index);
    if (wanted > index->capacity) {
        struct jm_index_entry *entries = calloc(wanted, sizeof *entries);
        if (!entries)
            return jm_out_of_memory();
        free(jm_index_move(index, entries, wanted));
    }
    place(index, (struct jm_index_entry){hash, (uint32_t)item + 1});
    return 0;
}

void jm_index_free(struct jm_index *index)
{
    free(index->entries);
    *index = (struct jm_index){0};
}

/* FNV-1a, with the high bits folded in because the index uses the low ones. */
uint32_t jm_hash_string(const char *string)
{
    uint32_t hash = 2166136261U;
    for (; *string; string++)
        hash = (hash ^ (unsigned char)*string) * 16777619U;
    return hash ^ hash >> 15;
}

/* FNV-1a, with the terminator, so that "ab" and "c" differ from "a" and "bc". */
uint64_t jm_hash_more(uint64_t hash, const char *string)
{
    const uint64_t basis = 0xCBF29CE484222325U, prime = 0x100000001B3U;
    hash ^= basis;
    for (; string && *string; string++)
        hash = (hash ^ (unsigned char)*string) * prime;
    return hash * prime;
}
