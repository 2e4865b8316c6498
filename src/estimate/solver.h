/* Fits one epoch: solves its design, learns its parameters, and charges its accounts. */
#ifndef JM_ESTIMATE_SOLVER_H
#define JM_ESTIMATE_SOLVER_H

#include "estimate/design.h"

struct jm_solver {
    struct jm_design design;
    /* The epoch's normal equations: X' C^-1 X, X' C^-1 y and y' C^-1 y + log |C|. */
    struct jm_matrix information;
    double *score, misfit;
    double *margins;            /* their rows of L^-1 (X, y) */
    struct jm_matrix posterior; /* the factor of the columns' precision, with the past and priors */
    double *weights;            /* C^-1 (y - X mean). Each effect's mean is D Z' times these */
    double unexplained;         /* |y - X mean|^2 */
    struct jm_matrix residual;  /* the band of the weights' covariance */
    struct jm_panel *row_panel, *column_panel;
    double *column_variances, *blur;
    struct jm_squares *of_groups;
    double *pulls;
    uint32_t *places; /* of each column among those that are used */
    bool leaves_known_form;
    double spent; /* operations so far */
};

/* solve.c. Free the solver also when this fails. */
int jm_solver_init(struct jm_solver *solver, const struct jm_mesh *mesh);
void jm_solver_free(struct jm_solver *solver);

/* Takes the margins out of the normal equations, since other epochs count those rows. */
void jm_solver_drop_margins(struct jm_solver *solver);

/*
 * Sets the candidate's mean and evidence, and the weights. With `pinned` the corrections stay as
 * they are and the covariance is that of the last call without it, which is far cheaper.
 */
int jm_solver_solve(struct jm_solver *solver, struct jm_candidate *candidate, bool pinned);

/* rows = X columns, and columns = X' rows. */
void jm_solver_predict(const struct jm_solver *solver, const struct jm_panel *columns,
                       struct jm_panel *rows);
void jm_solver_project(const struct jm_solver *solver, const struct jm_panel *rows,
                       struct jm_panel *columns);

/* learn.c: revises the variances after a solve, and says what that should add to the evidence. */
int jm_solver_learn(struct jm_solver *solver, struct jm_candidate *candidate, double *gain);

/* The same for the corrections, which go `stride` of the way to their means. */
double jm_candidate_move(struct jm_candidate *candidate, double stride);

/* -2 log prior of the variances. */
double jm_variances_penalty(const struct jm_candidate *candidate);

/* curve.c: each element's watts, levels and effects together. */
int jm_solver_reconstruct(struct jm_solver *solver, const struct jm_candidate *candidate,
                          double *watts);

/* Draws of each element's error, or NULL without memory. They last as long as the solver. */
const struct jm_panel *jm_solver_draw_errors(struct jm_solver *solver);

/* The variance that such draws show. */
double jm_panel_variance(const struct jm_panel *draws);

/* `errors` may point to NULL, and is then drawn if it is needed. */
int jm_solver_send_pieces(struct jm_solver *solver, const double *watts,
                          const struct jm_panel **errors);

/* charge.c: adds the epoch to the accounts and equations of the candidate's new hypothesis. */
int jm_solver_charge(struct jm_solver *solver, const struct jm_candidate *candidate,
                     struct jm_hypothesis *hypothesis, bool is_best);

/* Tracks the accounts that are worth it. Call it before the hypotheses are copied. */
int jm_mesh_track_accounts(const struct jm_mesh *mesh);

/* The accounts that a list of claims is for. Returns how many: the inclusive one, or both. */
size_t jm_mesh_accounts(const struct jm_mesh *mesh, size_t list, size_t accounts[2]);

/* The power in one update's time that the marks do not account for. */
struct jm_unmarked {
    double seconds;
    double joules, absolute_joules;
    double unusual_joules; /* of the latter, beyond what most updates have */
    double unseen_variance;
};

/* What a fit has found. A quiet epoch has only the watts. */
struct jm_findings {
    const double *watts; /* of each element */
    double *overseen;    /* of each element, for each of its seconds; NULL unless there are only
                            glimpses */
    struct jm_unmarked *updates;
};

/* exposure.c: these add to the accounts what is the same under every hypothesis. */
int jm_solver_charge_time(struct jm_solver *solver, const struct jm_candidate *candidate,
                          const double *watts);
void jm_mesh_charge_time(const struct jm_mesh *mesh, const struct jm_findings *findings);

/* search.c and quiet.c: settle an epoch. The first returns JM_REFINED if it needs a new mesh first.
 */
enum { JM_REFINED = 1 };
int jm_settle_fitted(const struct jm_mesh *mesh);
int jm_settle_quiet(const struct jm_mesh *mesh);

#endif
