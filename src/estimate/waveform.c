/* The bins follow a random walk with a few large steps. The evidence sizes those and the noise. */
#include "estimate/waveform.h"

#include "base/number.h"
#include "estimate/block.h"
#include "estimate/fold.h"
#include "estimate/matrix.h"

#include <stdlib.h>
#include <string.h>

enum {
    USUAL_BINS = 60,
    LEAST_ROWS = 6,
    END_STEPS = 3,
    MOST_COLUMNS = JM_MAX_WAVEFORM_BINS + JM_FOLD_EXTRAS
};

static const double FINEST_BIN = 50e-6, TAIL_FREEDOM = 0.3;

int jm_waveform_plan(struct jm_waveform *waveform, struct jm_calls_to_fold calls, double period)
{
    double *lengths = calloc(calls.count + 1, sizeof *lengths);
    size_t count = 0;
    if (!lengths)
        return jm_out_of_memory();
    for (size_t i = 0; i < calls.count; i++) {
        if (calls.stays[i].node == 1)
            lengths[count++] = calls.stays[i].end - calls.stays[i].begin;
    }
    double length = count > 0 ? jm_quantile(lengths, count, 0.9) : 0;
    free(lengths);
    if (!(length > 0))
        return jm_fail(ENODATA, "there are no calls to fold into a waveform");
    double bins = jm_clamp(jm_min(jm_max(USUAL_BINS, 10 * length / period), length / FINEST_BIN), 1,
                           JM_MAX_WAVEFORM_BINS);
    *waveform = (struct jm_waveform){.bins = (size_t)bins, .bin_seconds = length / floor(bins)};
    return 0;
}

double jm_waveform_mean(const struct jm_waveform *waveform)
{
    double sum = 0;
    for (size_t bin = 0; bin < waveform->bins; bin++)
        sum += waveform->watts[bin];
    return sum / (double)waveform->bins;
}

struct solver {
    struct jm_fold fold;
    size_t rows, n;
    double mean, peak;  /* of the readings, which are solved for less their mean */
    double noise, step; /* variances: of a reading, and between two bins */
    double sigmas[2];   /* of the delay and the stretch */
    double *design, *shifted, *readings, *residuals;
    double normal[MOST_COLUMNS * MOST_COLUMNS], factor[MOST_COLUMNS * MOST_COLUMNS];
    double covariance[MOST_COLUMNS * MOST_COLUMNS], scratch[MOST_COLUMNS * MOST_COLUMNS];
    double excess[JM_MAX_WAVEFORM_BINS]; /* of each step's variance over the usual */
    double projected[MOST_COLUMNS], solution[MOST_COLUMNS];
};

static void project(struct solver *s)
{
    double row[MOST_COLUMNS];
    memset(s->normal, 0, s->n * s->n * sizeof *s->normal);
    for (size_t k = 0; k < s->rows; k++) {
        for (size_t c = 0; c < s->n; c++)
            row[c] = s->design[c * s->rows + k];
        jm_add_outer(s->normal, s->n, row, 0, s->n, 1);
    }
    for (size_t c = 0; c < s->n; c++)
        s->projected[c] = jm_dot(&s->design[c * s->rows], s->readings, s->rows);
}

static void predict(const struct solver *s, const double *design, double factor, double *sum)
{
    for (size_t c = 0; c < s->n; c++)
        jm_add_scaled(sum, &design[c * s->rows], factor * s->solution[c], s->rows);
}

/* `own` is the prior variance of a bin on its own. Returns the log of the evidence. */
static double solve(struct solver *s, double step, double own)
{
    static const double difference[] = {-1, 1};
    size_t n = s->n, bins = s->fold.bins;
    for (size_t i = 0; i < n * n; i++)
        s->factor[i] = s->normal[i] / s->noise;
    for (size_t c = 0; c < n; c++) {
        double variance = c < bins ? own
                          : c < bins + JM_FOLD_DELAY
                              ? jm_square(s->peak)
                              : jm_square(s->sigmas[c - bins - JM_FOLD_DELAY]);
        s->factor[c * n + c] += 1 / variance;
        if (c + 1 < bins)
            jm_add_outer(s->factor, n, difference, c, 2, 1 / (step * s->excess[c]));
        s->solution[c] = s->projected[c] / s->noise;
    }
    jm_cholesky(s->factor, n);
    jm_solve_lower(s->factor, n, s->solution);
    double evidence = jm_dot(s->solution, s->solution, n) -
                      jm_dot(s->readings, s->readings, s->rows) / s->noise -
                      (double)s->rows * log(s->noise) - (double)(bins - 1) * log(step);
    for (size_t c = 0; c < n; c++)
        evidence -= 2 * log(s->factor[c * n + c]);
    jm_solve_upper(s->factor, n, s->solution);
    jm_cholesky_inverse(s->factor, n, s->covariance, s->scratch);
    memcpy(s->residuals, s->readings, s->rows * sizeof *s->residuals);
    predict(s, s->design, -1, s->residuals);
    return evidence / 2;
}

