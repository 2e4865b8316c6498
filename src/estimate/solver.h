/* The state of one block's fit. */
#ifndef JM_ESTIMATE_SOLVER_H
#define JM_ESTIMATE_SOLVER_H

#include "estimate/block.h"

enum { FIRST_CORRECTION = JM_SLOT_DELAY, CORRECTIONS = JM_SLOT_GAIN - JM_SLOT_DELAY };

struct solver {
    struct jm_block *block;
    size_t n;
    size_t slots[JM_SLOTS], slot_count; /* those in use here */

    /* The filters are linearised at `point`. `mean` and `sigma` are the latest posterior. */
    double point[JM_SLOTS], mean[JM_SLOTS], sigma[JM_SLOTS];
    double *slopes[CORRECTIONS]; /* of the design, along each correction */

    double *certain;    /* the part of the covariance that is not learned */
    double *with_prior; /* that, and the doubt about the slots */
    double *spread;     /* design * prior covariance */
    double *inverse, *scratch, *residuals, *pull;
    bool familiar; /* earlier blocks have given every level, so the first step can be spared */
    double log_likelihood;
    double surprise; /* the largest squared residual, in standard deviations */
};

/* solve.c */
int jm_solver_fit(struct solver *s, bool thorough);
bool jm_solver_is_mostly_unmarked(struct solver *s);

/* search.c: returns whether this block is to be fitted thoroughly, or an error. */
int jm_solver_search_shapes(struct solver *s);

#endif
