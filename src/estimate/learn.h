/*
 * Learns the variances by maximising the evidence (MacKay's fixed point). With w the weights and P
 * their covariance, a component of variance d on an effect z adds
 *     d (z' w)^2 to its term's squares,     and     d z' P z to its degrees of freedom.
 * The two agree when the variance is right. A column has mean^2 / d, and 1 - variance / d.
 */
#ifndef JM_ESTIMATE_LEARN_H
#define JM_ESTIMATE_LEARN_H

#include "estimate/solver.h"

/* Revises the variances after a solve. `gain` receives the log evidence that this should add. */
int jm_solver_learn(struct jm_solver *solver, struct jm_candidate *candidate, double *gain);

/*
 * Moves the corrections `stride` of the way to their means. Returns the log evidence that this
 * should add.
 */
double jm_candidate_move(struct jm_candidate *candidate, double stride);

#endif
