/*
 * Work on a strict beat leaves a single ripple in the readings, or none. A slightly different
 * delay or window explains that as well with quite other levels, and the fit's own variance sees
 * only the explanation that it found. What is in doubt is the contrast between a region and the
 * rest of its beat. Their sum is not.
 */
#include "estimate/block.h"

#include "base/number.h"
#include "estimate/matrix.h"

enum { MOST_CALLS = 64, LEAST_BEATS = 8, MOST_CALLS_PER_BEAT = 4 };

/* The times from the end of the block back to the ends of a slot's last calls. */
struct jm_calls {
    double ages[MOST_CALLS], begun;
    size_t count;
};

static struct jm_calls *list_calls(struct jm_block *block)
{
    struct jm_calls *all = jm_block_allocate(block, JM_COLUMNS, sizeof *all);
    for (size_t p = block->shuffled ? 0 : block->pulses.count; all && p-- > 0;) {
        const struct jm_pulse *pulse = &block->pulses.at[p];
        struct jm_calls *calls = &all[pulse->column];
        if (calls->count < MOST_CALLS && (calls->count == 0 || pulse->end != calls->begun))
            calls->ages[calls->count++] = block->end - pulse->end;
        calls->begun = pulse->begin;
    }
    return all;
}

/* The time after which the calls repeat, or infinity. */
static double find_beat(const double *ages, size_t count)
{
    double beats[MOST_CALLS];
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

/* Of the calls that were listed. */
struct stretch {
    double begin, end;
};

struct spread {
    double mean, width; /* NaN for too few values */
};

/* Of one value for each row, over a stream's rows that saw nothing but the stretch. */
static struct spread spread_within(const struct jm_block *block, const double *values, int stream,
                                   struct stretch stretch)
{
    const struct jm_filter *filter = &block->filters[stream];
    double memory = jm_min(jm_filter_memory(filter), (filter->average + 1) * filter->period);
    double seen[2 * JM_MAX_BLOCK_UPDATES], sum = 0;
    size_t count = 0;
    for (size_t k = 0; k < block->rows && count < JM_COUNT_OF(seen); k++) {
        const struct jm_observation *row = &block->observations[k];
        if (row->stream == stream && row->end - memory >= stretch.begin && row->end <= stretch.end)
            sum += seen[count++] = values ? values[k] : row->watts;
    }
    if (count < 4)
        return (struct spread){NAN, NAN};
    return (struct spread){sum / (double)count,
                           jm_quantile(seen, count, 0.9) - jm_quantile(seen, count, 0.1)};
}

/* 1 if the sensor's view of a slot hardly varies within its beat, and 0 if it does. */
static double blindness(const struct jm_block *block, const double *design, size_t slot,
                        struct stretch stretch)
{
    double ripple = NAN;
    for (int stream = 0; stream < JM_MAX_STREAMS; stream++) {
        struct spread seen = spread_within(block, &design[slot * block->rows], stream, stretch);
        double duty = jm_clamp(seen.mean, 0.01, 0.99);
        ripple = fmax(ripple, seen.width / (duty * (1 - duty)));
    }
    return isnan(ripple) ? 0 : 1 / (1 + pow(ripple / 0.15, 4));
}

static bool readings_are_flat(const struct jm_block *block, struct stretch stretch)
{
    bool flat = true;
    for (int stream = 0; stream < JM_MAX_STREAMS; stream++)
        flat &= !(spread_within(block, NULL, stream, stretch).width > 0.1 * block->scale);
    return flat;
}

/* The slot's seconds up to `time`, from those up to each bin's edge. */
static double seconds_until(const struct jm_block *block, const double *sums, double time)
{
    const double *edges = block->bin_edges.at;
    size_t low = 0, high = block->bins;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(edges[middle] <= time ? &low : &high) = middle;
    }
    return sums[low] + (sums[high] - sums[low]) *
                           jm_clamp((time - edges[low]) / (edges[high] - edges[low]), 0, 1);
}

/*
 * Glimpses in step with the beat see more or less of a slot than its part. Then even the sum is in
 * doubt.
 */
static double seen_over_duty(const struct jm_block *block, size_t slot, const double *duties)
{
    double seen = 0, expected = 0;
    for (size_t k = 0, bin = 0; k < block->rows; k++) {
        while (bin + 1 < block->bins &&
               block->bin_edges.at[bin + 1] < jm_block_glimpse_time(block, k))
            bin++;
        seen += block->design[slot * block->rows + k];
        expected += duties[bin];
    }
    return expected > 0 ? seen / expected : 1;
}

