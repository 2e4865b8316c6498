/* Finds the levels, the sensor's corrections and the variances that best explain one block. */
#include "estimate/solver.h"

#include "base/number.h"
#include "estimate/matrix.h"
#include "stats/moments.h"

#include <string.h>

double jm_block_level_sigma(const struct jm_block *block)
{
    return jm_max(0.5 * block->max_watts, (block->max_watts > 0 ? 0.7 : 1.5) * block->ledger->peak);
}

static void set_priors(struct jm_block *block)
{
    struct jm_ledger *ledger = block->ledger;
    if (isnan(ledger->offset)) {
        ledger->offset = 0;
        for (size_t k = 0; k < block->rows; k++)
            ledger->offset += block->observations[k].watts / (double)block->rows;
    }
    ledger->peak = jm_max(ledger->peak, block->scale);
    for (size_t slot = 0; slot < JM_SLOTS; slot++) {
        /*
         * Idle levels are left freer, so that a region that cannot be resolved tends to the mean of
         * the work around it, not to the idle power.
         */
        bool idle = slot == JM_SLOT_BASE || slot == JM_SLOT_IDLE || slot == JM_SLOT_BEYOND;
        if (block->uses_slot[slot])
            ledger->prior_sigma[slot] = jm_block_level_sigma(block) * (idle ? 3 : 1);
    }
    for (int stream = 0; stream < JM_MAX_STREAMS; stream++) {
        const struct jm_filter *filter = &block->filters[stream];
        if (!block->has_stream[stream])
            continue;
        block->uses_slot[JM_SLOT_DELAY + stream] = true;
        ledger->prior_sigma[JM_SLOT_DELAY + stream] = jm_filter_delay_sigma(filter);
        if (!filter->counter) {
            block->uses_slot[JM_SLOT_STRETCH + stream] = true;
            ledger->prior_sigma[JM_SLOT_STRETCH + stream] = jm_filter_stretch_sigma(filter);
        }
        if (stream != ledger->primary) {
            block->uses_slot[JM_SLOT_GAIN] = true;
            ledger->prior_sigma[JM_SLOT_GAIN] = 0.03;
        }
    }
}

static struct jm_filter filter_at(const struct jm_block *block, int stream, const double *point)
{
    struct jm_filter filter =
        jm_filter_shaped(&block->filters[stream], block->ledger->streams[stream].shape);
    return jm_filter_corrected(filter, point[JM_SLOT_DELAY + stream],
                               point[JM_SLOT_STRETCH + stream]);
}

static void respond(const struct jm_block *block, int stream, const double *point, double *design)
{
    struct jm_filter filter = filter_at(block, stream, point);
    jm_respond(&filter, stream, block->observations, block->rows, block->pulses.at,
               block->pulses.count, design, JM_COLUMNS);
}

static void fill_design(const struct jm_block *block, const double *point, double *design)
{
    size_t n = block->rows;
    memset(design, 0, JM_COLUMNS * n * sizeof *design);
    for (int stream = 0; stream < JM_MAX_STREAMS; stream++)
        respond(block, stream, point, design);
    for (size_t k = 0; k < n; k++) {
        design[JM_SLOT_BASE * n + k] = 1;
        if (block->observations[k].stream != block->ledger->primary)
            design[JM_SLOT_GAIN * n + k] = block->observations[k].watts;
    }
}

/* A secant as wide as the doubt, so that an edge just outside a window still counts. */
static void find_slopes(struct solver *s, size_t slot)
{
    int stream = jm_corrected_stream(slot);
    size_t size = JM_COLUMNS * s->n;
    double *slopes = s->slopes[slot - FIRST_CORRECTION];
    double prior = s->block->ledger->prior_sigma[slot];
    double reach = jm_clamp(1.5 * s->sigma[slot], 0.1 * prior, 1.5 * prior);
    double point[JM_SLOTS];
    if (slot >= JM_SLOT_STRETCH)
        reach = jm_min(reach, 0.4 * (1 + s->point[slot]));
    memcpy(point, s->point, sizeof point);
    memset(slopes, 0, size * sizeof *slopes);
    memset(s->scratch, 0, size * sizeof *slopes);
    point[slot] += reach;
    respond(s->block, stream, point, slopes);
    point[slot] -= 2 * reach;
    respond(s->block, stream, point, s->scratch);
    for (size_t i = 0; i < size; i++)
        slopes[i] = (slopes[i] - s->scratch[i]) * (0.5 / reach);
}

