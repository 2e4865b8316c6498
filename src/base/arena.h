/* Memory that is taken piece by piece, checked once, and freed all together. */
#ifndef JM_BASE_ARENA_H
#define JM_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>

/* All zero is an empty one. */
struct jm_arena {
    struct jm_arena_block *blocks;
    bool failed; /* some request got NULL */
};

/* Zeroed room for `count` items and one more, or NULL. */
void *jm_arena_take(struct jm_arena *arena, size_t count, size_t item_size);

#define JM_TAKE(arena, pointer, count) ((pointer) = jm_arena_take(arena, count, sizeof *(pointer)))

void jm_arena_free(struct jm_arena *arena);

#endif
