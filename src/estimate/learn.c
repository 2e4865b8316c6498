#include "estimate/learn.h"

#include "base/number.h"

#include <string.h>

/* Up to this many columns, unit vectors cost little more than random ones, and are exact. */
enum { EXACT_PROBES = 2 * JM_PROBES };

/*
 * The fixed point grows a tiny variance only slowly. So a new excess starts at once from the size
 * at which its group explains this part of its rows' variance.
 */
static const double FIRST_SHARE = 0.3;

/* No excess makes a deviation more than twice its unit. */
static const double MOST_VARIANCE = 4;

static void fill_probes(struct jm_solver *solver, size_t first, bool exact, uint64_t *random)
{
    for (size_t c = 0; c < solver->design.columns; c++) {
        struct jm_panel *probes = &solver->column_panel[c];
        *probes =
            exact ? (struct jm_panel){{0}} : jm_panel_random_signs(random, 1 / sqrt(JM_PROBES));
        if (exact && c >= first && c < first + JM_PANEL)
            probes->of[c - first] = 1;
    }
}

/*
 * P = C^-1 - C^-1 X precision^-1 X' C^-1. With precision = L L', its inverse is the sum of the
 * outer products of L'^-1 p over probe vectors p: exactly for unit vectors, and on average for
 * random signs (Hutchinson's estimator).
 */
JM_WIDE_LOOPS static int find_residual_covariance(struct jm_solver *solver)
{
    const struct jm_design *design = &solver->design;
    bool exact = design->columns <= EXACT_PROBES;
    uint64_t random = 1;
    if (jm_matrix_invert_band(&design->covariance, &solver->residual) != 0)
        return -ENOMEM;
    memset(solver->column_variances, 0, design->columns * sizeof *solver->column_variances);
    memset(solver->probe_error, 0, design->rows * sizeof *solver->probe_error);
    for (size_t first = 0; first < (exact ? design->columns : JM_PROBES); first += JM_PANEL) {
        const struct jm_panel *rows = solver->row_panel;
        fill_probes(solver, first, exact, &random);
        jm_solve_upper_panel(&solver->posterior, solver->column_panel);
        for (size_t c = 0; c < design->columns; c++)
            solver->column_variances[c] +=
                jm_dot(solver->column_panel[c].of, solver->column_panel[c].of, JM_PANEL);
        jm_solver_predict(solver, solver->column_panel, solver->row_panel);
        jm_solve_lower_panel(&design->covariance, solver->row_panel);
        jm_solve_upper_panel(&design->covariance, solver->row_panel);
        for (size_t k = 0; k < design->rows; k++) {
            double *row = jm_matrix_row(&solver->residual, k);
            for (size_t j = solver->residual.first.at[k]; j <= k; j++)
                row[j] -= jm_panel_dot(&rows[k], &rows[j]);
            solver->probe_error[k] +=
                exact ? 0 : 2 / sqrt(JM_PROBES) * jm_panel_dot(&rows[k], &rows[k]);
        }
        solver->spent +=
            JM_PANEL * (double)(design->entries.count + 3 * design->covariance.values.count +
                                solver->posterior.values.count);
    }
    return 0;
}

static void add_squares(struct jm_squares *sum, double squares, double freedom)
{
    sum->sum += squares;
    sum->freedom += freedom;
}

/*
 * Random probes leave a sampling error in z' P z. A group's degrees of freedom are kept above that
 * error, or chance would make it look like an outlier.
 */
static void weigh_effects(struct jm_solver *solver, struct jm_squares *of_terms)
{
    const struct jm_design *design = &solver->design;
    size_t first_update = JM_EXCESSES * design->columns, last = SIZE_MAX;
    double projection = 0, seen = 0, probe_error = 0;
    for (const struct jm_component *component = design->components.at;
         component < JM_END(design->components); component++) {
        if (component->effect != last) {
            const struct jm_effect *effect = &design->effects[last = component->effect];
            const double *values = jm_effect_values(design, last);
            projection = probe_error = 0;
            for (size_t i = 0; i < effect->count; i++) {
                projection += values[i] * solver->weights[effect->first + i];
                probe_error += jm_square(values[i]) * solver->probe_error[effect->first + i];
            }
            seen = jm_matrix_quadratic(&solver->residual, values, effect->first, effect->count);
        }
        double squares = component->variance * projection * projection;
        add_squares(&of_terms[component->term], squares, component->variance * seen);
        add_squares(&solver->of_groups[component->group], squares,
                    component->variance * jm_max(seen, probe_error));
        if (component->term == JM_OUTLIER && component->effect < design->first_call)
            solver->projections[component->group - first_update] += projection;
    }
}

static void weigh_columns(struct jm_solver *solver, const struct jm_candidate *candidate,
                          struct jm_squares *of_terms)
{
    struct jm_design *design = &solver->design;
    for (size_t c = JM_CORRECTIONS; c < design->columns; c++) {
        enum jm_term term = design->ledger->columns.at[c].term;
        if (term == JM_TERMS)
            continue;
        double prior =
            jm_column_variance(design->ledger, &candidate->parameters, candidate->excess, c);
        double squares = jm_square(candidate->mean[c]) / prior;
        double freedom = 1 - solver->column_variances[c] / prior;
        add_squares(&of_terms[term], squares, freedom);
        if (term > JM_COMMON && jm_priors[term].weight > 0) {
            size_t group = JM_EXCESSES * c + JM_OWN_EXCESS;
            add_squares(&solver->of_groups[group], squares,
                        jm_max(freedom, design->columns > EXACT_PROBES ? 0.2 : 0));
            design->group_size[group]++;
        }
    }
}

