/* Adapters hold this file too, so it uses nothing else of the library. */
#include "base/name_table.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = 2 * JM_MOST_NAMES };

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U; /* 2^64 over the golden ratio */
    return hash ^ hash >> 32;
}

/* Eight bytes at a time, since a range's name is hashed at each of its calls. */
static uint32_t hash_text(const char *text, size_t length)
{
    uint64_t hash = length, word = 0;
    if (length < sizeof word) {
        for (size_t i = 0; i < length; i++)
            word = word << 8 | (unsigned char)text[i];
    } else {
        for (size_t at = 0; at + sizeof word < length; at += sizeof word) {
            memcpy(&word, text + at, sizeof word);
            hash = mix(hash, word);
        }
        memcpy(&word, text + length - sizeof word, sizeof word);
    }
    return (uint32_t)mix(mix(hash, word), 0);
}

static bool is_named(const struct jm_name *name, uint32_t hash, const char *text, size_t length)
{
    return name->hash == hash && name->length == length && memcmp(name->text, text, length) == 0;
}

/* Half of the slots stay empty, so every search ends. */
struct jm_name *jm_name_table_find(struct jm_name_table *table, const char *text, size_t length)
{
    uint32_t hash = hash_text(text, length);
    for (uint32_t at = hash;; at++) {
        /* Pairs with the exchange below, which follows the name's contents. */
        struct jm_name *name =
            atomic_load_explicit(&table->slots[at % SLOTS], memory_order_acquire);
        if (!name || is_named(name, hash, text, length))
            return name;
    }
}

struct jm_name *jm_name_table_add(struct jm_name_table *table, const char *text, size_t length)
{
    struct jm_name *name = jm_name_table_find(table, text, length);
    if (name || table->count >= JM_MOST_NAMES || !(name = calloc(1, sizeof *name + length + 1)))
        return name;
    name->hash = hash_text(text, length);
    name->length = length;
    memcpy(name->text, text, length);
    for (uint32_t at = name->hash;; at++) {
        struct jm_name *earlier = NULL;
        if (atomic_compare_exchange_strong(&table->slots[at % SLOTS], &earlier, name)) {
            table->count++;
            return name;
        }
        if (is_named(earlier, name->hash, text, length)) {
            free(name);
            return earlier;
        }
    }
}

void jm_name_table_free(struct jm_name_table *table)
{
    for (size_t i = 0; i < SLOTS; i++)
        free(table->slots[i]);
    memset(table, 0, sizeof *table);
}
