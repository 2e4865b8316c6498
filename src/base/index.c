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

int jm_index_add(struct jm_index *index, uint32_t hash, size_t item)
{
    if (2 * (index->count + 1) > index->capacity) {
        struct jm_index grown = {.capacity = index->capacity ? 2 * index->capacity : 16};
        grown.entries = calloc(grown.capacity, sizeof *grown.entries);
        if (!grown.entries)
            return jm_out_of_memory();
        for (size_t i = 0; i < index->capacity; i++) {
            if (index->entries[i].item_plus_one != 0)
                place(&grown, index->entries[i]);
        }
        free(index->entries);
        *index = grown;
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
