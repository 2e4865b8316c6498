#include "estimate/charge.h"

#include "base/number.h"
#include "estimate/curve.h"
#include "estimate/effects.h"
#include "estimate/exposure.h"
#include "estimate/portions.h"

#include <string.h>

/* Tracked accounts whose c is in the solver's row panel, to be solved for together. */
struct batch {
    struct jm_solver *solver;
    struct jm_hypothesis *hypothesis;
    const struct jm_parameters *parameters;
    double (*effects_slopes)[JM_SECOND_GAIN]; /* of each row; NULL where no account needs them */
    double *of_effect;                        /* v */
    uint32_t *touched;
    size_t accounts[JM_PANEL], vectors;
};

/* Where a key has no column, the columns say little about it that later readings could correct. */
int jm_mesh_track_accounts(const struct jm_mesh *mesh)
{
    struct jm_arena arena = {0};
    size_t *wanted, count = 0, lists = mesh->activities.count + JM_FOLLOWED_CALLS;
    JM_TAKE(&arena, wanted, 2 * lists);
    for (size_t i = 0; i < lists && wanted; i++) {
        size_t list = (i + mesh->activities.count) % lists;
        if (list >= mesh->activities.count || mesh->activities.at[list].column >= 0 ||
            mesh->activities.at[list].children > 0 || mesh->activities.at[list].waits)
            count += jm_mesh_accounts(mesh, list, &wanted[count]);
    }
    int status = arena.failed ? -ENOMEM : jm_ledger_track(mesh->epoch->ledger, wanted, count);
    jm_arena_free(&arena);
    return status;
}

/*
 * Followed calls share one level, so a jump in power from one to the next is all in their effects.
 * An error in the sensor's delay or the board's lag moves energy across such a jump, and the
 * columns do not show that. In a sum over many calls those errors cancel, but not in one call. This
 * is their variance, from C^-1 c in the row panel.
 */
static double variance_of_jumps(const struct batch *batch, size_t vector)
{
    const struct jm_solver *solver = batch->solver;
    double joules[JM_SECOND_GAIN] = {0}, variance = 0;
    for (size_t k = 0; k < solver->design.rows; k++)
        jm_add_scaled(joules, batch->effects_slopes[k], solver->row_panel[k].of[vector],
                      JM_SECOND_GAIN);
    for (size_t c = 0; c < JM_SECOND_GAIN; c++)
        variance += jm_square(joules[c] *
                              jm_min(batch->parameters->spreads[c], batch->parameters->sigmas[c]));
    return variance;
}

/* Its delay may be so far off that the same matters for any change that no region explains. */
static bool is_guessed_power(const struct jm_design *design)
{
    return design->epoch->filters[0].guessed && !design->epoch->filters[0].counter;
}

static void solve_panel(struct batch *batch)
{
    struct jm_solver *solver = batch->solver;
    const struct jm_design *design = &solver->design;
    struct jm_panel explained = {{0}}, joules = {{0}};
    jm_solve_lower_panel(&design->covariance, solver->row_panel);
    for (size_t k = 0; k < design->rows; k++) {
        for (size_t vector = 0; vector < JM_PANEL; vector++)
            explained.of[vector] += jm_square(solver->row_panel[k].of[vector]);
    }
    jm_solve_upper_panel(&design->covariance, solver->row_panel);
    for (size_t k = 0; k < design->rows; k++)
        jm_panel_add(&joules, &solver->row_panel[k], design->observed[k]);
    jm_solver_project(solver, solver->row_panel, solver->column_panel);
    for (size_t vector = 0; vector < batch->vectors; vector++) {
        struct jm_balance *balance = &batch->hypothesis->balances.at[batch->accounts[vector]];
        double *slopes = jm_slopes_of(design->ledger, batch->hypothesis, batch->accounts[vector]);
        balance->joules += joules.of[vector];
        balance->variance = jm_max(0, balance->variance - explained.of[vector]);
        if (batch->accounts[vector] < JM_FOLLOWED_CALLS || is_guessed_power(design))
            balance->variance += variance_of_jumps(batch, vector);
        for (size_t c = 0; c < design->columns; c++)
            slopes[c] -= solver->column_panel[c].of[vector];
    }
    batch->vectors = 0;
    memset(solver->row_panel, 0, design->rows * sizeof *solver->row_panel);
}

/*
 * One key's elements lie far apart in memory, and cache misses would cost more than the arithmetic.
 */
enum { AHEAD = 6 };