/* Flat readings must not prove a flat waveform, so the walk may always cross half of the peak. */
static double least_step(const struct solver *s)
{
    return jm_square(0.5 * s->peak) / (double)s->fold.bins;
}

static void level_steps(struct solver *s, double step)
{
    s->step = step;
    for (size_t c = 0; c < s->fold.bins; c++)
        s->excess[c] = 1;
}

static double bin_variance(const struct solver *s)
{
    return jm_square(2 * s->peak) * (double)s->fold.bins;
}

static void learn_noise(struct solver *s)
{
    size_t n = s->n;
    double used = 0;
    for (size_t i = 0; i < n; i++)
        used += (2 * jm_dot(&s->normal[i * n], &s->covariance[i * n], i) +
                 s->normal[i * n + i] * s->covariance[i * n + i]) /
                s->noise;
    s->noise = (jm_dot(s->residuals, s->residuals, s->rows) + jm_square(0.01 * s->peak)) /
               (jm_max(0, (double)s->rows - used) + 1);
    s->noise = jm_max(s->noise, jm_square(JM_COUNTER_NOISE * s->peak));
}

/* Returns the log of the prior of the excesses, which have Student's tails. */
static double learn_steps(struct solver *s)
{
    double all_freedom = 0, all_squares = 0, log_prior = 0;
    for (size_t c = 0; c + 1 < s->fold.bins; c++) {
        double freedom =
            jm_max(0, 1 - jm_quadratic(s->covariance, s->n, (const double[]){-1, 1}, c, 2) /
                              (s->step * s->excess[c]));
        double square = jm_square(s->solution[c + 1] - s->solution[c]);
        /* A spike at either end could stand in for a wrong delay. */
        bool at_an_end = c < END_STEPS || c + 1 + END_STEPS >= s->fold.bins;
        s->excess[c] =
            at_an_end ? 1 : jm_max(1, (square / s->step + TAIL_FREEDOM) / (freedom + TAIL_FREEDOM));
        all_freedom += freedom;
        all_squares += square / s->excess[c];
        log_prior -= (1 + TAIL_FREEDOM) / 2 * log(s->excess[c]);
    }
    s->step = jm_max(1e-3 * least_step(s), all_squares / jm_max(all_freedom, 1e-3));
    return log_prior;
}

/* MacKay's fixed point, from a rough start. Returns the log of the evidence. */
static double learn(struct solver *s, int rounds)
{
    double log_prior = 0;
    s->noise = jm_square(0.02 * s->peak);
    level_steps(s, least_step(s));
    for (int round = 0; round < rounds; round++) {
        solve(s, s->step, bin_variance(s));
        learn_noise(s);
        log_prior = learn_steps(s);
    }
    return solve(s, s->step, bin_variance(s)) + log_prior;
}

struct candidate {
    struct jm_filter shape;
    double corrections[2], log_odds, score;
};

static struct jm_filter filter_of(const struct candidate *candidate)
{
    return jm_filter_corrected(candidate->shape, candidate->corrections[0],
                               candidate->corrections[1]);
}

static void consider(struct solver *s, struct candidate candidate, struct candidate *best)
{
    struct jm_filter filter = filter_of(&candidate);
    if (candidate.corrections[1] < JM_LEAST_STRETCH)
        return;
    jm_fold_design(&s->fold, &filter, s->design);
    project(s);
    candidate.score = learn(s, 8) + candidate.log_odds;
    for (int i = 0; i < 2; i++)
        candidate.score -= jm_square(candidate.corrections[i] / s->sigmas[i]) / 2;
    if (candidate.score > best->score)
        *best = candidate;
}

static struct candidate find_filter(struct solver *s)
{
    struct candidate best = {.shape = s->fold.filter, .score = -INFINITY};
    for (int shape = 0; shape < JM_SHAPES; shape++) {
        struct candidate candidate = {0};
        if (jm_filter_shape(&s->fold.filter, shape, &candidate.shape, &candidate.log_odds))
            consider(s, candidate, &best);
    }
    for (int halvings = 0; halvings < 5; halvings++) {
        for (int i = 0; i < (s->fold.filter.counter ? 1 : 2); i++) {
            struct candidate centre = best;
            for (int side = -1; side <= 1; side += 2) {
                struct candidate moved = centre;
                moved.corrections[i] += ldexp(1.5 * side * s->sigmas[i], -halvings);
                consider(s, moved, &best);
            }
        }
    }
    return best;
}

