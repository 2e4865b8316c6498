/*
 * Adds an epoch to the accounts. An energy is u' columns + v' effects. Given the columns, and with
 * c = Z D v the covariance of its effects with the rows, it has
 *     joules = c' C^-1 y,     slopes = u - X' C^-1 c,     variance = v' D v - c' C^-1 c.
 */
#ifndef JM_ESTIMATE_CHARGE_H
#define JM_ESTIMATE_CHARGE_H

#include "estimate/solver.h"

/* Adds the epoch to the accounts and equations of the candidate's new hypothesis. */
int jm_solver_charge(struct jm_solver *solver, const struct jm_candidate *candidate,
                     struct jm_hypothesis *hypothesis, bool is_best);

/*
 * Gives slopes to the accounts that later epochs could correct. Call it before hypotheses are
 * copied.
 */
int jm_mesh_track_accounts(const struct jm_mesh *mesh);

#endif
