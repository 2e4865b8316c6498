/* Solves one epoch's design for the columns, under one candidate. Names are those of design.h. */
#ifndef JM_ESTIMATE_SOLVER_H
#define JM_ESTIMATE_SOLVER_H

#include "estimate/design.h"

struct jm_solver {
    struct jm_design design;
    /* The epoch's normal equations: X' C^-1 X, X' C^-1 y and y' C^-1 y + log |C|. */
    struct jm_matrix information;
    double *score, misfit;
    double *margins;            /* the margins' rows of L^-1 (X, y), where C = L L' */
    struct jm_matrix posterior; /* the factor of the columns' precision, with the past and priors */
    double *weights;            /* C^-1 (y - X mean). Each effect's mean is D Z' times these */
    double unexplained;         /* |y - X mean|^2 */
    struct jm_matrix residual;  /* the band of the weights' covariance */
    struct jm_panel *row_panel, *column_panel;
    double *column_variances; /* posterior */
    double *probe_error; /* for each row: the sampling error of `residual`, from random probes */
    struct jm_squares *of_groups;
    double *projections; /* for each update: z' weights, summed over its elements */
    uint32_t *places;    /* of each column among those that are used */
    size_t *loaded;      /* for each row: the end of its entries that are in the equations so far */
    bool leaves_known_form; /* the candidate gives a known sensor another kind of filter */
    double spent;           /* operations so far */
};

/* Free the solver also when this fails. */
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

/* A term's prior, with what earlier epochs showed, as observations of its variance. */
struct jm_squares jm_prior_squares(const struct jm_candidate *candidate, size_t term);

/* -2 log prior of the terms' variances, less its least value. */
double jm_variances_penalty(const struct jm_candidate *candidate);

#endif
