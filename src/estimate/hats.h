/*
 * Power that varies over more than a cell is modelled by hat functions, as in finite elements:
 * triangles that each rise from one neighbour's peak and fall to the next one's. A flat hat is a
 * rectangle. Each hat is one effect, and each term from JM_OUTLIER to JM_SLOW_GAIN has a series of
 * them that covers the epoch.
 */
#ifndef JM_ESTIMATE_HATS_H
#define JM_ESTIMATE_HATS_H

#include "estimate/tuning.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { JM_HAT_TERMS = JM_SLOW_GAIN - JM_OUTLIER + 1 };

/* What a hat's effect on an element is proportional to. */
enum jm_hat_scaling {
    JM_EVENLY,      /* the highest reading, for every element alike */
    JM_BY_LEVEL,    /* the element's power */
    JM_BY_RISE,     /* its power above the least */
    JM_BY_HEADROOM, /* how far its power can still rise, or fall */
    JM_HAT_SCALINGS
};

/* In the order of their terms. */
static const struct {
    uint32_t width; /* cells from one hat to the next */
    enum jm_hat_scaling scaling;
    bool is_flat;
} jm_hats[JM_HAT_TERMS] = {{JM_CELLS_PER_UPDATE, JM_BY_HEADROOM, true},
                           {1, JM_BY_LEVEL, true},
                           {JM_FAST_HAT, JM_EVENLY, false},
                           {JM_SLOW_HAT, JM_EVENLY, false},
                           {JM_FAST_HAT, JM_BY_RISE, false},
                           {JM_SLOW_HAT, JM_BY_RISE, false}};

/* How many hats of one series cover so many cells. */
static inline size_t jm_hat_count(size_t term, size_t steps)
{
    return steps / jm_hats[term].width + (jm_hats[term].is_flat ? 0 : 2);
}

#endif
