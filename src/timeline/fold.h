/*
 * Keeps the names of ranges few. Programs put counters into them, as in "step 17", and a row for
 * each would be too short to measure and too many to read. But "layer1" and "layer2" come back at
 * every step, and must stay apart. A name is folded when it is first seen, so only its text can
 * tell which kind it is. docs/ranges.md has the rules.
 */
#ifndef JM_TIMELINE_FOLD_H
#define JM_TIMELINE_FOLD_H

#include "base/name_table.h"

#include <stdbool.h>

/* Stands for every name that finds no room. */
#define JM_OTHER_RANGES "[other ranges]"

/* For a warning, where jm_name_is_overflow() was true. */
#define JM_FOLD_WARNING                                                                            \
    "ranges had too many names. The later ones are summed in rows that have # in place of their "  \
    "numbers, or in " JM_OTHER_RANGES "."

/* All zero at first, and too large for a stack. Any threads may share one. */
struct jm_folder {
    struct jm_name_table names;
    bool keeps_counters; /* see jm_folder_configure() */
};

/* Reads JOULEMARK_KEEP_NUMBERS. */
void jm_folder_configure(struct jm_folder *folder);

/*
 * The name to show for `text`. The same name always has the same address, and its `value` is the
 * caller's. NULL without memory.
 */
struct jm_name *jm_fold(struct jm_folder *folder, const char *text);

/* Whether it also stands for names that would have stayed apart, had there been fewer. */
static inline bool jm_name_is_overflow(const struct jm_name *name)
{
    return atomic_load_explicit(&name->count, memory_order_relaxed) > JM_MOST_NAMES;
}

void jm_folder_free(struct jm_folder *folder);

#endif