static int build_design(struct solver *s)
{
    struct jm_block *block = s->block;
    struct jm_filter filters[JM_MAX_STREAMS];
    fill_design(block, s->point, block->design);
    for (int stream = 0; stream < JM_MAX_STREAMS; stream++)
        filters[stream] = filter_at(block, stream, s->point);
    for (size_t slot = FIRST_CORRECTION; slot < JM_SLOT_GAIN; slot++) {
        if (block->uses_slot[slot])
            find_slopes(s, slot);
    }
    return jm_variation_respond(block, filters);
}

/*
 * A window that spans whole cycles of the work shows no ripple, whatever the contrast. So a lack
 * of ripple must not prove that the contrast is small, unless the window's length is known.
 */
static void doubt_missing_ripple(struct solver *s, size_t correction)
{
    const struct jm_block *block = s->block;
    const double *effect = &block->design[correction * s->n];
    for (size_t i = 0; i < s->slot_count; i++) {
        const double *slope = &s->slopes[correction - FIRST_CORRECTION][s->slots[i] * s->n];
        double norm = jm_dot(slope, slope, s->n);
        if (norm == 0)
            continue;
        double contrast = jm_dot(slope, effect, s->n) / norm;
        double unseen = jm_square(0.4 * jm_block_level_sigma(block)) - jm_square(contrast);
        if (unseen > 0)
            jm_add_outer(s->certain, s->n, slope, 0, s->n,
                         6 * unseen * jm_square(s->sigma[correction]) *
                             block->ledger->fitted_blocks);
    }
}

/*
 * An error in the period slides the updates along the work. If the two keep step, the ripple that
 * this would cause is all the ripple there is, and its absence says nothing about the levels.
 */
static void doubt_period(struct solver *s, size_t correction)
{
    const struct jm_block *block = s->block;
    double slip = 3 * block->phase_sigma[jm_corrected_stream(correction)];
    for (size_t i = 0; i < s->slot_count; i++) {
        if (s->slots[i] < JM_SLOT_REGIONS && s->slots[i] != JM_SLOT_PAUSE)
            continue;
        const double *slope = &s->slopes[correction - FIRST_CORRECTION][s->slots[i] * s->n];
        for (size_t k = 0; k < s->n; k++)
            s->scratch[k] = slope[k] * jm_block_across(block, k);
        jm_add_outer(s->certain, s->n, s->scratch, 0, s->n,
                     jm_square(slip * jm_block_level_sigma(block)) * block->ledger->fitted_blocks);
    }
}

/* The effect of each correction on the readings, given the latest levels. */
static void linearise_corrections(struct solver *s)
{
    struct jm_block *block = s->block;
    size_t n = s->n;
    double earlier = block->observations[0].watts - block->ledger->offset - s->mean[JM_SLOT_BASE];
    for (size_t slot = FIRST_CORRECTION; slot < JM_SLOT_GAIN; slot++) {
        if (!block->uses_slot[slot])
            continue;
        int stream = jm_corrected_stream(slot);
        const double *slopes = s->slopes[slot - FIRST_CORRECTION];
        double *effect = &block->design[slot * n];
        memset(effect, 0, n * sizeof *effect);
        for (size_t i = 0; i < s->slot_count; i++) {
            if (jm_is_level(s->slots[i]))
                jm_add_scaled(effect, &slopes[s->slots[i] * n], s->mean[s->slots[i]], n);
        }
        jm_add_scaled(effect, &slopes[JM_COLUMN_EARLIER * n], earlier, n);
        if (block->blind) {
            jm_add_outer(s->certain, n, effect, 0, n, jm_square(s->sigma[slot]));
            memset(effect, 0, n * sizeof *effect);
        }
        jm_add_scaled(block->readings, effect, s->point[slot], n);
        if (slot < JM_SLOT_STRETCH) {
            jm_add_outer(s->certain, n, effect, 0, n, jm_square(block->phase_sigma[stream]));
            if (block->repeats)
                doubt_period(s, slot);
        } else if (block->repeats && filter_at(block, stream, s->point).lag == 0) {
            doubt_missing_ripple(s, slot);
        }
    }
}