static void prefetch(const struct jm_design *design, size_t soon, size_t later)
{
    __builtin_prefetch(&design->mesh->elements.at[later]);
    __builtin_prefetch(&design->element_watts[later]);
    __builtin_prefetch(&design->effects[later]);
    __builtin_prefetch(jm_element_members(design->mesh, soon));
    __builtin_prefetch(&design->mesh->cells.at[design->mesh->elements.at[soon].cell]);
    __builtin_prefetch(jm_effect_values(design, soon));
}

static void add_effect(struct batch *batch, size_t j, double joules, struct jm_balance *balance)
{
    const struct jm_design *design = &batch->solver->design;
    const struct jm_effect *effect = &design->effects[j];
    balance->variance += effect->variance * joules * joules;
    for (size_t i = 0; i < effect->count; i++)
        batch->solver->row_panel[effect->first + i].of[batch->vectors] +=
            effect->variance * joules * jm_effect_values(design, j)[i];
}

static void charge_tracked(struct batch *batch, size_t list, size_t kind, size_t account)
{
    struct jm_design *design = &batch->solver->design;
    const struct jm_mesh *mesh = design->mesh;
    struct jm_balance *balance = &batch->hypothesis->balances.at[account];
    double *slopes = jm_slopes_of(design->ledger, batch->hypothesis, account);
    size_t touched = 0;
    for (size_t i = mesh->first_portion[list]; i < mesh->first_portion[list + 1]; i++) {
        struct jm_use uses[JM_MOST_USES];
        size_t e = mesh->portions[i].element;
        if (i + 2 * (size_t)AHEAD < mesh->first_portion[list + 1])
            prefetch(design, mesh->portions[i + AHEAD].element,
                     mesh->portions[i + 2 * (size_t)AHEAD].element);
        double seconds = mesh->portions[i].parts[kind] * mesh->elements.at[e].seconds;
        if (seconds <= 0)
            continue;
        balance->joules += seconds * design->ledger->offset;
        jm_column_sum_add(design, e, seconds);
        if (mesh->epoch->options->divides_power && list >= JM_SPECIAL_ACTIVITIES)
            jm_column_sum_add_contrast(design, e, (uint32_t)list);
        for (size_t u = jm_design_uses(design, e, uses); u-- > 0;) {
            double *sum = &batch->of_effect[uses[u].effect], added = seconds * uses[u].watts;
            if (uses[u].effect == e) {
                add_effect(batch, e, added, balance);
            } else if (added > 0) {
                batch->touched[touched] = uses[u].effect;
                touched += *sum == 0;
                *sum += added;
            }
        }
    }
    jm_column_sum_finish(design);
    for (; design->sum.column_count > 0; design->sum.column_count--) {
        size_t c = design->sum.columns[design->sum.column_count - 1];
        slopes[c] += design->sum.of_column[c];
        design->sum.of_column[c] = 0;
    }
    while (touched-- > 0) {
        size_t j = batch->touched[touched];
        add_effect(batch, j, batch->of_effect[j], balance);
        batch->of_effect[j] = 0;
    }
    batch->accounts[batch->vectors++] = account;
    if (batch->vectors == JM_PANEL)
        solve_panel(batch);
}

/*
 * An account without slopes takes this epoch's answer for good. The columns' errors recur in every
 * epoch, so its standard deviations add, and not its variances.
 */
static void charge_untracked(const struct jm_mesh *mesh, size_t list, size_t kind,
                             const double *watts, const struct jm_panel *errors,
                             struct jm_balance *balance)
{
    struct jm_panel error = {{0}};
    for (size_t i = mesh->first_portion[list]; i < mesh->first_portion[list + 1]; i++) {
        size_t e = mesh->portions[i].element;
        double seconds = mesh->portions[i].parts[kind] * mesh->elements.at[e].seconds;
        balance->joules += seconds * watts[e];
        jm_panel_add(&error, &errors[e], seconds);
    }
    balance->deviation += sqrt(jm_panel_variance(&error));
}

/*
 * The fit takes the calls of a key without a column as independent, but they err together. This is
 * the variance that it leaves out, summed up the tree.
 */
static void charge_columnless(const struct jm_design *design, const struct jm_candidate *candidate,
                              struct jm_hypothesis *hypothesis, double *variances)
{
    const struct jm_mesh *mesh = design->mesh;
    for (size_t n = mesh->activities.count; n-- > JM_SPECIAL_ACTIVITIES;) {
        const struct jm_mesh_activity *activity = &mesh->activities.at[n];
        size_t accounts[2], kinds = jm_mesh_accounts(mesh, n, accounts);
        double own = 0;
        if (activity->column < 0 && activity->calls > 1)
            own = candidate->parameters.variances[JM_KEY] * (1 - 1.0 / activity->calls) *
                  jm_square(design->ledger->scale *
                            jm_min(activity->seconds, activity->calls * mesh->epoch->spacing));
        variances[n] += own;
        variances[activity->parent] += variances[n];
        for (size_t kind = 0; kind < kinds; kind++)
            hypothesis->balances.at[accounts[kind]].deviation += sqrt(kind ? own : variances[n]);
    }
}

