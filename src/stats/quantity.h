/* A value with its uncertainty and flags. */
#ifndef JM_STATS_QUANTITY_H
#define JM_STATS_QUANTITY_H

#include "joulemark.h"

#include <math.h>
#include <stdbool.h>

struct jm_quantity {
    double value;       /* NaN when missing */
    double uncertainty; /* half-width of a 95 % interval */
    uint32_t flags;
};

/* By bit. */
enum { JM_FLAGS = 7 };
extern const char *const jm_flag_names[JM_FLAGS];

/* The half-width of a 95 % interval, in standard deviations. */
#define JM_95_PERCENT 1.96

#define JM_MISSING ((struct jm_quantity){NAN, NAN, 0})

static inline bool jm_is_missing(struct jm_quantity quantity)
{
    return isnan(quantity.value);
}

static inline struct jm_quantity jm_exactly(double value)
{
    return (struct jm_quantity){value, isnan(value) ? NAN : 0, 0};
}

/* A ± of this part of the value, or more, is below resolution. */
#define JM_RESOLVED 0.1

/* Whether the interval is too wide for the value to be quoted without a warning. */
bool jm_is_unresolved(struct jm_quantity quantity);

/*
 * A missing term is left out. Uncertainties add linearly, since the terms of a sum often err
 * for one reason, and the sum is below resolution only if its unresolved terms matter to it.
 */
struct jm_quantity jm_quantity_sum(struct jm_quantity a, struct jm_quantity b);

jm_reading jm_quantity_to_reading(struct jm_quantity quantity);

#endif
