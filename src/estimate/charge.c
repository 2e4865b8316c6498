/*
 * Adds an epoch to the accounts. An energy is u' columns + v' effects. Given the columns, and with
 * c = Z D v the covariance of its effects with the rows, it has
 *     joules = c' C^-1 y,     slopes = u - X' C^-1 c,     variance = v' D v - c' C^-1 c.
 */
#include "estimate/solver.h"

#include "base/number.h"

#include <string.h>

struct charger {
    struct jm_solver *solver;
    struct jm_hypothesis *hypothesis;
    double *of_effect; /* v */
    uint32_t *touched;
    size_t accounts[JM_PANEL], lanes;
};

size_t jm_mesh_accounts(const struct jm_mesh *mesh, size_t list, size_t accounts[2])
{
    if (mesh->first_claim[list] == mesh->first_claim[list + 1])
        return 0;
    if (list >= mesh->activities.count) {
        accounts[0] = list - mesh->activities.count;
        return 1;
    }
    uint32_t path = mesh->activities.at[list].path;
    accounts[0] = jm_account_of(path, JM_INCLUSIVE_ACCOUNT);
    accounts[1] = jm_account_of(path, JM_EXCLUSIVE_ACCOUNT);
    return mesh->epoch->ledger->paths.at[path].has_children ? 2 : 1;
}

/* Where a key has no column, the columns say little about it that later readings could correct. */
int jm_mesh_track_accounts(const struct jm_mesh *mesh)
{
    struct jm_arena arena = {0};
    size_t *wanted, count = 0, lists = mesh->activities.count + JM_FOLLOWED_CALLS;
    JM_TAKE(&arena, wanted, 2 * lists);
    for (size_t i = 0; i < lists && wanted; i++) {
        size_t list = (i + mesh->activities.count) % lists;
        if (list >= mesh->activities.count || mesh->activities.at[list].column >= 0 ||
            mesh->activities.at[list].children > 0)
            count += jm_mesh_accounts(mesh, list, &wanted[count]);
    }
    int status = arena.failed ? -ENOMEM : jm_ledger_track(mesh->epoch->ledger, wanted, count);
    jm_arena_free(&arena);
    return status;
}

static void solve_panel(struct charger *charger)
{
    struct jm_solver *solver = charger->solver;
    const struct jm_design *design = &solver->design;
    struct jm_panel explained = {{0}}, joules = {{0}};
    jm_solve_lower_panel(&design->covariance, solver->row_panel);
    for (size_t k = 0; k < design->rows; k++) {
        for (size_t lane = 0; lane < JM_PANEL; lane++)
            explained.of[lane] += jm_square(solver->row_panel[k].of[lane]);
    }
    jm_solve_upper_panel(&design->covariance, solver->row_panel);
    for (size_t k = 0; k < design->rows; k++)
        jm_panel_add(&joules, &solver->row_panel[k], design->observed[k]);
    jm_solver_project(solver, solver->row_panel, solver->column_panel);
    for (size_t lane = 0; lane < charger->lanes; lane++) {
        struct jm_balance *balance = &charger->hypothesis->balances.at[charger->accounts[lane]];
        double *slopes = jm_slopes_of(design->ledger, charger->hypothesis, charger->accounts[lane]);
        balance->joules += joules.of[lane];
        balance->variance = jm_max(0, balance->variance - explained.of[lane]);
        for (size_t c = 0; c < design->columns; c++)
            slopes[c] -= solver->column_panel[c].of[lane];
    }
    charger->lanes = 0;
    memset(solver->row_panel, 0, design->rows * sizeof *solver->row_panel);
}

/* One key's elements lie far apart, and waiting for them would take longer than the arithmetic. */
enum { AHEAD = 6 };

static void prefetch(const struct jm_design *design, size_t soon, size_t later)
{
    __builtin_prefetch(&design->mesh->elements.at[later]);
    __builtin_prefetch(&design->element_watts[later]);
    __builtin_prefetch(&design->effects[later]);
    __builtin_prefetch(&design->mesh->members.at[design->mesh->elements.at[soon].first_member]);
    __builtin_prefetch(&design->mesh->cells.at[design->mesh->elements.at[soon].cell]);
    __builtin_prefetch(jm_effect_values(design, soon));
}

