/*
 * An account's time, and its exposure to errors that the fit's residuals cannot show. These are the
 * same under every hypothesis, and uncertainty.c turns them into variances.
 *
 * Unmarked energy is what the marked regions' levels do not explain. Beside an edge, the fit may
 * have put it on the wrong side. And part-time readings that keep step with the work oversample
 * some of it and never see the rest.
 */
#ifndef JM_ESTIMATE_EXPOSURE_H
#define JM_ESTIMATE_EXPOSURE_H

#include "estimate/solver.h"

/* The power in one update's time that the marks do not account for. */
struct jm_unmarked {
    double seconds;
    double joules, absolute_joules;
    double unusual_joules; /* of the latter, beyond what most updates have */
    double unseen_variance;
};

/* An epoch's power, as the fit found it. A quiet epoch has only the watts. */
struct jm_epoch_power {
    const double *watts; /* of each element */
    /* Each element's weight in the readings over its length, less 1. NULL unless part-time. */
    double *oversampled;
    struct jm_unmarked *updates;
};

/* These add an epoch to the accounts. The first works out its power from a solved candidate. */
int jm_solver_charge_time(struct jm_solver *solver, const struct jm_candidate *candidate,
                          const double *watts);
void jm_mesh_charge_time(const struct jm_mesh *mesh, const struct jm_epoch_power *power);

#endif