/* Adds what a little more delay or stretch would do to the readings, so that its doubt is kept. */
static void add_corrections(struct solver *s, struct candidate found)
{
    for (int i = 0; i < 2; i++) {
        double *effect = &s->design[(s->fold.bins + JM_FOLD_DELAY + (size_t)i) * s->rows],
               reach = 0.1 * s->sigmas[i];
        for (int side = -1; side <= 1; side += 2) {
            struct candidate moved = found;
            moved.corrections[i] += side * reach;
            struct jm_filter filter = filter_of(&moved);
            jm_fold_design(&s->fold, &filter, s->shifted);
            predict(s, s->shifted, side / (2 * reach), effect);
        }
    }
    project(s);
}

/* Errors that follow each other, as drift and averages give, are worth fewer readings. */
static double redundancy(const struct solver *s)
{
    double likeness = jm_dot(s->residuals, s->residuals + 1, s->rows - 1) /
                      (jm_dot(s->residuals, s->residuals, s->rows) + 1e-30);
    likeness = jm_clamp(likeness, 0, 0.9);
    return (1 + likeness) / (1 - likeness);
}

/* With no smoothness assumed at all. */
static double find_resolution(struct solver *s, const struct jm_waveform *waveform)
{
    double ones[JM_MAX_WAVEFORM_BINS], widths[JM_MAX_WAVEFORM_BINS];
    size_t bins = waveform->bins, length = 1;
    for (size_t bin = 0; bin < bins; bin++)
        ones[bin] = 1;
    solve(s, INFINITY, jm_square(s->peak));
    for (; length < bins; length++) {
        for (size_t first = 0; first + length <= bins; first++)
            widths[first] = JM_95_PERCENT *
                            sqrt(jm_quadratic(s->covariance, s->n, ones, first, length)) /
                            (double)length;
        if (jm_quantile(widths, bins - length + 1, 0.5) <= 0.1 * jm_waveform_mean(waveform))
            break;
    }
    return (double)length * waveform->bin_seconds;
}

static void conclude(struct solver *s, struct jm_waveform *waveform)
{
    struct candidate found = find_filter(s);
    consider(s, found, &found);
    add_corrections(s, found);
    learn(s, 16);
    for (size_t bin = 0; bin < waveform->bins; bin++)
        waveform->watts[bin] = jm_max(0, s->mean + s->solution[bin]);

    /* The interval allows for a rougher waveform than the likeliest one, and covers that too. */
    s->noise *= redundancy(s);
    for (size_t c = 0; c < waveform->bins; c++)
        s->excess[c] = jm_max(1, s->excess[c] * s->step / least_step(s));
    solve(s, least_step(s), bin_variance(s));
    for (size_t bin = 0; bin < waveform->bins; bin++)
        waveform->uncertainty[bin] = hypot(JM_95_PERCENT * sqrt(s->covariance[bin * s->n + bin]),
                                           s->mean + s->solution[bin] - waveform->watts[bin]);
    waveform->resolution = find_resolution(s, waveform);
}

static int take_readings(struct solver *s)
{
    const struct jm_filter *filter = &s->fold.filter;
    size_t rows = s->rows = s->fold.rows.count;
    if (rows < LEAST_ROWS)
        return jm_fail(
            ENODATA, "only %zu updates of the sensor fell among the calls, too few for a waveform",
            rows);
    s->n = s->fold.columns;
    if (!(s->design = calloc(2 * (s->n + 1) * rows, sizeof *s->design)))
        return jm_out_of_memory();
    s->shifted = s->design + s->n * rows;
    s->readings = s->shifted + s->n * rows;
    s->residuals = s->readings + rows;
    s->peak = 1e-3;
    for (size_t k = 0; k < rows; k++) {
        s->mean += s->fold.rows.at[k].watts / (double)rows;
        s->peak = jm_max(s->peak, s->fold.rows.at[k].watts);
    }
    for (size_t k = 0; k < rows; k++)
        s->readings[k] = s->fold.rows.at[k].watts - s->mean;
    s->sigmas[0] = jm_filter_delay_sigma(filter);
    s->sigmas[1] = jm_filter_stretch_sigma(filter);
    return 0;
}

int jm_waveform_solve(struct jm_waveform *waveform, struct jm_calls_to_fold calls,
                      const jm_runs *runs, const struct jm_filter *model)
{
    struct solver *s = calloc(1, sizeof *s);
    if (!s)
        return jm_out_of_memory();
    int status = jm_fold_lay_out(&s->fold, waveform, calls, runs, model);
    if (status == 0 && (status = take_readings(s)) == 0)
        conclude(s, waveform);
    jm_fold_free(&s->fold);
    free(s->design);
    free(s);
    return status;
}
