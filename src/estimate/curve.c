#include "estimate/curve.h"

#include "base/error.h"
#include "base/number.h"
#include "estimate/effects.h"

#include <stdlib.h>

/* Student's t for a panel's degrees of freedom, over the normal distribution's 1.96. */
static const double FEW_DRAWS = 1.08;

/* A piece ends at a change of level only if it, or the next slice, is this part of an update. */
static const double LEAST_PIECE = 1.0 / 16;

int jm_solver_reconstruct(struct jm_solver *solver, const struct jm_candidate *candidate,
                          double *watts)
{
    const struct jm_design *design = &solver->design;
    double *sizes = calloc(design->effect_count + design->mesh->levels.count, sizeof *sizes);
    if (!sizes)
        return jm_out_of_memory();
    double *levels = sizes + design->effect_count;
    for (size_t j = 0; j < design->first_error; j++) {
        const struct jm_effect *effect = &design->effects[j];
        sizes[j] = effect->variance * jm_dot(jm_effect_values(design, j),
                                             &solver->weights[effect->first], effect->count);
    }
    jm_design_levels(design, candidate->mean, levels);
    for (size_t e = 0; e < design->mesh->elements.count; e++) {
        struct jm_use uses[JM_MOST_USES];
        watts[e] = design->ledger->offset + jm_design_element(design, e, candidate->mean, levels);
        for (size_t i = jm_design_uses(design, e, uses); i-- > 0;)
            watts[e] += uses[i].watts * sizes[uses[i].effect];
    }
    free(sizes);
    return 0;
}

/*
 * Draws the effects' posterior errors by conditioning a draw from their prior (Matheron's rule).
 * With b from the columns' posterior and z from the effects' prior: z - D Z' C^-1 (Z z + X b).
 */
static void draw_effects(struct jm_solver *solver, struct jm_panel *effects)
{
    const struct jm_design *design = &solver->design;
    struct jm_panel *rows = solver->row_panel;
    uint64_t random = design->ledger->epochs;
    for (size_t c = 0; c < design->columns; c++)
        solver->column_panel[c] = jm_panel_random_signs(&random, 1);
    jm_solve_upper_panel(&solver->posterior, solver->column_panel);
    jm_solver_predict(solver, solver->column_panel, rows);
    for (size_t j = 0; j < design->effect_count; j++) {
        effects[j] = jm_panel_random_signs(&random, sqrt(design->effects[j].variance));
        for (size_t i = 0; i < design->effects[j].count; i++)
            jm_panel_add(&rows[design->effects[j].first + i], &effects[j],
                         jm_effect_values(design, j)[i]);
    }
    jm_solve_lower_panel(&design->covariance, rows);
    jm_solve_upper_panel(&design->covariance, rows);
    for (size_t j = 0; j < design->first_error; j++) {
        for (size_t i = 0; i < design->effects[j].count; i++)
            jm_panel_add(&effects[j], &rows[design->effects[j].first + i],
                         -design->effects[j].variance * jm_effect_values(design, j)[i]);
    }
}

/*
 * The errors are stored in place: element e's own effect is effect e, and is overwritten with the
 * sum.
 */
const struct jm_panel *jm_solver_draw_errors(struct jm_solver *solver)
{
    struct jm_design *design = &solver->design;
    const struct jm_mesh *mesh = design->mesh;
    struct jm_panel *errors, *levels;
    JM_TAKE(&design->arena, errors, design->effect_count);
    JM_TAKE(&design->arena, levels, mesh->levels.count);
    if (design->arena.failed)
        return NULL;
    draw_effects(solver, errors);
    for (size_t i = 0; i < mesh->levels.count; i++) {
        levels[i] = solver->column_panel[mesh->levels.at[i].column];
        if (i > 0)
            jm_panel_add(&levels[i], &levels[mesh->levels.at[i].parent], 1);
    }
    for (size_t e = 0; e < mesh->elements.count; e++) {
        const struct jm_member *members = jm_element_members(mesh, e);
        struct jm_use uses[JM_MOST_USES];
        struct jm_entry drifts[JM_MOST_DRIFTS];
        struct jm_panel sum = {{0}};
        for (size_t i = jm_design_uses(design, e, uses); i-- > 0;)
            jm_panel_add(&sum, &errors[uses[i].effect], uses[i].watts);
        for (size_t i = jm_design_drifts(design, e, drifts); i-- > 0;)
            jm_panel_add(&sum, &solver->column_panel[drifts[i].column], drifts[i].value);
        for (size_t m = 0; m < mesh->elements.at[e].members; m++) {
            jm_panel_add(&sum, &levels[members[m].level], members[m].weight);
            jm_panel_add(&sum, &solver->column_panel[jm_size_column(mesh, &members[m])],
                         members[m].weight * members[m].size);
        }
        errors[e] = sum;
    }
    return errors;
}

