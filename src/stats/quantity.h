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

/*
 * Private flags, on an estimate from published watts. Those are wrong by one factor for all the
 * figures of a machine. So that error stays out of `uncertainty`, where a mean would shrink it and
 * a ratio could not cancel it, and jm_quantity_widened() adds it to whatever is shown or saved.
 */
#define JM_OWN_MODEL 0x20000000U      /* the watts are those of this processor's family */
#define JM_BORROWED_MODEL 0x40000000U /* they are not */
#define JM_MODEL_FLAGS (JM_OWN_MODEL | JM_BORROWED_MODEL)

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

/* By an exact factor of 0 or more. */
struct jm_quantity jm_quantity_times(struct jm_quantity quantity, double factor);

/* What a part leaves of a whole, which is never below 0. It is missing if either is. */
struct jm_quantity jm_quantity_rest(struct jm_quantity whole, struct jm_quantity part);

/*
 * A sum's ± is that of all its terms added up, which is safe but often far too wide. If `other` is
 * a figure for the same thing, its interval holds too, and the ± need only reach around that.
 */
struct jm_quantity jm_quantity_narrowed(struct jm_quantity sum, struct jm_quantity other);

/* For sorting: the larger comes first, and NaN last. */
int jm_descending(double a, double b);

/* With JM_BELOW_RESOLUTION set or cleared, to suit a ± that was worked out anew. */
struct jm_quantity jm_quantity_judged(struct jm_quantity quantity);

/* The error of the published watts that these flags stand for, as a part of the value; or 0. */
double jm_model_error(uint32_t flags);

/* With that error in its ±, and without the private flags for it. */
struct jm_quantity jm_quantity_widened(struct jm_quantity quantity);

/* Undoes that. With an error that no flag stands for, the quantity stays as wide as it is. */
struct jm_quantity jm_quantity_unwidened(struct jm_quantity quantity, double model_error);

/* Widened. */
jm_reading jm_quantity_to_reading(struct jm_quantity quantity);

#endif
