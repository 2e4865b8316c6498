/* The energy of any sum of one device's launches, with its ±. docs/estimator.md has the equations.
 */
#ifndef JM_ATTRIBUTE_KERNEL_SHARES_H
#define JM_ATTRIBUTE_KERNEL_SHARES_H

#include "attribute/kernel_timeline.h"
#include "base/arena.h"
#include "estimate/estimate.h"

struct jm_kernel_share {
    struct jm_quantity energy;
    double seconds;      /* of its calls */
    double busy_seconds; /* the same, with the time of an overlap divided */
    double overlap_variance;
    double shift;   /* by which the bounds have moved its energy */
    uint32_t place; /* in the covariance, plus 1; or 0 */
    double part;    /* that the sum has of it */
};

struct jm_kernel_shares {
    const struct jm_kernel_timeline *kernels;
    struct jm_arena arena;
    struct jm_kernel_share *paths;
    struct jm_quantity idle;
    double idle_seconds;
    double watts;                    /* the mean of all calls */
    double seconds, squared_seconds; /* summed over the paths */
    double
        flattened; /* the standard deviation that drops, a cap and sizes add to each path's watts */

    /* Of the errors of the paths that have the widest intervals. */
    size_t size;
    uint32_t *path_at;
    double *covariance;

    uint32_t *summed; /* the paths that the sum has a part of */
    size_t summed_count;
};

/*
 * From an estimate on the kernels' timeline. With the idle time they add up to `whole`, the
 * channel's energy in the span from `begin` to `until`. The timeline lacks the part `dropped` of
 * the calls. Free it also when this fails.
 */
int jm_kernel_shares_init(struct jm_kernel_shares *shares, const struct jm_kernel_timeline *kernels,
                          const struct jm_estimate *estimate, struct jm_quantity whole,
                          double begin, double until, double dropped);
void jm_kernel_shares_free(struct jm_kernel_shares *shares);

/* There is one sum at a time. Taking it starts the next. */
void jm_kernel_shares_add(struct jm_kernel_shares *shares, size_t launch);
double jm_kernel_shares_busy_seconds(const struct jm_kernel_shares *shares);
struct jm_quantity jm_kernel_shares_take(struct jm_kernel_shares *shares);

#endif