double jm_panel_variance(const struct jm_panel *draws)
{
    return jm_square(FEW_DRAWS) * jm_panel_dot(draws, draws) / JM_PANEL;
}

static uint32_t activity_of_part(const struct jm_mesh *mesh, size_t part)
{
    return jm_element_activity(mesh, mesh->parts.at[part].element);
}

static int send_piece(struct jm_solver *solver, const struct jm_slice *first,
                      const struct jm_slice *end, const double *watts,
                      const struct jm_panel **errors)
{
    const struct jm_mesh *mesh = solver->design.mesh;
    const struct jm_fit_sink *sink = mesh->epoch->sink;
    struct jm_piece piece = {first->begin, end->begin, .uncertainty = NAN};
    bool wanted = sink->wants_uncertainty && sink->wants_uncertainty(sink->arg, &piece);
    if (wanted && !*errors && !(*errors = jm_solver_draw_errors(solver)))
        return -ENOMEM;
    struct jm_panel error = {{0}};
    double in_regions = 0;
    for (const struct jm_slice *slice = first; slice < end; slice++) {
        for (size_t p = slice->first_part; p < slice[1].first_part; p++) {
            struct jm_part part = mesh->parts.at[p];
            double weight =
                part.fraction * (slice[1].begin - slice->begin) / (piece.end - piece.begin);
            bool in_region = activity_of_part(mesh, p) >= JM_SPECIAL_ACTIVITIES;
            piece.watts += weight * watts[part.element];
            piece.region_watts += in_region ? weight * watts[part.element] : 0;
            in_regions += in_region ? weight : 0;
            if (wanted)
                jm_panel_add(&error, &(*errors)[part.element], weight);
        }
    }
    piece.watts = jm_max(0, piece.watts);
    piece.region_watts = in_regions > 0 ? jm_max(0, piece.region_watts / in_regions) : piece.watts;
    if (wanted)
        piece.uncertainty = JM_95_PERCENT * sqrt(jm_panel_variance(&error));
    sink->piece(sink->arg, &piece);
    return 0;
}

static bool starts_a_piece(const struct jm_mesh *mesh, const struct jm_slice *first,
                           const struct jm_slice *slice)
{
    double least = LEAST_PIECE * mesh->epoch->spacing;
    return (slice->begin - first->begin >= least || slice[1].begin - slice->begin >= least) &&
           activity_of_part(mesh, slice->first_part) !=
               activity_of_part(mesh, slice->first_part - 1);
}

/* A piece also ends with each update, and where the measured span begins or ends. */
int jm_solver_send_pieces(struct jm_solver *solver, const double *watts,
                          const struct jm_panel **errors)
{
    const struct jm_mesh *mesh = solver->design.mesh;
    const struct jm_slice *first = NULL;
    int status = 0;
    for (const struct jm_cell *cell = mesh->cells.at;
         cell < mesh->cells.at + jm_mesh_cells(mesh) && mesh->epoch->sink->piece; cell++) {
        const struct jm_slice *slice = &mesh->slices.at[cell->first_slice];
        for (; slice < &mesh->slices.at[cell[1].first_slice] && cell->charged && status == 0;
             slice++) {
            if (first && !starts_a_piece(mesh, first, slice))
                continue;
            status = first ? send_piece(solver, first, slice, watts, errors) : 0;
            first = slice;
        }
        if (first && status == 0 &&
            (!cell[1].charged || jm_cell_update(cell + 1) != jm_cell_update(cell))) {
            status = send_piece(solver, first, slice, watts, errors);
            first = NULL;
        }
    }
    return status;
}
