#include "meter/kept.h"

/* This bounds the memory of a meter that is never polled. It is over three hours of 50 ms steps. */
enum { MOST_KEPT = 1 << 18 };

void jm_kept_add(struct jm_kept_cycles *kept, double seconds, struct jm_quantity value)
{
    kept->taken += kept->known.count - kept->taken == MOST_KEPT;
    if (kept->taken > kept->known.count / 2) {
        JM_DROP_FIRST(kept->known, kept->taken);
        kept->taken = 0;
    }
    (void)JM_APPEND(kept->known, (struct jm_kept_cycle){kept->next_number, seconds, value});
    kept->next_number++;
}

bool jm_kept_next(struct jm_kept_cycles *kept, jm_cycle *cycle)
{
    if (kept->taken == kept->known.count)
        return false;
    const struct jm_kept_cycle *next = &kept->known.at[kept->taken++];
    *cycle = (jm_cycle){.number = next->number,
                        .seconds = next->seconds,
                        .reading = jm_quantity_to_reading(next->value)};
    return true;
}

void jm_kept_clear(struct jm_kept_cycles *kept)
{
    kept->known.count = kept->taken = 0;
    kept->next_number = 0;
}
