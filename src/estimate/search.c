#include "estimate/search.h"

#include "base/number.h"
#include "estimate/candidates.h"
#include "estimate/charge.h"
#include "estimate/learn.h"
#include "estimate/levels.h"
#include "stats/moments.h"

#include <stdlib.h>

/* A line through the corrections is tried at this many points on each side, out to two sigmas. */
enum { LINE_POINTS = 10, TRIED_OPTIMA = 3 };

/* Enough for a filter to move by five times its prior's width. */
enum { SCREENING_STEPS = 5 };

/* Fewer calls than this cannot be periodic enough to give a second optimum. */
enum { RHYTHMIC_CALLS = 20 };

/* Less of an update than this moves a reading by less than its noise. */
static const double VISIBLE_PART = 0.003;

static bool may_spend(const struct jm_search *search)
{
    return search->solver.spent < jm_tuning.pass_budget;
}

/* Line 0 moves every delay. The others move the start of one readout's window, or its end. */
static bool move_along(const struct jm_design *design, int line, double sigmas,
                       struct jm_parameters *parameters)
{
    double *corrections = parameters->corrections;
    struct jm_variant first = jm_variant_of(design->epoch->filters, parameters->variant);
    if (line == 0) {
        double shift = first.delay_centre + sigmas * first.delay_sigma - corrections[JM_DELAY];
        corrections[JM_DELAY] += shift;
        corrections[JM_SECOND_DELAY] += design->epoch->has_second ? shift : 0;
        return true;
    }
    int readout = design->epoch->has_second, delay = JM_DELAY + 2 * readout, scale = delay + 1;
    struct jm_filter filter =
        jm_corrected_filter(&design->epoch->filters[readout], readout, parameters);
    double wanted = 0.7 * sigmas * parameters->sigmas[scale];
    double shift = first.delay_centre + sigmas * first.delay_sigma - corrections[delay];
    if (filter.window == 0 || (line == 2 && shift > 0.8 * filter.window))
        return false;
    corrections[scale] = line == 1 ? wanted : corrections[scale] + log(1 - shift / filter.window);
    corrections[delay] += line == 2 ? shift : 0;
    return true;
}

/* Tries the best local optima of the evidence along one line through the best candidate. */
static int scan(struct jm_search *search, int line)
{
    const struct jm_design *design = &search->solver.design;
    struct jm_candidate *centre = &search->candidates[JM_MOST_HYPOTHESES + 1];
    struct jm_candidate *trial = &search->candidates[search->count];
    double evidence[2 * LINE_POINTS + 3], most = -INFINITY;
    jm_candidate_copy(design, centre, search->candidates);
    int status = jm_solver_solve(&search->solver, centre, false);
    search->solved = NULL;
    for (int i = 0; i < (int)JM_COUNT_OF(evidence); i++) {
        int point = i - LINE_POINTS - 1;
        jm_candidate_copy(design, trial, centre);
        evidence[i] = -INFINITY;
        if (abs(point) <= LINE_POINTS && status == 0 &&
            move_along(design, line, 2.0 * point / LINE_POINTS, &trial->parameters) &&
            (status = jm_solver_solve(&search->solver, trial, true)) == 0)
            most = jm_max(most, evidence[i] = trial->evidence);
    }
    for (int tried = 0, above = 0; tried < TRIED_OPTIMA && status == 0; tried++) {
        int best = 0;
        for (int i = 1; i <= 2 * LINE_POINTS + 1; i++) {
            if (evidence[i] > evidence[i - 1] && evidence[i] >= evidence[i + 1] &&
                evidence[i] > evidence[best] && (tried == 0 || evidence[i] < evidence[above]))
                best = i;
        }
        if (evidence[above = best] < most - jm_tuning.hopeless_nats || best == 0)
            break;
        trial = &search->candidates[search->count];
        jm_candidate_copy(design, trial, centre);
        move_along(design, line, 2.0 * (best - LINE_POINTS - 1) / LINE_POINTS, &trial->parameters);
        struct jm_parameters nearby = centre->parameters;
        for (size_t c = 0; c < JM_BOARD_LAG; c++)
            nearby.spreads[c] += nearby.sigmas[c] / LINE_POINTS;
        if (jm_filters_are_alike(&trial->parameters, &nearby))
            continue;
        if ((status = jm_solver_solve(&search->solver, trial, true)) == 0 &&
            (status = jm_search_converge(search, trial, search->candidates[0].evidence)) == 0)
            jm_search_admit(search);
    }
    return status;
}

/* Whether the keys' levels make most of the readings' variation, with no help from call shapes. */
static bool is_explained(const struct jm_solver *solver, const struct jm_candidate *candidate)
{
    const struct jm_design *design = &solver->design;
    struct jm_moments observed = {0};
    for (size_t k = 0; k < design->rows; k++)
        jm_moments_add(&observed, design->observed[k]);
    double most = jm_tuning.most_unmarked * (design->most_watts - design->least_watts) / 2;
    for (size_t c = 0; c < design->columns; c++) {
        if (design->ledger->columns.at[c].term == JM_EDGE && fabs(candidate->mean[c]) > most)
            return false;
    }
    return solver->unexplained < jm_square(jm_tuning.most_unmarked) * observed.sum_square_deviation;
}