/* About what the log evidence gains when a variance is put right by this factor. */
static double gain_of(double freedom, double factor)
{
    return freedom * (factor - 1 - log(factor)) / 2;
}

static enum jm_term term_of_group(const struct jm_design *design, size_t group)
{
    if (group >= JM_EXCESSES * design->columns)
        return JM_OUTLIER;
    return group % JM_EXCESSES == JM_CALL_EXCESS ? JM_CALL
           : group % JM_EXCESSES == JM_WANDER_EXCESS
               ? JM_WANDER
               : design->ledger->columns.at[group / JM_EXCESSES].term;
}

static double outlier_price(const struct jm_design *design, size_t group)
{
    return design->epoch->filters[0].is_on_demand &&
                   design->mesh->near_edge[group - JM_EXCESSES * design->columns]
               ? jm_tuning.untimed_outlier_price
               : 1;
}

/*
 * Heavy tails. A group's variance exceeds its term's only as far as its squares pass a threshold,
 * which falls to 1 as the group comes to explain its rows alone. Returns the expected gain.
 */
static double learn_excess(const struct jm_solver *solver, struct jm_candidate *candidate,
                           size_t group, const double *old_variances)
{
    struct jm_squares squares = solver->of_groups[group];
    double size =
        group < JM_EXCESSES * solver->design.columns ? solver->design.group_size[group] : 1;
    double *excess = &candidate->excess[group];
    if (size == 0 || squares.freedom < 1e-12)
        return 0;
    enum jm_term term = term_of_group(&solver->design, group);
    double share = jm_min(1, squares.freedom / size),
           price = (jm_tuning.outlier_threshold - 1) / sqrt(size);
    double growth = squares.sum / squares.freedom / (1 + price * (1 - share));
    bool is_new = growth > 1 && share * growth < FIRST_SHARE / 2;
    if (*excess == 1 && growth <= 1)
        return 0;
    double before = *excess * old_variances[term], usual = candidate->parameters.variances[term];
    double after = jm_clamp(before * (is_new ? FIRST_SHARE / share : growth), usual,
                            jm_max(usual, MOST_VARIANCE));
    *excess = after / usual;
    if (*excess > 1 && term == JM_OUTLIER)
        candidate->penalty += price * squares.freedom * outlier_price(&solver->design, group);
    return gain_of(is_new ? size * FIRST_SHARE * (1 + price) : squares.freedom,
                   is_new ? growth : after / before) *
           (after < MOST_VARIANCE);
}

/* A Gauss-Newton step, of no more than the prior's sigma. */
double jm_candidate_move(struct jm_candidate *candidate, double stride)
{
    struct jm_parameters *parameters = &candidate->parameters;
    double gain = 0;
    for (size_t c = 0; c < JM_CORRECTIONS; c++) {
        double sigma = parameters->sigmas[c], before = parameters->corrections[c];
        double reach = c == JM_SCALE || c == JM_SECOND_SCALE ? 2
                       : c == JM_BOARD_LAG                   ? 4 * sigma
                                                             : 20 * sigma;
        parameters->corrections[c] =
            jm_clamp(before + stride * jm_clamp(candidate->mean[c] - before, -sigma, sigma),
                     c == JM_BOARD_LAG ? -jm_tuning.board_lag : -reach, reach);
        gain += jm_square((parameters->corrections[c] - before) / parameters->spreads[c]) / 2;
    }
    return gain;
}

int jm_solver_learn(struct jm_solver *solver, struct jm_candidate *candidate, double *gain)
{
    const struct jm_design *design = &solver->design;
    struct jm_squares of_terms[JM_TERMS] = {{0}};
    const struct jm_fit_options *options = design->epoch->options;
    struct jm_parameters old = candidate->parameters;
    if (find_residual_covariance(solver) != 0)
        return -ENOMEM;
    memset(solver->of_groups, 0, (design->groups + 1) * sizeof *solver->of_groups);
    memset(solver->projections, 0, design->updates * sizeof *solver->projections);
    weigh_effects(solver, of_terms);
    weigh_columns(solver, candidate, of_terms);
    *gain = 0;
    for (size_t term = 0; term < JM_TERMS; term++) {
        const struct jm_prior *prior = &jm_priors[term];
        struct jm_squares all = jm_prior_squares(candidate, term);
        candidate->squares[term] = (struct jm_squares){of_terms[term].sum * old.variances[term],
                                                       jm_max(0, of_terms[term].freedom)};
        add_squares(&all, candidate->squares[term].sum, candidate->squares[term].freedom);
        double least = jm_max(prior->least, term == JM_KEY    ? options->least_key_spread
                                            : term == JM_PATH ? options->least_path_spread
                                                              : 0);
        if (prior->weight > 0)
            candidate->parameters.variances[term] =
                jm_clamp(all.sum / all.freedom, jm_square(least), jm_square(prior->most));
        *gain += gain_of(all.freedom, candidate->parameters.variances[term] / old.variances[term]);
    }
    candidate->penalty = 0;
    for (size_t group = 0; group < design->groups; group++)
        *gain += learn_excess(solver, candidate, group, old.variances);
    for (size_t update = 0; update < design->updates; update++)
        candidate->rising[update] = solver->projections[update] > 0;
    for (size_t c = 0; c < JM_CORRECTIONS; c++)
        candidate->parameters.spreads[c] = sqrt(solver->column_variances[c]);
    return 0;
}
