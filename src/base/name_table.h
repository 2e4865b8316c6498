/*
 * A set of names that any number of threads may search and add to. It takes no lock, so a forked
 * child can go on using it. Names stay until the table is freed.
 */
#ifndef JM_BASE_NAME_TABLE_H
#define JM_BASE_NAME_TABLE_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum { JM_MOST_NAMES = 1 << 14 };

struct jm_name {
    _Atomic(void *) value; /* these two are the caller's, and zero at first */
    atomic_uint count;
    uint32_t hash;
    size_t length;
    char text[];
};

/* All zero is empty. It takes 256 kB, of which only the pages in use are touched. */
struct jm_name_table {
    _Atomic(struct jm_name *) slots[2 * JM_MOST_NAMES];
    atomic_uint count;
};

/* NULL if it is not there. `text` need not end after `length`. */
struct jm_name *jm_name_table_find(struct jm_name_table *table, const char *text, size_t length);

/* Finds or adds a name. NULL if the table is full, or without memory. */
struct jm_name *jm_name_table_add(struct jm_name_table *table, const char *text, size_t length);

void jm_name_table_free(struct jm_name_table *table);

#endif
