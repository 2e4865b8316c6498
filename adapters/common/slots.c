#include "common/slots.h"

#include <stddef.h>

/* A key lies within this many slots of its first, so a removal need leave no mark. */
enum { MOST_PROBES = 64 };

/* 2^64 over the golden ratio. */
static const uint64_t SCATTER = 0x9E3779B97F4A7C15U;

uint64_t jm_slots_key(uint64_t key, uint64_t word)
{
    key = (key + word + 1) * SCATTER;
    key ^= key >> 32;
    return key ? key : 1;
}

static struct jm_slot *probe(struct jm_slots *slots, uint64_t key, unsigned number)
{
    return &slots->at[((key * SCATTER >> (64 - JM_SLOT_BITS)) + number) % (1 << JM_SLOT_BITS)];
}

static struct jm_slot *find(struct jm_slots *slots, uint64_t key)
{
    for (unsigned i = 0; i < MOST_PROBES && key != 0; i++) {
        if (probe(slots, key, i)->key == key)
            return probe(slots, key, i);
    }
    return NULL;
}

bool jm_slots_put(struct jm_slots *slots, uint64_t key, uint64_t value)
{
    for (unsigned i = 0; i < MOST_PROBES; i++) {
        uint64_t none = 0;
        if (atomic_compare_exchange_strong(&probe(slots, key, i)->key, &none, key)) {
            probe(slots, key, i)->value = value;
            return true;
        }
    }
    return false;
}

uint64_t jm_slots_get(struct jm_slots *slots, uint64_t key)
{
    struct jm_slot *slot = find(slots, key);
    return slot ? slot->value : 0;
}

uint64_t jm_slots_take(struct jm_slots *slots, uint64_t key)
{
    struct jm_slot *slot = find(slots, key);
    if (!slot)
        return 0;
    uint64_t value = atomic_exchange(&slot->value, 0);
    slot->key = 0;
    return value;
}
