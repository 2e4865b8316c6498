/*
 * Generalised least squares, with the ledger as the prior:
 *     precision = past + X' C^-1 X + 1 / prior,     mean = precision^-1 (past score + X' C^-1 y).
 */
#include "estimate/solver.h"

#include "base/number.h"
#include "estimate/effects.h"

#include <string.h>

/* A pinned correction is taken as measured to this part of its prior. */
static const double PINNED = 1e-3;

static size_t margin_rows(const struct jm_design *design)
{
    return design->rows - (design->epoch->end_new - design->epoch->first_new);
}

int jm_solver_init(struct jm_solver *solver, const struct jm_mesh *mesh)
{
    *solver = (struct jm_solver){0};
    if (jm_design_init(&solver->design, mesh) != 0)
        return -ENOMEM;
    struct jm_design *design = &solver->design;
    JM_TAKE(&design->arena, solver->score, design->columns);
    JM_TAKE(&design->arena, solver->margins, margin_rows(design) * (design->columns + 1));
    JM_TAKE(&design->arena, solver->weights, design->rows);
    JM_TAKE(&design->arena, solver->row_panel, design->rows);
    JM_TAKE(&design->arena, solver->column_panel, design->columns);
    JM_TAKE(&design->arena, solver->column_variances, design->columns);
    JM_TAKE(&design->arena, solver->probe_error, design->rows);
    JM_TAKE(&design->arena, solver->of_groups, design->groups);
    JM_TAKE(&design->arena, solver->projections, design->updates);
    JM_TAKE(&design->arena, solver->loaded, design->rows);
    JM_TAKE(&design->arena, solver->places, design->columns);
    for (uint32_t i = 0; i < mesh->used_columns.count && !design->arena.failed; i++)
        solver->places[mesh->used_columns.at[i]] = i;
    return design->arena.failed ? -ENOMEM : 0;
}

void jm_solver_free(struct jm_solver *solver)
{
    jm_design_free(&solver->design);
    jm_matrix_free(&solver->information);
    jm_matrix_free(&solver->posterior);
    jm_matrix_free(&solver->residual);
}

JM_WIDE_LOOPS void jm_solver_predict(const struct jm_solver *solver, const struct jm_panel *columns,
                                     struct jm_panel *rows)
{
    const struct jm_design *design = &solver->design;
    for (size_t k = 0; k < design->rows; k++) {
        struct jm_panel sum = {{0}};
        for (size_t i = design->row[k].first_entry; i < design->row[k + 1].first_entry; i++)
            jm_panel_add(&sum, &columns[design->entries.at[i].column], design->entries.at[i].value);
        rows[k] = sum;
    }
}

/* `ends` has the end of the entries that are wanted of each row, or is NULL for all of them. */
JM_WIDE_LOOPS static void project(const struct jm_design *design, const size_t *ends,
                                  const struct jm_panel *rows, struct jm_panel *columns)
{
    const struct jm_entry *entries = design->entries.at;
    memset(columns, 0, design->columns * sizeof *columns);
    for (size_t k = 0; k < design->rows; k++) {
        struct jm_panel row = rows[k];
        size_t end = ends ? ends[k] : design->row[k + 1].first_entry;
        for (size_t i = design->row[k].first_entry; i < end; i++)
            jm_panel_add(&columns[entries[i].column], &row, entries[i].value);
    }
}

void jm_solver_project(const struct jm_solver *solver, const struct jm_panel *rows,
                       struct jm_panel *columns)
{
    project(&solver->design, NULL, rows, columns);
}

/*
 * Puts the next panel's worth of the used columns, and after the last of them y, into the row
 * panel. Each row's `loaded` moves past those columns.
 */
