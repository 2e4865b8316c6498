/* What may have passed unseen, on a sensor that only takes glimpses. */
#include "estimate/block.h"

#include "base/number.h"

double jm_block_unseen(const struct jm_block *block)
{
    const struct jm_filter *filter = &block->filters[block->ledger->primary];
    double averaged = jm_clamp(block->spacing / filter->period, 1, filter->average);
    double seen = averaged * (filter->window + 2 * filter->lag) / block->spacing;
    return filter->counter || seen >= 0.7 ? 0 : 1 - seen;
}

double jm_block_glimpse_time(const struct jm_block *block, size_t row)
{
    const struct jm_filter *filter = &block->filters[block->observations[row].stream];
    return block->observations[row].end - filter->delay - filter->window / 2 - filter->lag;
}

/* How far the variation turned back at a glimpse. */
static double reversal(double rise_before, double rise_after)
{
    return jm_max(0, -rise_before * rise_after);
}

/*
 * A step may have come at any time between two glimpses. Variation that turns back at once is
 * faster than they are, and then any of the unseen time may have been as different.
 */
int jm_block_doubt_unseen(struct jm_block *block)
{
    double unseen = jm_block_unseen(block), last_watts = 0;
    if (unseen == 0)
        return 0;
    double *rises = jm_block_allocate(block, block->rows + 2, sizeof *rises);
    size_t *ends = jm_block_allocate(block, block->rows, sizeof *ends), count = 0;
    if (!rises || !ends ||
        !(block->unseen_variance = jm_block_allocate(block, block->bins, sizeof(double))))
        return -ENOMEM;
    for (size_t k = 0, bin = 0; k < block->rows; k++) {
        if (block->observations[k].stream != block->ledger->primary)
            continue;
        while (bin + 1 < block->bins &&
               block->bin_edges.at[bin + 1] < jm_block_glimpse_time(block, k))
            bin++;
        rises[count] = count > 0 ? block->bin_watts[bin] - last_watts : 0;
        last_watts = block->bin_watts[bin];
        ends[count++] = bin;
    }
    for (size_t i = 1; i < count; i++) {
        double squares =
            unseen * jm_square(rises[i]) / 8 +
            0.6 * (reversal(rises[i - 1], rises[i]) + reversal(rises[i], rises[i + 1]));
        for (size_t bin = ends[i - 1]; bin < ends[i]; bin++)
            block->unseen_variance[bin] = squares * unseen * block->spacing;
    }
    return 0;
}
