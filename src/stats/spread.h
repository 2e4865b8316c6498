/* One figure across ranks, with the ranks that hold its extremes. */
#ifndef JM_STATS_SPREAD_H
#define JM_STATS_SPREAD_H

#include <stdint.h>

/* All zero is the empty set. */
struct jm_spread {
    double sum, min, max;
    uint32_t count, min_rank, max_rank;
    uint32_t reserved; /* so that no padding crosses the wire */
};

/* Empty for NaN. */
struct jm_spread jm_spread_of(double value, uint32_t rank);

/* Of equal extremes, the lower rank is kept. */
void jm_spread_merge(struct jm_spread *into, const struct jm_spread *from);

/*
 * These are NaN for the empty set. The imbalance is max / mean - 1, or NaN unless the mean is above
 * 0.
 */
double jm_spread_mean(const struct jm_spread *spread);
double jm_spread_imbalance(const struct jm_spread *spread);

#endif