static void load_columns(struct jm_solver *solver, size_t first)
{
    const struct jm_design *design = &solver->design;
    size_t last = design->mesh->used_columns.count - first;
    memset(solver->row_panel, 0, design->rows * sizeof *solver->row_panel);
    for (size_t k = 0; k < design->rows; k++) {
        size_t i = first == 0 ? design->row[k].first_entry : solver->loaded[k];
        for (; i < design->row[k + 1].first_entry; i++) {
            size_t vector = solver->places[design->entries.at[i].column] - first;
            if (vector >= JM_PANEL)
                break;
            solver->row_panel[k].of[vector] = design->entries.at[i].value;
        }
        solver->loaded[k] = i;
        if (last < JM_PANEL)
            solver->row_panel[k].of[last] = design->observed[k];
    }
}

static size_t margin_row(const struct jm_design *design, size_t i)
{
    return i < design->epoch->first_new ? i : i - design->epoch->first_new + design->epoch->end_new;
}

/* The place among the columns of the i-th that is used. After the last comes y. */
static size_t column_at(const struct jm_design *design, size_t i)
{
    return i < design->mesh->used_columns.count ? design->mesh->used_columns.at[i]
                                                : design->columns;
}

static double form_penalty(const struct jm_solver *solver, size_t rows)
{
    return solver->leaves_known_form ? 2 * jm_tuning.other_form_nats * (double)rows : 0;
}

static int reduce(struct jm_solver *solver)
{
    const struct jm_design *design = &solver->design;
    const uint32_t *used = design->mesh->used_columns.at;
    size_t count = design->mesh->used_columns.count;
    if (jm_matrix_lay_out(&solver->information, design->columns, NULL) != 0)
        return -ENOMEM;
    solver->misfit = design->log_determinant + form_penalty(solver, design->rows);
    for (size_t start = 0; start <= count; start += JM_PANEL) {
        size_t vectors = count + 1 - start < JM_PANEL ? count + 1 - start : JM_PANEL;
        load_columns(solver, start);
        jm_solve_lower_panel(&design->covariance, solver->row_panel);
        for (size_t i = 0; i < margin_rows(design) * vectors; i++)
            solver->margins[i / vectors * (design->columns + 1) +
                            column_at(design, start + i % vectors)] =
                solver->row_panel[margin_row(design, i / vectors)].of[i % vectors];
        for (size_t k = 0; k < design->rows && start + vectors > count; k++)
            solver->misfit += jm_square(solver->row_panel[k].of[vectors - 1]);
        jm_solve_upper_panel(&design->covariance, solver->row_panel);
        /* The matrix is symmetric, so the columns after these are not needed. */
        project(design, solver->loaded, solver->row_panel, solver->column_panel);
        for (size_t place = start; place < start + vectors; place++) {
            double *row =
                place < count ? jm_matrix_row(&solver->information, used[place]) : solver->score;
            for (size_t i = 0; i <= place && i < count; i++)
                row[used[i]] = solver->column_panel[used[i]].of[place - start];
        }
    }
    solver->spent +=
        (double)count * (double)(design->entries.count + 2 * design->covariance.values.count);
    return 0;
}

/*
 * Row k of L^-1 (X, y) is the information that row k adds to the rows before it, so subtracting its
 * outer product takes that row out again.
 */
void jm_solver_drop_margins(struct jm_solver *solver)
{
    const struct jm_design *design = &solver->design;
    solver->misfit -= form_penalty(solver, margin_rows(design));
    for (size_t i = 0; i < margin_rows(design); i++) {
        const double *row = &solver->margins[i * (design->columns + 1)];
        size_t k = margin_row(design, i);
        jm_matrix_add_outer(&solver->information, row, 0, design->columns, -1);
        jm_add_scaled(solver->score, row, -row[design->columns], design->columns);
        solver->misfit -=
            jm_square(row[design->columns]) + 2 * log(jm_matrix_row(&design->covariance, k)[k]);
    }
}