/*
 * Whether the readings rule out averaging: a mean of n updates cannot jump, and stay there, by more
 * than 1/n of what the device can draw.
 */
static bool jumps_too_far(const struct jm_epoch *epoch, const struct jm_filter *filter)
{
    const struct jm_observation *row = epoch->rows.at;
    /* Where nothing is known of the device, short bursts may lie far above the highest mean. */
    double usual = epoch->options->model.max_watts;
    double most = usual > 0 ? 1.5 * jm_max(epoch->ledger->peak, usual) : 4 * epoch->ledger->peak;
    for (size_t k = 2; k + 1 < epoch->rows.count && filter->average > 1; k++) {
        double updates = ceil((row[k].end - row[k].begin) / filter->period - 0.3);
        for (size_t back = k - 1; back > 0 && back + 4 > k && row[back].repeated; back--)
            updates++;
        double jump = jm_min(fabs(row[k].watts - row[k - 1].watts),
                             fabs(row[k + 1].watts - row[k - 2].watts));
        if (jump * filter->average > most * updates)
            return true;
    }
    return false;
}

/*
 * A variant is first tried under the best candidate's variances. Those are wide enough for what the
 * best leaves unexplained, so a better variant loses nothing by them. But where nothing is known of
 * the sensor or its times, a wrong filter has learned so much jitter that zones can move the edges
 * freely. The right one would stay in that optimum, so there each starts afresh. A filter with a
 * long memory does not, because it would then win on any power that changes smoothly.
 */
static int try_variant(struct jm_search *search, enum jm_variant_kind variant, bool is_forced)
{
    const struct jm_epoch *epoch = search->solver.design.epoch;
    struct jm_candidate *best = search->candidates, *trial = &search->candidates[search->count];
    double hopeless = is_forced ? -INFINITY : best->evidence - jm_tuning.hopeless_nats;
    for (size_t i = 0; i < search->count; i++) {
        if (search->candidates[i].parameters.variant == variant)
            return 0;
    }
    struct jm_filter filter = jm_variant_of(epoch->filters, variant).filter;
    bool starts_afresh =
        epoch->filters[0].is_on_demand && filter.lag < filter.period && filter.average <= 1;
    if (starts_afresh)
        jm_search_start(search, trial, best->past);
    else
        jm_candidate_copy(&search->solver.design, trial, best);
    jm_parameters_set_variant(epoch, &trial->parameters, variant);
    search->solved = NULL;
    trial->evidence = -INFINITY;
    for (int step = 0; step < SCREENING_STEPS && !starts_afresh; step++) {
        double before = trial->evidence;
        if (jm_solver_solve(&search->solver, trial, false) != 0)
            return -ENOMEM;
        jm_candidate_move(trial, 1);
        if (trial->evidence > hopeless || 4 * trial->evidence - 3 * before < hopeless)
            break;
    }
    if ((starts_afresh || trial->evidence > hopeless) &&
        jm_search_converge(search, trial, hopeless + jm_tuning.hopeless_nats) != 0)
        return -ENOMEM;
    /* The evidence that it lost by lowers its odds the next time that it is tried. */
    search->ledger->variant_odds[variant] -=
        jm_clamp(best->evidence - trial->evidence, 0, jm_tuning.hopeless_nats);
    /* A long lag is often not as in the table, and shows in any decay, whatever its cause. */
    bool is_likely =
        variant == JM_AS_MODELLED || (variant == JM_OTHER_LENGTH && epoch->filters[0].lag > 0);
    if (trial->evidence > hopeless && (is_forced || is_likely || epoch->filters[0].guessed ||
                                       is_explained(&search->solver, trial)))
        jm_search_admit(search);
    return 0;
}

/* Calls of one path that follow each other with hardly a pause, as a meter's do, have no rhythm. */
static bool is_rhythmic(const struct jm_search *search)
{
    const struct jm_mesh *mesh = search->solver.design.mesh;
    size_t changes = 0;
    uint32_t last = JM_BEFORE;
    for (size_t e = 0; e < mesh->elements.count && changes < RHYTHMIC_CALLS; e++) {
        if (mesh->elements.at[e].seconds < VISIBLE_PART * mesh->epoch->spacing)
            continue;
        changes += mesh->elements.at[e].members > 1 || jm_element_activity(mesh, e) != last;
        last = jm_element_activity(mesh, e);
    }
    return changes >= RHYTHMIC_CALLS && mesh->end_interval - mesh->first_interval >= RHYTHMIC_CALLS;
}

/*
 * Scans line after line, until none leads anywhere better. The first is scanned whatever that
 * costs, because a delay in the wrong optimum gives every short call its neighbour's power.
 */
