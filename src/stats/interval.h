/* 95 % intervals from repeated samples. */
#ifndef JM_STATS_INTERVAL_H
#define JM_STATS_INTERVAL_H

#include "stats/moments.h"
#include "stats/quantity.h"

/* Student's t, two-sided. Infinite without a degree of freedom. */
double jm_student_95(double freedom);

/* The uncertainty is NaN for one sample. */
struct jm_quantity jm_mean_of(const struct jm_moments *samples);

/*
 * How much more `other` is than `first`, as a fraction. Samples of one index were taken side by
 * side, so that drift cancels. Their own uncertainties set a floor.
 */
struct jm_quantity jm_paired_change(const struct jm_quantity *first,
                                    const struct jm_quantity *other, size_t count);

/* For quantities whose errors are independent, but for that of published watts, which cancels. */
struct jm_quantity jm_quantity_product(struct jm_quantity a, struct jm_quantity b);
struct jm_quantity jm_quantity_ratio(struct jm_quantity a, struct jm_quantity b);

#endif