static void pin_corrections(struct jm_solver *solver, const struct jm_parameters *parameters)
{
    for (size_t c = 0; c < JM_CORRECTIONS; c++) {
        double precision = 1 / jm_square(PINNED * parameters->sigmas[c]);
        jm_matrix_row(&solver->information, c)[c] += precision;
        solver->score[c] += precision * parameters->corrections[c];
        solver->misfit += precision * jm_square(parameters->corrections[c]);
    }
}

static void set_weights(struct jm_solver *solver, const double *mean)
{
    const struct jm_design *design = &solver->design;
    for (size_t k = 0; k < design->rows; k++) {
        solver->weights[k] = design->observed[k];
        for (size_t i = design->row[k].first_entry; i < design->row[k + 1].first_entry; i++)
            solver->weights[k] -= design->entries.at[i].value * mean[design->entries.at[i].column];
    }
    solver->unexplained = jm_dot(solver->weights, solver->weights, design->rows);
    jm_solve_lower(&design->covariance, solver->weights);
    jm_solve_upper(&design->covariance, solver->weights);
}

struct jm_squares jm_prior_squares(const struct jm_candidate *candidate, size_t term)
{
    const struct jm_prior *prior = &jm_priors[term];
    struct jm_squares squares = candidate->past->squares[term];
    squares.sum += prior->weight * jm_square(prior->usual);
    squares.freedom += prior->weight;
    return squares;
}

double jm_variances_penalty(const struct jm_candidate *candidate)
{
    double penalty = 0;
    for (size_t term = 0; term < JM_TERMS; term++) {
        struct jm_squares prior = jm_prior_squares(candidate, term);
        if (jm_priors[term].weight == 0)
            continue;
        double ratio = prior.sum / prior.freedom / candidate->parameters.variances[term];
        penalty += prior.freedom * (ratio - 1 - log(ratio));
    }
    return penalty;
}

/* -2 log evidence = misfits - score' precision^-1 score + log |precision x prior| + penalties. */
int jm_solver_solve(struct jm_solver *solver, struct jm_candidate *candidate, bool pinned)
{
    struct jm_design *design = &solver->design;
    const struct jm_hypothesis *past = candidate->past;
    size_t columns = design->columns;
    solver->leaves_known_form =
        candidate->parameters.variant > JM_OTHER_DELAY && !design->epoch->filters[0].guessed;
    if (jm_design_set_responses(design, candidate, !pinned) != 0 ||
        (!pinned && jm_design_set_covariance(design, candidate) != 0) || reduce(solver) != 0 ||
        jm_matrix_lay_out(&solver->posterior, columns, NULL) != 0)
        return -ENOMEM;
    if (pinned)
        pin_corrections(solver, &candidate->parameters);
    double misfit =
        past->misfit + solver->misfit + candidate->penalty + jm_variances_penalty(candidate);
    for (size_t c = 0; c < columns; c++) {
        double *row = jm_matrix_row(&solver->posterior, c);
        double prior =
            jm_column_variance(design->ledger, &candidate->parameters, candidate->excess, c);
        memcpy(row, &past->information[c * design->ledger->capacity], (c + 1) * sizeof *row);
        jm_add_scaled(row, jm_matrix_row(&solver->information, c), 1, c + 1);
        row[c] += 1 / prior;
        double centre = jm_column_centre(&candidate->parameters, c);
        misfit += log(prior) + centre * centre / prior;
        candidate->mean[c] = past->score[c] + solver->score[c] + centre / prior;
    }
    misfit += jm_matrix_factor(&solver->posterior, solver->column_panel);
    jm_solve_lower(&solver->posterior, candidate->mean);
    candidate->evidence = (jm_dot(candidate->mean, candidate->mean, columns) - misfit) / 2;
    jm_solve_upper(&solver->posterior, candidate->mean);
    set_weights(solver, candidate->mean);
    solver->spent +=
        (double)(columns * columns * columns) / 6 +
        (pinned ? 20.0 : 100.0) * (double)(design->values.count + design->mesh->slices.count);
    return 0;
}