static int find_optima(struct jm_search *search)
{
    const struct jm_epoch *epoch = search->solver.design.epoch;
    const struct jm_parameters *best = &search->candidates[0].parameters;
    if (!is_rhythmic(search) || best->sigmas[JM_DELAY] < jm_tuning.finest_slice ||
        jm_corrected_filter(epoch->filters, 0, best).lag > epoch->filters[0].period / 4)
        return 0;
    int lines = epoch->filters[0].counter && !epoch->has_second ? 1 : 3, status = 0;
    for (int turn = 0, idle = 0;
         idle < lines && turn < 3 * lines && (turn == 0 || may_spend(search)) && status == 0;
         turn++) {
        double before = search->candidates[0].evidence;
        status = scan(search, turn % lines);
        idle = search->candidates[0].evidence > before + 2 ? 1 : idle + 1;
    }
    return status;
}

/* The variants come in order of their odds, so each must beat the best that likelier ones can do.
 */
static int search_filters(struct jm_search *search, bool is_forced)
{
    int status = is_forced ? 0 : find_optima(search);
    for (enum jm_variant_kind variant = 0; variant < JM_VARIANTS && status == 0; variant++) {
        double before = search->candidates[0].evidence;
        if (isfinite(search->log_odds[variant]) && (may_spend(search) || is_forced))
            status = try_variant(search, variant, is_forced);
        if (status == 0 && search->candidates[0].evidence > before + jm_tuning.hopeless_nats / 4)
            status = find_optima(search);
    }
    return status;
}

/* The sum of the readings' squared changes. Flat readings say nothing of the filter. */
static double variation_of(const struct jm_epoch *epoch)
{
    double variation = 0, last = NAN;
    for (const struct jm_observation *row = epoch->rows.at; row < JM_END(epoch->rows); row++) {
        variation += row->readout == 0 && !isnan(last) ? jm_square(row->watts - last) : 0;
        last = row->readout == 0 ? row->watts : last;
    }
    return variation;
}

static int choose(struct jm_search *search)
{
    struct jm_ledger *ledger = search->ledger;
    const struct jm_epoch *epoch = search->solver.design.epoch;
    bool is_forced = false;
    for (enum jm_variant_kind kind = 0; kind < JM_VARIANTS; kind++) {
        struct jm_variant variant = jm_variant_of(&epoch->filters[0], kind);
        const struct jm_filter *averaged =
            epoch->filters[0].average > 1 ? &epoch->filters[0] : &variant.filter;
        if (variant.filter.average > 1 && jumps_too_far(epoch, averaged))
            ledger->variant_odds[kind] = -INFINITY;
        search->log_odds[kind] = variant.log_odds + ledger->variant_odds[kind];
    }
    for (size_t h = 0; h < ledger->hypothesis_count; h++) {
        struct jm_candidate *candidate = &search->candidates[search->count];
        enum jm_variant_kind variant = ledger->hypotheses[h].parameters.variant;
        is_forced |= h == 0 && isinf(search->log_odds[variant]);
        /*
         * A kept hypothesis has its past losses in its own evidence, so `variant_odds` must not
         * count them again.
         */
        search->log_odds[variant] = isinf(search->log_odds[variant])
                                        ? -1e12
                                        : jm_variant_of(&epoch->filters[0], variant).log_odds;
        jm_search_start(search, candidate, &ledger->hypotheses[h]);
        if (jm_search_converge(search, candidate,
                               h > 0 ? search->candidates[0].evidence : -INFINITY) != 0)
            return -ENOMEM;
        jm_search_admit(search);
    }
    if (jm_mesh_refine_zones(search->solver.design.mesh, search->candidates[0].mean))
        return JM_REFINED;
    double variation = variation_of(epoch);
    if (variation <= JM_VARIATION_WORTH_A_SEARCH * ledger->searched_variation && !is_forced)
        return 0;
    int status = search_filters(search, is_forced);
    ledger->searched_variation = variation;
    return status;
}

int jm_settle_fitted(const struct jm_mesh *mesh)
{
    /* Too large for a host's stack. */
    struct jm_search *search = calloc(1, sizeof *search);
    if (!search)
        return -ENOMEM;
    search->ledger = mesh->epoch->ledger;
    struct jm_design *design = &search->solver.design;
    int status = jm_solver_init(&search->solver, mesh);
    for (size_t i = 0; i < JM_COUNT_OF(search->candidates) && status == 0; i++) {
        JM_TAKE(&design->arena, search->candidates[i].mean, design->columns);
        JM_TAKE(&design->arena, search->candidates[i].excess, design->groups + 1);
        JM_TAKE(&design->arena, search->candidates[i].rising, design->updates);
    }
    if (status != 0 || design->arena.failed || jm_mesh_track_accounts(mesh) != 0)
        status = -ENOMEM;
    else if ((status = choose(search)) == 0)
        status = jm_search_commit(search);
    for (size_t knot = 0; knot < mesh->knots && status == 0; knot++) {
        for (size_t kind = 0; kind < JM_FIRST_KEY_DRIFT + mesh->drifting_keys; kind++)
            jm_ledger_eliminate(search->ledger, mesh->drift_columns[knot][kind]);
    }
    jm_solver_free(&search->solver);
    free(search);
    return status;
}
