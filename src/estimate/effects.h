/* The power that the levels leave out, and the readings' errors: Z, D and Z D Z'. */
#ifndef JM_ESTIMATE_EFFECTS_H
#define JM_ESTIMATE_EFFECTS_H

#include "estimate/design.h"

/*
 * After jm_design_set_responses(): sets the effects other than the elements' own, and all the
 * variances. Then forms the covariance Z D Z' and factors it.
 */
int jm_design_set_covariance(struct jm_design *design, const struct jm_candidate *candidate);

/* An effect of size 1 adds `watts` to an element. */
struct jm_use {
    uint32_t effect;
    double watts;
};

enum { JM_MOST_USES = 2 * JM_HAT_TERMS + 2 };

/* Lists the effects that add to an element's power, and returns how many. */
size_t jm_design_uses(const struct jm_design *design, size_t element,
                      struct jm_use uses[JM_MOST_USES]);

#endif
