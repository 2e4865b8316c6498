#include "estimate/candidates.h"

#include "base/number.h"
#include "estimate/charge.h"
#include "estimate/learn.h"

#include <string.h>

/*
 * A step is taken back if it loses more evidence than this many tolerances. A smaller loss may come
 * from the variances, which move at the same time.
 */
static const double SETBACK = 5;

/* A second readout keeps its form, but it comes through the same driver as the first. */
static void set_priors(const struct jm_epoch *epoch, struct jm_parameters *parameters)
{
    for (size_t readout = 0; readout < 2; readout++) {
        bool as_first =
            readout == 0 || (epoch->has_second && parameters->variant <= JM_OTHER_DELAY);
        struct jm_variant variant = jm_variant_of(&epoch->filters[readout],
                                                  as_first ? parameters->variant : JM_AS_MODELLED);
        parameters->centres[JM_DELAY + 2 * readout] = variant.delay_centre;
        parameters->sigmas[JM_DELAY + 2 * readout] = variant.delay_sigma;
        parameters->sigmas[JM_SCALE + 2 * readout] = variant.scale_sigma;
    }
    parameters->sigmas[JM_BOARD_LAG] = jm_tuning.board_lag_sigma;
    parameters->sigmas[JM_SECOND_GAIN] = jm_tuning.second_gain_sigma;
    for (size_t c = 0; c < JM_CORRECTIONS; c++)
        parameters->corrections[c] =
            isinf(parameters->spreads[c]) ? parameters->centres[c] : parameters->corrections[c];
}

void jm_search_start(struct jm_search *search, struct jm_candidate *candidate,
                     const struct jm_hypothesis *past)
{
    const struct jm_design *design = &search->solver.design;
    candidate->past = past;
    candidate->parameters = past->parameters;
    candidate->penalty = 0;
    set_priors(design->epoch, &candidate->parameters);
    memcpy(candidate->mean, past->mean, design->columns * sizeof *candidate->mean);
    for (size_t group = 0; group <= design->groups; group++)
        candidate->excess[group] = group < JM_EXCESSES * design->columns ? past->excess[group] : 1;
}

void jm_candidate_copy(const struct jm_design *design, struct jm_candidate *copy,
                       const struct jm_candidate *from)
{
    struct jm_candidate own = *copy;
    *copy = *from;
    copy->mean = memcpy(own.mean, from->mean, design->columns * sizeof *from->mean);
    copy->excess = memcpy(own.excess, from->excess, (design->groups + 1) * sizeof *from->excess);
    copy->rising = memcpy(own.rising, from->rising, design->updates * sizeof *from->rising);
}

static double log_weight(const struct jm_search *search, const struct jm_candidate *candidate)
{
    return candidate->evidence + search->log_odds[candidate->parameters.variant];
}

/*
 * Solves and learns in turn until the evidence settles, or shows that it will not reach `rival`. A
 * Gauss-Newton step improves the fit but ignores the determinant in the evidence, so it can lower
 * the evidence. Such a step is taken back, and the next ones are shorter.
 */
int jm_search_converge(struct jm_search *search, struct jm_candidate *candidate, double rival)
{
    struct jm_solver *solver = &search->solver;
    bool is_new = search->ledger->updates < (double)solver->design.updates / 4;
    double *corrections = candidate->parameters.corrections, accepted[JM_CORRECTIONS];
    double tolerance = jm_tuning.settled_nats * jm_max(1, (double)solver->design.rows / 100);
    double before = -INFINITY, allowed = solver->spent + jm_tuning.pass_budget / (is_new ? 1 : 8),
           expected = INFINITY, stride = 1;
    search->solved = candidate->mean;
    for (int pass = 0; pass < JM_MOST_PASSES && expected > tolerance &&
                       (pass < (is_new ? 3 : 1) || solver->spent < allowed);
         pass++) {
        if (jm_solver_solve(solver, candidate, false) != 0)
            return -ENOMEM;
        if (candidate->evidence < before - SETBACK * tolerance) {
            memcpy(corrections, accepted, sizeof accepted);
            stride /= 3;
            if (jm_solver_solve(solver, candidate, false) != 0)
                return -ENOMEM;
        }
        memcpy(accepted, corrections, sizeof accepted);
        if (jm_solver_learn(solver, candidate, &expected) != 0)
            return -ENOMEM;
        expected += jm_candidate_move(candidate, stride);
        double gain = candidate->evidence - before;
        before = candidate->evidence;
        if ((pass > 3 && fabs(gain) < tolerance / 2) ||
            (pass > 1 && before + 5 * (fabs(gain) + expected) + jm_tuning.hopeless_nats < rival))
            break;
    }
    /* The last move is undone, because the design that gets charged was made before it. */
    memcpy(corrections, accepted, sizeof accepted);
    return 0;
}

static bool have_one_form(enum jm_variant_kind a, enum jm_variant_kind b)
{
    return a == b || (a <= JM_OTHER_DELAY && b <= JM_OTHER_DELAY);
}

