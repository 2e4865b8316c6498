#include "base/arena.h"

#include "base/error.h"

#include <stdlib.h>

struct jm_arena_block {
    struct jm_arena_block *next;
    max_align_t bytes[];
};

void *jm_arena_take(struct jm_arena *arena, size_t count, size_t item_size)
{
    struct jm_arena_block *block = calloc(1, sizeof *block + (count + 1) * item_size);
    if (!block) {
        arena->failed = true;
        jm_error_set("out of memory");
        return NULL;
    }
    block->next = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

void jm_arena_free(struct jm_arena *arena)
{
    while (arena->blocks) {
        struct jm_arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
    arena->failed = false;
}