static void linearise(struct solver *s)
{
    struct jm_block *block = s->block;
    const struct jm_posterior *prior = &block->posterior;
    size_t n = s->n;
    memset(s->certain, 0, n * n * sizeof *s->certain);
    for (size_t k = 0; k < n; k++) {
        const struct jm_observation *row = &block->observations[k];
        const struct jm_filter *filter = &block->filters[row->stream];
        block->readings[k] = row->watts - block->ledger->offset;
        s->certain[k * n + k] =
            jm_square(2e-4 * block->scale) + (filter->counter ? 0 : jm_square(filter->step) / 12);
    }
    /* No basis stands for the jitter of a counter's first update. */
    const struct jm_observation *first = &block->observations[0];
    if (block->filters[first->stream].counter)
        s->certain[0] +=
            jm_square(first->watts * first->begin_jitter / (first->end - first->begin));
    jm_add_outer(s->certain, n, &block->design[JM_COLUMN_EARLIER * n], 0, n,
                 jm_square(jm_block_level_sigma(block)));
    jm_add_outer(s->certain, n, &block->design[JM_SLOT_GAIN * n], 0, n, jm_square(0.003));
    linearise_corrections(s);

    memcpy(s->with_prior, s->certain, n * n * sizeof *s->certain);
    memcpy(s->residuals, block->readings, n * sizeof *s->residuals);
    memset(s->spread, 0, JM_SLOTS * n * sizeof *s->spread);
    for (size_t i = 0; i < s->slot_count; i++) {
        size_t slot = s->slots[i];
        const double *column = &block->design[slot * n];
        double *spread = &s->spread[slot * n];
        jm_add_scaled(s->residuals, column, -prior->mean[slot], n);
        for (size_t j = 0; j < s->slot_count; j++)
            jm_add_scaled(spread, &block->design[s->slots[j] * n],
                          prior->covariance[slot][s->slots[j]], n);
        for (size_t k = 0; k < n; k++) {
            if (column[k] != 0)
                jm_add_scaled(&s->with_prior[k * n], spread, column[k], k + 1);
        }
    }
}

static void factorise(struct solver *s, const double *certain)
{
    memcpy(s->block->factor, certain, s->n * s->n * sizeof *certain);
    jm_variation_add_covariance(s->block, s->block->factor);
    jm_cholesky(s->block->factor, s->n);
}

static void improve_variances(struct solver *s, bool allow_outliers)
{
    struct jm_block *block = s->block;
    size_t n = s->n;
    factorise(s, s->with_prior);
    memcpy(s->pull, s->residuals, n * sizeof *s->pull);
    jm_solve_lower(block->factor, n, s->pull);
    s->log_likelihood = -jm_dot(s->pull, s->pull, n) / 2;
    s->surprise = 0;
    for (size_t k = 0; k < n; k++) {
        s->log_likelihood -= log(block->factor[k * n + k]);
        s->surprise = jm_max(s->surprise, jm_square(s->pull[k]));
    }
    jm_solve_upper(block->factor, n, s->pull);
    jm_cholesky_inverse(block->factor, n, s->inverse, s->scratch);
    for (size_t i = 0; i < s->slot_count; i++) {
        size_t slot = s->slots[i];
        const double *spread = &s->spread[slot * n];
        s->mean[slot] = block->posterior.mean[slot] + jm_dot(spread, s->pull, n);
        if (!jm_is_level(slot))
            s->sigma[slot] = sqrt(jm_max(1e-30, block->posterior.covariance[slot][slot] -
                                                    jm_quadratic(s->inverse, n, spread, 0, n)));
    }
    jm_variation_learn(block, s->inverse, s->pull, allow_outliers);
}

static double reachable(const struct solver *s, size_t slot, double value)
{
    double limit = 8 * s->block->ledger->prior_sigma[slot];
    return slot < JM_SLOT_STRETCH ? jm_clamp(value, -limit, limit)
                                  : jm_clamp(value, JM_LEAST_STRETCH, JM_MOST_STRETCH);
}

/* Moves the point of linearisation, unless it is already close enough. */
static bool move_point(struct solver *s)
{
    bool far = false;
    for (size_t slot = FIRST_CORRECTION; slot < JM_SLOT_GAIN; slot++)
        far |= fabs(reachable(s, slot, s->mean[slot]) - s->point[slot]) >
               0.15 * s->block->ledger->prior_sigma[slot];
    for (size_t slot = FIRST_CORRECTION; slot < JM_SLOT_GAIN && far; slot++)
        s->point[slot] = reachable(s, slot, s->mean[slot]);
    return far;
}

