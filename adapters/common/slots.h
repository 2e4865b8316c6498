/*
 * Values that are kept under a key for a while, such as the open ranges that a program knows by ids
 * of its own. Any thread may use any key, but only one at a time. It takes no lock.
 */
#ifndef JM_ADAPTERS_COMMON_SLOTS_H
#define JM_ADAPTERS_COMMON_SLOTS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { JM_SLOT_BITS = 14 };

/* All zero is empty. Keys and values are never 0. */
struct jm_slots {
    struct jm_slot {
        _Atomic uint64_t key, value;
    } at[1 << JM_SLOT_BITS];
};

/* False if it is too full, which takes some 10,000 keys. */
bool jm_slots_put(struct jm_slots *slots, uint64_t key, uint64_t value);

/* Both give 0 for a key that is not there. The second removes it. */
uint64_t jm_slots_get(struct jm_slots *slots, uint64_t key);
uint64_t jm_slots_take(struct jm_slots *slots, uint64_t key);

/* A key for something that has several words: call it with each in turn, from 0. */
uint64_t jm_slots_key(uint64_t key, uint64_t word);

#endif