/* Whether two candidates have found the same filter, and know it equally well. */
bool jm_filters_are_alike(const struct jm_parameters *a, const struct jm_parameters *b)
{
    bool alike = have_one_form(a->variant, b->variant);
    for (size_t c = 0; c < JM_BOARD_LAG; c++) {
        bool is_unused =
            a->spreads[c] > 0.999 * a->sigmas[c] && b->spreads[c] > 0.999 * b->sigmas[c];
        alike &= (is_unused && c != JM_DELAY) ||
                 (fabs(a->corrections[c] - b->corrections[c]) <= a->spreads[c] + b->spreads[c] &&
                  (a->variant == b->variant || fabs(log(a->spreads[c] / b->spreads[c])) < 0.4));
    }
    return alike;
}

void jm_search_admit(struct jm_search *search)
{
    struct jm_candidate *list = search->candidates;
    size_t kept = 1, count = search->count + 1;
    for (size_t i = count - 1;
         i > 0 && log_weight(search, &list[i]) > log_weight(search, &list[i - 1]); i--) {
        struct jm_candidate better = list[i];
        list[i] = list[i - 1];
        list[i - 1] = better;
    }
    for (size_t i = 1; i < count && kept < JM_MOST_HYPOTHESES; i++) {
        bool adds =
            log_weight(search, &list[i]) - log_weight(search, list) > jm_tuning.least_log_weight;
        for (size_t j = 0; j < kept; j++)
            adds &= !jm_filters_are_alike(&list[i].parameters, &list[j].parameters);
        struct jm_candidate candidate = list[i];
        list[i] = adds ? list[kept] : candidate;
        if (adds)
            list[kept++] = candidate;
    }
    search->count = kept;
}

/* A filter that only has other priors starts where the best one is, and any other afresh. */
void jm_parameters_set_variant(const struct jm_epoch *epoch, struct jm_parameters *parameters,
                               enum jm_variant_kind variant)
{
    if (!have_one_form(parameters->variant, variant))
        parameters->spreads[JM_DELAY] = parameters->spreads[JM_SCALE] = INFINITY;
    parameters->variant = variant;
    set_priors(epoch, parameters);
}

/*
 * The prior takes a key's drift at each knot as independent, but a phase of a program spans
 * several. Their errors then do not average out. So what the readings show beyond the usual drift
 * is widened before the energies are charged. Returns whether there was any.
 */
static bool widen_key_drifts(const struct jm_mesh *mesh, struct jm_candidate *candidate)
{
    double shown = 1 - jm_square(jm_priors[JM_DRIFT_KEY].usual) /
                           candidate->parameters.variances[JM_DRIFT_KEY];
    if (mesh->drifting_keys == 0 || shown <= 0)
        return false;
    for (size_t knot = 0; knot < mesh->knots; knot++) {
        for (size_t key = 0; key < mesh->drifting_keys; key++) {
            size_t column = mesh->drift_columns[knot][JM_FIRST_KEY_DRIFT + key];
            candidate->excess[JM_EXCESSES * column + JM_OWN_EXCESS] =
                1 + (jm_tuning.knots_per_phase - 1) * shown;
        }
    }
    return true;
}

/* A hypothesis that goes on as one candidate alone is revised in place, which saves a copy. */
int jm_search_commit(struct jm_search *search)
{
    struct jm_ledger *ledger = search->ledger;
    struct jm_hypothesis renewed[JM_MOST_HYPOTHESES] = {0};
    /* Solving again moves a candidate's evidence, so the weights are taken from before that. */
    double best_weight = log_weight(search, search->candidates);
    int status = 0;
    for (size_t i = search->count; i-- > 0 && status == 0;) {
        struct jm_candidate *candidate = &search->candidates[i];
        struct jm_hypothesis *past = &ledger->hypotheses[candidate->past - ledger->hypotheses];
        bool is_needed = false;
        for (size_t j = 0; j < i; j++)
            is_needed |= search->candidates[j].past == past;
        double weight = log_weight(search, candidate);
        if (widen_key_drifts(search->solver.design.mesh, candidate) ||
            search->solved != candidate->mean)
            status = jm_solver_solve(&search->solver, candidate, false);
        search->solved = NULL;
        if (is_needed) {
            status |= jm_hypothesis_copy(&renewed[i], past, ledger);
        } else {
            renewed[i] = *past;
            *past = (struct jm_hypothesis){0};
        }
        renewed[i].log_weight = weight - best_weight;
        if (status == 0)
            status = jm_solver_charge(&search->solver, candidate, &renewed[i], i == 0);
    }
    for (size_t h = 0; h < JM_MOST_HYPOTHESES; h++) {
        jm_hypothesis_free(&ledger->hypotheses[h]);
        ledger->hypotheses[h] = renewed[h];
    }
    ledger->hypothesis_count = search->count;
    return status != 0 ? -ENOMEM : 0;
}