/* Gauss-Newton steps on the corrections, each with a few steps on the variances. */
int jm_solver_fit(struct solver *s, bool thorough)
{
    const struct jm_posterior *prior = &s->block->posterior;
    for (size_t slot = 0; slot < JM_SLOTS; slot++) {
        s->mean[slot] = prior->mean[slot];
        s->sigma[slot] = sqrt(prior->covariance[slot][slot]);
        s->point[slot] = jm_is_level(slot) ? 0 : reachable(s, slot, s->mean[slot]);
    }
    jm_variation_restart(s->block);
    int rounds = thorough ? 6 : 2;
    for (int round = 1;; round++) {
        if (build_design(s) != 0)
            return -ENOMEM;
        for (int step = round == 1 && !s->familiar ? 0 : 1; step < (thorough ? 3 : 2); step++) {
            linearise(s);
            improve_variances(s, !thorough || round > 2);
        }
        if (round == rounds || (!move_point(s) && (!thorough || round > 2)))
            break;
    }
    /* An unmarked step of load takes a few more steps to stand out. */
    double before = -INFINITY;
    for (int step = 0; step < 6 && (thorough || s->surprise > 9); step++) {
        improve_variances(s, true);
        if (fabs(s->log_likelihood - before) < 0.3)
            break;
        before = s->log_likelihood;
    }
    return 0;
}

/*
 * Whether most of what the readings do is not explained by the known edges. Such readings say
 * nothing of the sensor: a sharp load through a slow filter looks like a smooth one through none.
 */
bool jm_solver_is_mostly_unmarked(struct solver *s)
{
    const struct jm_block *block = s->block;
    double *left = memcpy(s->scratch, block->readings, s->n * sizeof *left);
    for (size_t i = 0; i < s->slot_count; i++)
        jm_add_scaled(left, &block->design[s->slots[i] * s->n], -s->mean[s->slots[i]], s->n);
    /*
     * What the sensor remembers of earlier time is no unmarked load, nor is the calls' own shape.
     */
    const double *earlier = &block->design[JM_COLUMN_EARLIER * s->n];
    jm_add_scaled(left, earlier,
                  -jm_square(jm_block_level_sigma(block)) * jm_dot(earlier, s->pull, s->n), s->n);
    for (const struct jm_basis *basis = block->bases.at; basis < JM_END(block->bases); basis++) {
        const double *response = &block->values.at[basis->response_at];
        if (basis->group == JM_GROUP_HABIT)
            jm_add_scaled(&left[basis->first_row], response,
                          -basis->variance *
                              jm_dot(response, &s->pull[basis->first_row], basis->rows),
                          basis->rows);
    }
    struct jm_moments unexplained = {0}, all = {0};
    for (size_t k = 0; k < s->n; k++) {
        jm_moments_add(&unexplained, left[k]);
        jm_moments_add(&all, block->observations[k].watts);
    }
    return unexplained.sum_square_deviation >
           0.25 * all.sum_square_deviation + (double)s->n * jm_square(0.02 * block->scale);
}

/* Load without marks tends to go on, so the next block starts on that assumption. */
static int fit_what_can_be_known(struct solver *s, bool thorough)
{
    struct jm_block *block = s->block;
    block->blind |= block->ledger->unmarked && !thorough;
    if (jm_solver_fit(s, thorough) != 0)
        return -ENOMEM;
    block->ledger->unmarked = jm_solver_is_mostly_unmarked(s);
    if (!block->ledger->unmarked || block->blind)
        return 0;
    block->blind = true;
    return jm_solver_fit(s, thorough);
}