static int charge_accounts(struct jm_solver *solver, const struct jm_candidate *candidate,
                           struct jm_hypothesis *hypothesis, bool is_best)
{
    struct jm_design *design = &solver->design;
    const struct jm_mesh *mesh = design->mesh;
    struct batch batch = {
        .solver = solver, .hypothesis = hypothesis, .parameters = &candidate->parameters};
    const struct jm_panel *errors = NULL;
    double *watts, *variances;
    size_t accounts[2], lists = mesh->activities.count + JM_FOLLOWED_CALLS;
    JM_TAKE(&design->arena, batch.of_effect, design->effect_count);
    JM_TAKE(&design->arena, batch.touched, design->effect_count);
    JM_TAKE(&design->arena, watts, mesh->elements.count);
    JM_TAKE(&design->arena, variances, mesh->activities.count);
    if (mesh->first_portion[lists] > mesh->first_portion[mesh->activities.count] ||
        is_guessed_power(design))
        JM_TAKE(&design->arena, batch.effects_slopes, design->rows);
    if (design->arena.failed || jm_solver_reconstruct(solver, candidate, watts) != 0)
        return -ENOMEM;
    if (batch.effects_slopes)
        jm_design_find_effects_slopes(design, candidate, watts, batch.effects_slopes);
    for (size_t list = 0; list < lists; list++) {
        for (size_t kind = jm_mesh_accounts(mesh, list, accounts); kind-- > 0;) {
            if (design->ledger->accounts.at[accounts[kind]].row > 0)
                continue;
            if (!errors && !(errors = jm_solver_draw_errors(solver)))
                return -ENOMEM;
            charge_untracked(mesh, list, kind, watts, errors,
                             &hypothesis->balances.at[accounts[kind]]);
        }
    }
    memset(solver->row_panel, 0, design->rows * sizeof *solver->row_panel);
    for (size_t list = 0; list < lists; list++) {
        for (size_t kind = jm_mesh_accounts(mesh, list, accounts); kind-- > 0;) {
            if (design->ledger->accounts.at[accounts[kind]].row > 0)
                charge_tracked(&batch, list, kind, accounts[kind]);
        }
    }
    solve_panel(&batch);
    charge_columnless(design, candidate, hypothesis, variances);
    if (!is_best)
        return 0;
    if (jm_solver_charge_time(solver, candidate, watts) != 0)
        return -ENOMEM;
    return jm_solver_send_pieces(solver, watts, &errors);
}

/*
 * Keeps this epoch's evidence on the variances. The terms from JM_COMMON on are left out: their
 * columns stay in the ledger, and would be counted again in the next epoch.
 */
static void keep_parameters(const struct jm_design *design, const struct jm_candidate *candidate,
                            struct jm_hypothesis *hypothesis)
{
    hypothesis->parameters = candidate->parameters;
    memcpy(hypothesis->mean, candidate->mean, design->columns * sizeof *candidate->mean);
    memcpy(hypothesis->excess, candidate->excess,
           JM_EXCESSES * design->columns * sizeof *candidate->excess);
    for (size_t term = 0; term < JM_COMMON; term++) {
        struct jm_squares *squares = &hypothesis->squares[term];
        double freedom = squares->freedom + candidate->squares[term].freedom;
        double kept = jm_tuning.past_freedom / jm_max(freedom, jm_tuning.past_freedom);
        *squares = (struct jm_squares){kept * (squares->sum + candidate->squares[term].sum),
                                       kept * freedom};
    }
}

int jm_solver_charge(struct jm_solver *solver, const struct jm_candidate *candidate,
                     struct jm_hypothesis *hypothesis, bool is_best)
{
    const struct jm_design *design = &solver->design;
    size_t capacity = design->ledger->capacity;
    if (charge_accounts(solver, candidate, hypothesis, is_best) != 0)
        return -ENOMEM;
    jm_solver_drop_margins(solver);
    for (size_t c = 0; c < design->columns; c++) {
        const double *row = jm_matrix_row(&solver->information, c);
        for (size_t other = 0; other <= c; other++)
            hypothesis->information[other * capacity + c] =
                hypothesis->information[c * capacity + other] += row[other];
        hypothesis->score[c] += solver->score[c];
    }
    hypothesis->misfit += solver->misfit + candidate->penalty;
    keep_parameters(design, candidate, hypothesis);
    return 0;
}
