/*
 * Work on a strict beat leaves a single ripple in the readings. A slightly different delay or
 * window explains that ripple as well with quite other levels, and the fit's own variance sees
 * only the explanation that it found. The shorter the beat, the less its levels can be trusted.
 */
#include "estimate/block.h"

#include "base/number.h"

enum { MOST_CALLS = 64, LEAST_BEATS = 8, MOST_CALLS_PER_BEAT = 4 };

/* The times from the end of the block back to the ends of a slot's last calls. */
static size_t list_calls(const struct jm_block *block, size_t slot, double *ages)
{
    size_t count = 0;
    double begun = NAN;
    for (size_t p = block->pulses.count; p-- > 0 && count < MOST_CALLS;) {
        const struct jm_pulse *pulse = &block->pulses.at[p];
        if (pulse->column != slot)
            continue;
        if (pulse->end != begun)
            ages[count++] = block->end - pulse->end;
        begun = pulse->begin;
    }
    return count;
}

/* The time after which a slot's calls repeat, or infinity. */
static double find_beat(const struct jm_block *block, size_t slot)
{
    double ages[MOST_CALLS], beats[MOST_CALLS];
    size_t count = list_calls(block, slot, ages);
    for (size_t calls = 1; calls <= MOST_CALLS_PER_BEAT && count >= LEAST_BEATS * calls; calls++) {
        for (size_t k = calls; k < count; k++)
            beats[k - calls] = ages[k] - ages[k - calls];
        double low = jm_quantile(beats, count - calls, 0.25);
        double high = jm_quantile(beats, count - calls, 0.75);
        if ((high - low) * (double)calls < 0.06 * low)
            return low;
    }
    return INFINITY;
}

void jm_block_note_ambiguity(struct jm_block *block, double delay)
{
    struct jm_ledger *ledger = block->ledger;
    double timing_sigma = jm_max(ledger->prior_sigma[JM_SLOT_DELAY + ledger->primary], fabs(delay));
    for (size_t slot = JM_SLOT_REGIONS; slot < JM_SLOTS; slot++) {
        if (!block->uses_slot[slot])
            continue;
        double doubt = jm_min(1, pow(6 * timing_sigma / find_beat(block, slot), 4));
        double variance = jm_square(0.6 * doubt * jm_block_level_sigma(block));
        bool first = ledger->information[slot][slot] == 0;
        ledger->ambiguity[slot] = first ? variance : (ledger->ambiguity[slot] + variance) / 2;
    }
}
