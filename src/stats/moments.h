/* Streaming statistics that stay accurate far from zero and merge exactly. */
#ifndef JM_STATS_MOMENTS_H
#define JM_STATS_MOMENTS_H

#include "joulemark.h"

/* All zero is the empty set. */
struct jm_moments {
    uint64_t count;
    double total, min, max, mean;
    double sum_square_deviation;
};

void jm_moments_add(struct jm_moments *moments, double value);
void jm_moments_merge(struct jm_moments *into, const struct jm_moments *from);

/* The statistics of the same values, each multiplied by `factor`, which is not negative. */
struct jm_moments jm_moments_scaled(struct jm_moments moments, double factor);

jm_stats jm_moments_to_stats(const struct jm_moments *moments);

#endif