/* Whitens the block, adds its new rows to the ledger, and works out the variation. */
static void conclude(struct solver *s)
{
    struct jm_block *block = s->block;
    struct jm_ledger *ledger = block->ledger;
    size_t n = s->n, first = block->first_new_row, rows = block->end_new_row - first;
    jm_variation_conclude(block);
    factorise(s, s->certain);
    jm_solve_lower(block->factor, n, block->readings);
    for (size_t i = 0; i < s->slot_count; i++) {
        size_t slot = s->slots[i];
        double *column = &block->design[slot * n];
        jm_solve_lower(block->factor, n, column);
        ledger->score[slot] += jm_dot(&column[first], &block->readings[first], rows);
        for (size_t j = 0; j <= i; j++) {
            size_t other = s->slots[j];
            ledger->information[slot][other] +=
                jm_dot(&column[first], &block->design[other * n + first], rows);
            ledger->information[other][slot] = ledger->information[slot][other];
        }
    }
    jm_ledger_solve(ledger, &block->posterior);

    memcpy(block->slot_watts, block->posterior.mean, sizeof block->slot_watts);
    memcpy(s->pull, block->readings, n * sizeof *s->pull);
    for (size_t i = 0; i < s->slot_count; i++)
        jm_add_scaled(s->pull, &block->design[s->slots[i] * n], -block->slot_watts[s->slots[i]], n);
    jm_solve_upper(block->factor, n, s->pull);
    block->slot_watts[JM_SLOT_BASE] += ledger->offset;
    for (size_t b = 0; b < block->bases.count; b++) {
        const struct jm_basis *basis = &block->bases.at[b];
        double coefficient = basis->variance * jm_dot(&block->values.at[basis->response_at],
                                                      &s->pull[basis->first_row], basis->rows);
        jm_add_scaled(&block->bin_watts[basis->first_bin], &block->values.at[basis->shape_at],
                      coefficient, basis->bins);
        if (basis->slot < JM_SLOTS)
            block->slot_watts[basis->slot] += coefficient;
    }
}

static int allocate(struct solver *s)
{
    struct jm_block *block = s->block;
    size_t n = s->n, square = n * n, design = JM_COLUMNS * n;
    const struct {
        double **memory;
        size_t count;
    } parts[] = {
        {&block->design, design},
        {&block->readings, n},
        {&block->factor, square},
        {&block->bin_watts, block->bins},
        {&s->certain, square},
        {&s->with_prior, square},
        {&s->spread, design},
        {&s->inverse, square},
        {&s->scratch, square + design},
        {&s->residuals, n},
        {&s->pull, n},
    };
    for (size_t i = 0; i < JM_COUNT_OF(parts); i++) {
        if (!(*parts[i].memory = jm_block_allocate(block, parts[i].count, sizeof(double))))
            return -ENOMEM;
    }
    for (size_t i = 0; i < CORRECTIONS; i++) {
        if (block->uses_slot[FIRST_CORRECTION + i] &&
            !(s->slopes[i] = jm_block_allocate(block, design, sizeof(double))))
            return -ENOMEM;
    }
    return 0;
}

/* The regions in the pool have one level between them, so their edges explain little. */
static bool is_mostly_pooled(const struct jm_block *block)
{
    double pooled = 0;
    for (size_t i = 0; i < block->nodes.count; i++)
        pooled += block->nodes.at[i].slot == JM_SLOT_POOL ? block->nodes.at[i].seconds
                                                          : -block->nodes.at[i].seconds;
    return pooled > 0;
}

int jm_block_solve(struct jm_block *block)
{
    struct jm_ledger *ledger = block->ledger;
    struct solver s = {.block = block, .n = block->rows};
    uint32_t number = ++ledger->fitted_blocks;
    s.familiar = number > 4;
    if (jm_variation_list(block) != 0)
        return -ENOMEM;
    set_priors(block);
    if (allocate(&s) != 0 || jm_block_find_rhythms(block) != 0)
        return -ENOMEM;
    jm_ledger_solve(ledger, &block->posterior);
    for (size_t slot = 0; slot < JM_SLOTS; slot++) {
        if (!block->uses_slot[slot])
            continue;
        s.slots[s.slot_count++] = slot;
        s.familiar &= !jm_is_level(slot) || ledger->information[slot][slot] > 0;
    }

    block->blind |= is_mostly_pooled(block);
    int thorough = jm_solver_search_shapes(&s);
    if (thorough < 0 ||
        fit_what_can_be_known(&s, number == 1 || (!block->blind && (thorough || number == 2))) !=
            0 ||
        jm_block_note_ambiguity(block, s.mean[JM_SLOT_DELAY + ledger->primary]) != 0)
        return -ENOMEM;
    conclude(&s);
    return jm_block_doubt_unseen(block);
}
