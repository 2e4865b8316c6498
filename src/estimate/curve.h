/* The reconstructed power, element by element, and its errors. */
#ifndef JM_ESTIMATE_CURVE_H
#define JM_ESTIMATE_CURVE_H

#include "estimate/solver.h"

/* Each element's watts, levels and effects together. */
int jm_solver_reconstruct(struct jm_solver *solver, const struct jm_candidate *candidate,
                          double *watts);

/* Draws of each element's error, or NULL without memory. They last as long as the solver. */
const struct jm_panel *jm_solver_draw_errors(struct jm_solver *solver);

/* The variance that such draws show. */
double jm_panel_variance(const struct jm_panel *draws);

/*
 * Sends the power curve to the epoch's sink. `*errors` may be NULL, and is then drawn if it is
 * needed.
 */
int jm_solver_send_pieces(struct jm_solver *solver, const double *watts,
                          const struct jm_panel **errors);

#endif