static void add_effect(struct charger *charger, size_t j, double joules, struct jm_balance *balance)
{
    const struct jm_design *design = &charger->solver->design;
    const struct jm_effect *effect = &design->effects[j];
    balance->variance += effect->variance * joules * joules;
    for (size_t i = 0; i < effect->count; i++)
        charger->solver->row_panel[effect->first + i].of[charger->lanes] +=
            effect->variance * joules * jm_effect_values(design, j)[i];
}

static void charge_tracked(struct charger *charger, size_t list, size_t kind, size_t account)
{
    struct jm_design *design = &charger->solver->design;
    const struct jm_mesh *mesh = design->mesh;
    struct jm_balance *balance = &charger->hypothesis->balances.at[account];
    double *slopes = jm_slopes_of(design->ledger, charger->hypothesis, account);
    size_t touched = 0;
    for (size_t i = mesh->first_claim[list]; i < mesh->first_claim[list + 1]; i++) {
        struct jm_use uses[JM_MOST_USES];
        size_t e = mesh->claims[i].element;
        if (i + 2 * (size_t)AHEAD < mesh->first_claim[list + 1])
            prefetch(design, mesh->claims[i + AHEAD].element,
                     mesh->claims[i + 2 * (size_t)AHEAD].element);
        double seconds = mesh->claims[i].parts[kind] * mesh->elements.at[e].seconds;
        if (seconds <= 0)
            continue;
        balance->joules += seconds * design->ledger->offset;
        jm_column_sum_add(design, e, seconds);
        for (size_t u = jm_design_uses(design, e, uses); u-- > 0;) {
            double *sum = &charger->of_effect[uses[u].effect], added = seconds * uses[u].watts;
            if (uses[u].effect == e) {
                add_effect(charger, e, added, balance);
            } else if (added > 0) {
                charger->touched[touched] = uses[u].effect;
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
        size_t j = charger->touched[touched];
        add_effect(charger, j, charger->of_effect[j], balance);
        charger->of_effect[j] = 0;
    }
    charger->accounts[charger->lanes++] = account;
    if (charger->lanes == JM_PANEL)
        solve_panel(charger);
}

/* The columns' errors recur in every epoch, so these add as deviations. */
static void charge_untracked(const struct jm_mesh *mesh, size_t list, size_t kind,
                             const double *watts, const struct jm_panel *errors,
                             struct jm_balance *balance)
{
    struct jm_panel error = {{0}};
    for (size_t i = mesh->first_claim[list]; i < mesh->first_claim[list + 1]; i++) {
        size_t e = mesh->claims[i].element;
        double seconds = mesh->claims[i].parts[kind] * mesh->elements.at[e].seconds;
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
    struct charger charger = {.solver = solver, .hypothesis = hypothesis};
    const struct jm_panel *errors = NULL;
    double *watts, *variances;
    size_t accounts[2], lists = mesh->activities.count + JM_FOLLOWED_CALLS;
    JM_TAKE(&design->arena, charger.of_effect, design->effect_count);
    JM_TAKE(&design->arena, charger.touched, design->effect_count);
    JM_TAKE(&design->arena, watts, mesh->elements.count);
    JM_TAKE(&design->arena, variances, mesh->activities.count);
    if (design->arena.failed || jm_solver_reconstruct(solver, candidate, watts) != 0)
        return -ENOMEM;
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
                charge_tracked(&charger, list, kind, accounts[kind]);
        }
    }
    solve_panel(&charger);
    charge_columnless(design, candidate, hypothesis, variances);
    if (!is_best)
        return 0;
    if (jm_solver_charge_time(solver, candidate, watts) != 0)
        return -ENOMEM;
    return jm_solver_send_pieces(solver, watts, &errors);
}

/* The columns that last are weighed anew in every epoch, so only the others leave evidence. */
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
    size_t room = design->ledger->room;
    if (charge_accounts(solver, candidate, hypothesis, is_best) != 0)
        return -ENOMEM;
    jm_solver_drop_margins(solver);
    for (size_t c = 0; c < design->columns; c++) {
        const double *row = jm_matrix_row(&solver->information, c);
        for (size_t other = 0; other <= c; other++)
            hypothesis->information[other * room + c] = hypothesis->information[c * room + other] +=
                row[other];
        hypothesis->score[c] += solver->score[c];
    }
    hypothesis->misfit += solver->misfit + candidate->penalty;
    keep_parameters(design, candidate, hypothesis);
    return 0;
}