/* For each bin, the slot's part of the beat around it. */
static double *find_duties(struct jm_block *block, size_t slot, double beat)
{
    const double *edges = block->bin_edges.at;
    double *duties = jm_block_allocate(block, 2 * block->bins + 1, sizeof *duties);
    if (!duties)
        return NULL;
    double *sums = &duties[block->bins];
    for (const struct jm_cell *cell = block->cells.at; cell < JM_END(block->cells); cell++) {
        for (size_t i = 0; i < cell->count; i++) {
            if (jm_block_node(block, cell->presences[i].node)->slot == slot)
                sums[cell->bin + 1] += cell->presences[i].threads * (cell->end - cell->begin);
        }
    }
    for (size_t bin = 0; bin < block->bins; bin++)
        sums[bin + 1] += sums[bin];
    for (size_t bin = 0; bin < block->bins; bin++) {
        double middle = (edges[bin] + edges[bin + 1]) / 2,
               reach = jm_max(beat / 2, middle - edges[bin]);
        double from = jm_max(middle - reach, block->begin), to = jm_min(middle + reach, block->end);
        duties[bin] =
            (seconds_until(block, sums, to) - seconds_until(block, sums, from)) / (to - from);
    }
    block->seen_over_duty[slot] =
        jm_block_unseen(block) > 0 ? seen_over_duty(block, slot, duties) : 1;
    return duties;
}

static double *modelled_design(struct jm_block *block)
{
    double *design = jm_block_allocate(block, JM_COLUMNS * block->rows, sizeof *design);
    for (int stream = 0; design && stream < JM_MAX_STREAMS; stream++)
        jm_respond(&block->filters[stream], stream, block->observations, block->rows,
                   block->pulses.at, block->pulses.count, design, JM_COLUMNS);
    return design;
}

static struct stretch stretch_of(const struct jm_block *block, const double *ages, size_t count)
{
    return (struct stretch){block->end - ages[count - 1], block->end - ages[0]};
}

int jm_block_find_rhythms(struct jm_block *block)
{
    double *modelled = NULL;
    if (!(block->calls = list_calls(block)))
        return -ENOMEM;
    for (size_t slot = JM_SLOT_REGIONS; slot < JM_SLOTS; slot++) {
        struct jm_rhythm *rhythm = &block->ledger->rhythms[slot];
        const double *ages = block->calls[slot].ages;
        size_t count = block->calls[slot].count;
        /*
         * The last few calls of a beat are too few to show it, but no better known than the rest.
         */
        if (count < LEAST_BEATS)
            continue;
        *rhythm = (struct jm_rhythm){find_beat(ages, count), 0};
        if (isinf(rhythm->beat))
            continue;
        if (!modelled && !(modelled = modelled_design(block)))
            return -ENOMEM;
        struct stretch stretch = stretch_of(block, ages, count);
        rhythm->doubt = blindness(block, modelled, slot, stretch);
        block->blind |= rhythm->doubt > 0.5 &&
                        stretch.end - stretch.begin > (block->end - block->begin) / 4 &&
                        readings_are_flat(block, stretch);
    }
    return 0;
}

int jm_block_note_ambiguity(struct jm_block *block, double delay)
{
    struct jm_ledger *ledger = block->ledger;
    double timing_sigma = jm_max(ledger->prior_sigma[JM_SLOT_DELAY + ledger->primary], fabs(delay));
    for (size_t slot = JM_SLOT_REGIONS; slot < JM_SLOTS; slot++) {
        struct jm_rhythm *rhythm = &ledger->rhythms[slot];
        const double *ages = block->calls[slot].ages;
        size_t count = block->calls[slot].count;
        if (count >= LEAST_BEATS && isfinite(rhythm->beat)) {
            double aliasing = jm_min(1, pow(6 * timing_sigma / rhythm->beat, 4));
            double unseen = blindness(block, block->design, slot, stretch_of(block, ages, count));
            rhythm->doubt = jm_max(rhythm->doubt, jm_max(aliasing, unseen));
        }
        if (count > 0 && rhythm->doubt > 0 &&
            !(block->duties[slot] = find_duties(block, slot, rhythm->beat)))
            return -ENOMEM;
    }
    return 0;
}

double jm_target_ambiguity(const struct jm_target *target, const struct jm_block *block)
{
    double most = 0;
    for (size_t slot = JM_SLOT_REGIONS; slot < JM_SLOTS; slot++) {
        if (!block->duties[slot])
            continue;
        double own = target->slot_seconds[slot],
               even = jm_dot(block->duties[slot], target->bin_seconds, block->bins);
        double lopsided = jm_max(fabs(own - even), fabs(own - block->seen_over_duty[slot] * even));
        most = jm_max(most, block->ledger->rhythms[slot].doubt * lopsided);
    }
    return most * 1.2 * jm_block_level_sigma(block);
}
