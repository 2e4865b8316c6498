#include "estimate/uncertainty.h"

#include "base/arena.h"
#include "base/number.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

/* The forecast tries runs this many times as long, and its square. */
static const double LONGER = 10;

/* The columns in reverse order, so that the corrections' part of a variance comes last. */
struct posterior {
    struct jm_matrix factor;
    double *mean; /* in the ledger's order */
    double weight;
};

struct evaluator {
    const struct jm_ledger *ledger;
    const struct jm_question *question;
    struct jm_estimate *estimate;
    struct jm_arena arena;
    struct posterior posteriors[JM_MOST_HYPOTHESES];
    struct jm_panel *panel;
    double *locked; /* for each account: see find_locked() */
};

/* An energy, over all the hypotheses. */
struct mixture {
    double joules[JM_MOST_HYPOTHESES], mean;
    double variances[JM_CAUSES];
};

/* `factor` multiplies the readings' information, as a longer run would. */
static int solve(struct evaluator *evaluator, size_t h, double factor)
{
    const struct jm_ledger *ledger = evaluator->ledger;
    const struct jm_hypothesis *hypothesis = &ledger->hypotheses[h];
    struct posterior *posterior = &evaluator->posteriors[h];
    size_t last = ledger->columns.count - 1;
    double *reversed;
    JM_TAKE(&evaluator->arena, reversed, last + 1);
    JM_TAKE(&evaluator->arena, posterior->mean, last + 1);
    if (evaluator->arena.failed || jm_matrix_lay_out(&posterior->factor, last + 1, NULL) != 0)
        return -ENOMEM;
    for (size_t i = 0; i <= last; i++) {
        double *row = jm_matrix_row(&posterior->factor, i);
        double prior =
            jm_column_variance(ledger, &hypothesis->parameters, hypothesis->excess, last - i);
        if (ledger->columns.at[last - i].term == JM_STEP)
            prior = jm_max(prior, jm_square(evaluator->question->least_step));
        for (size_t j = 0; j <= i; j++)
            row[j] = factor * hypothesis->information[(last - i) * ledger->capacity + last - j];
        row[i] += 1 / prior;
        reversed[i] = factor * hypothesis->score[last - i] +
                      jm_column_centre(&hypothesis->parameters, last - i) / prior;
    }
    jm_matrix_factor(&posterior->factor, evaluator->panel);
    jm_solve_lower(&posterior->factor, reversed);
    jm_solve_upper(&posterior->factor, reversed);
    for (size_t i = 0; i <= last; i++)
        posterior->mean[last - i] = reversed[i];
    return 0;
}

/* Sets the panel to L^-1 slopes, whose squares sum to the variance that the columns cause. */
static void find_loadings(struct evaluator *evaluator, size_t h, const size_t *accounts,
                          size_t vectors)
{
    const struct jm_ledger *ledger = evaluator->ledger;
    size_t count = ledger->columns.count;
    memset(evaluator->panel, 0, count * sizeof *evaluator->panel);
    for (size_t vector = 0; vector < vectors; vector++) {
        const double *slopes = jm_slopes_of(ledger, &ledger->hypotheses[h], accounts[vector]);
        for (size_t c = 0; slopes && c < count; c++)
            evaluator->panel[count - 1 - c].of[vector] = slopes[c];
    }
    jm_solve_lower_panel(&evaluator->posteriors[h].factor, evaluator->panel);
}

static void add_loading(const struct evaluator *evaluator, size_t vector, double weight,
                        double *variances)
{
    size_t count = evaluator->ledger->columns.count;
    for (size_t i = 0; i < count; i++) {
        double variance = weight * jm_square(evaluator->panel[i].of[vector]);
        if (i + JM_CORRECTIONS < count)
            variances[JM_SIMILAR_TIMING] += variance;
        else
            variances[JM_SENSOR_TIMING] += jm_tuning.linearised * variance;
    }
}

/*
 * Part-time readings that are phase-locked to the work see the same part of it every time. They
 * then fit equally well whichever part that is, so no residual shows the error. This finds the
 * seconds that were always oversampled or always missed, in an account or below it, and the joules
 * that they could hold.
 */
static void find_locked(struct evaluator *evaluator, const struct jm_timeline *timeline)
{
    const struct jm_ledger *ledger = evaluator->ledger;
    for (size_t index = ledger->accounts.count; index-- > 0;) {
        const struct jm_account *account = &ledger->accounts.at[index];
        double *locked = &evaluator->locked[index];
        if (account->oversampled_squares > 0) {
            double agreement = fabs(account->oversampled) / account->oversampled_absolute;
            double updates =
                jm_square(account->oversampled_absolute) / account->oversampled_squares;
            double sureness =
                jm_clamp((agreement - jm_tuning.locked_from) / (1 - jm_tuning.locked_from), 0, 1) *
                jm_clamp(updates / JM_LOOP_UPDATES - 1, 0, 1);
            double watts = account->oversampled < 0 ? ledger->most_watts : 2 * ledger->peak;
            *locked = jm_max(*locked, sureness * watts *
                                          jm_min(fabs(account->oversampled), account->seconds));
        }
        if (index <= JM_FOLLOWED_CALLS)
            continue;
        uint32_t path = jm_path_of_account(index);
        double *above = &evaluator->locked[jm_account_of(
            jm_is_inclusive_account(index) ? timeline->paths.at[path].parent : path,
            JM_INCLUSIVE_ACCOUNT)];
        *above = jm_max(*above, *locked);
    }
}

static double doubtful_joules(const struct evaluator *evaluator, size_t index)
{
    const double *seconds = evaluator->question->doubtful_seconds;
    return seconds && index > jm_account_of(0, JM_INCLUSIVE_ACCOUNT)
               ? evaluator->ledger->peak * seconds[jm_path_of_account(index)]
               : 0;
}

/* The systematic error: what the fit cannot see in its own residuals. */
static double form_variance(const struct evaluator *evaluator, size_t index, double joules)
{
    const struct jm_account *account = &evaluator->ledger->accounts.at[index];
    const struct jm_filter *filter = &evaluator->estimate->fitted;
    double of_filter = filter->guessed                          ? jm_tuning.guessed_filter_error
                       : filter->lag > 0 || filter->average > 1 ? jm_tuning.fitted_filter_error
                                                                : 0;
    /* Undoing a mean of n multiplies the readings' errors by n, and a wrong filter shows as those.
     */
    double noise =
        filter->average > 1
            ? sqrt(evaluator->ledger->hypotheses[0].parameters.variances[JM_AVERAGED_NOISE])
            : 0;
    /*
     * If a guessed sensor is an update earlier or later, one end's power replaces the other's. And
     * if its window has no gaps after all, the plain integral is the total.
     */
    const struct jm_ledger *ledger = evaluator->ledger;
    double of_total =
        filter->guessed && !filter->counter && index == jm_account_of(0, JM_INCLUSIVE_ACCOUNT)
            ? hypot(ledger->spacing * (ledger->end_watts - ledger->begin_watts),
                    joules - account->plain) /
                  JM_95_PERCENT
            : 0;
    return jm_square(of_total) + jm_square(doubtful_joules(evaluator, index) / JM_95_PERCENT) +
           jm_square(jm_max(of_filter, jm_tuning.misfit_error * filter->average * noise) *
                     (joules - account->plain)) +
           jm_square(jm_tuning.unmarked_bias * account->unmarked) +
           jm_square(jm_tuning.locked_error * evaluator->locked[index]);
}

/*
 * A factor on the variances. They were learned from the same readings, and a few readings can make
 * them seem small.
 */
static double few_updates_factor(const struct jm_ledger *ledger)
{
    return 1 +
           jm_square(jm_tuning.few_updates / jm_max(ledger->updates, jm_tuning.few_updates / 2));
}

/* Completes a mixture that has its loadings' variances, if it has any. */
static void mix(const struct evaluator *evaluator, size_t index, struct mixture *mixture)
{
    const struct jm_ledger *ledger = evaluator->ledger;
    const struct jm_account *account = &ledger->accounts.at[index];
    double seconds = account->seconds, period = evaluator->estimate->fitted.period;
    for (size_t h = 0; h < ledger->hypothesis_count; h++) {
        const struct posterior *posterior = &evaluator->posteriors[h];
        const struct jm_balance *balance = &ledger->hypotheses[h].balances.at[index];
        const double *slopes = jm_slopes_of(ledger, &ledger->hypotheses[h], index);
        mixture->joules[h] =
            balance->joules + (slopes ? jm_dot(slopes, posterior->mean, ledger->columns.count) : 0);
        mixture->mean += posterior->weight * mixture->joules[h];
        mixture->variances[JM_FEW_READINGS] +=
            posterior->weight * (balance->variance + jm_square(balance->deviation));
    }
    for (size_t h = 0; h < ledger->hypothesis_count; h++)
        mixture->variances[JM_SENSOR_TIMING] +=
            evaluator->posteriors[h].weight * jm_square(mixture->joules[h] - mixture->mean);
    mixture->variances[JM_FEW_READINGS] +=
        jm_square(jm_tuning.unmarked_error) * account->unmarked_squares + account->unseen_variance;
    for (size_t cause = 0; cause < JM_MODEL_FORM; cause++)
        mixture->variances[cause] *= few_updates_factor(ledger);
    mixture->variances[JM_FEW_READINGS] +=
        jm_square(jm_tuning.reading_noise * mixture->mean) * period / jm_max(seconds, period);
    mixture->variances[JM_MODEL_FORM] = form_variance(evaluator, index, mixture->mean);
}

static double half_width_of(const struct mixture *mixture)
{
    double variance = 0;
    for (size_t cause = 0; cause < JM_CAUSES; cause++)
        variance += mixture->variances[cause];
    double half_width = JM_95_PERCENT * sqrt(variance);
    double relative = half_width / (fabs(mixture->mean) + half_width / 100 + DBL_MIN);
    return half_width *
           (1 + jm_tuning.long_tails * jm_clamp(relative / jm_tuning.long_tails_from - 1, 0, 1));
}

static struct jm_quantity quantity_of(const struct evaluator *evaluator, size_t index,
                                      const struct mixture *mixture)
{
    const struct jm_account *account = &evaluator->ledger->accounts.at[index];
    const struct jm_filter *filter = &evaluator->estimate->fitted;
    uint32_t flags = account->missed ? JM_GAP : 0;
    if (account->seconds == 0)
        return (struct jm_quantity){flags ? NAN : 0, flags ? NAN : 0, flags};
    flags |= filter->counter ? 0 : JM_INTEGRATED;
    flags |= account->seconds < filter->period / 2 ? JM_BELOW_RESOLUTION : 0;
    return (struct jm_quantity){mixture->mean, half_width_of(mixture), flags};
}

static struct jm_quantity *place_of(struct jm_estimate *estimate, size_t account)
{
    if (account < JM_FOLLOWED_CALLS)
        return &estimate->followed[account];
    struct jm_path_energy *energy = &estimate->paths.at[jm_path_of_account(account)];
    return jm_is_inclusive_account(account) ? &energy->inclusive : &energy->exclusive;
}

/* The best hypothesis gives the loadings, and each other adds one for how far it differs. */
static void keep_loading(struct evaluator *evaluator, size_t account, size_t vector,
                         const struct mixture *mixture)
{
    struct jm_estimate *estimate = evaluator->estimate;
    size_t count = evaluator->ledger->columns.count,
           row = evaluator->ledger->accounts.at[account].row;
    if (account < JM_FOLLOWED_CALLS || !jm_is_inclusive_account(account))
        return;
    float *loading = &estimate->loadings.at[(row - 1) * estimate->loading_size];
    for (size_t i = 0; i < estimate->loading_size; i++)
        loading[i] =
            (float)(sqrt(few_updates_factor(evaluator->ledger)) *
                    (i + JM_CORRECTIONS < count ? evaluator->panel[i].of[vector]
                     : i < count ? sqrt(jm_tuning.linearised) * evaluator->panel[i].of[vector]
                                 : sqrt(evaluator->posteriors[i - count].weight) *
                                       (mixture->joules[i - count] - mixture->mean)));
    struct jm_path_energy *energy = &estimate->paths.at[jm_path_of_account(account)];
    energy->loading = (uint32_t)row;
    energy->own_variance =
        (float)(mixture->variances[JM_FEW_READINGS] + mixture->variances[JM_MODEL_FORM]);
}

static void evaluate_tracked(struct evaluator *evaluator, const size_t *accounts, size_t vectors,
                             struct mixture *mixtures)
{
    memset(mixtures, 0, vectors * sizeof *mixtures);
    for (size_t h = evaluator->ledger->hypothesis_count; h-- > 0;) {
        find_loadings(evaluator, h, accounts, vectors);
        for (size_t vector = 0; vector < vectors; vector++)
            add_loading(evaluator, vector, evaluator->posteriors[h].weight,
                        mixtures[vector].variances);
    }
    for (size_t vector = 0; vector < vectors; vector++)
        mix(evaluator, accounts[vector], &mixtures[vector]);
}

static void evaluate_all(struct evaluator *evaluator)
{
    const struct jm_ledger *ledger = evaluator->ledger;
    struct mixture mixtures[JM_PANEL];
    for (size_t first = 0; first < ledger->tracked.count; first += JM_PANEL) {
        const size_t *accounts = &ledger->tracked.at[first];
        size_t vectors =
            ledger->tracked.count - first < JM_PANEL ? ledger->tracked.count - first : JM_PANEL;
        evaluate_tracked(evaluator, accounts, vectors, mixtures);
        for (size_t vector = 0; vector < vectors; vector++) {
            *place_of(evaluator->estimate, accounts[vector]) =
                quantity_of(evaluator, accounts[vector], &mixtures[vector]);
            keep_loading(evaluator, accounts[vector], vector, &mixtures[vector]);
        }
    }
    for (size_t account = 0; account < ledger->accounts.count; account++) {
        struct mixture mixture = {0};
        if (ledger->accounts.at[account].row > 0)
            continue;
        if (ledger->accounts.at[account].seconds > 0)
            mix(evaluator, account, &mixture);
        *place_of(evaluator->estimate, account) = quantity_of(evaluator, account, &mixture);
    }
}

/*
 * A run n times as long has n times the information and n times the independent errors' variance,
 * for n times the energy. What the model leaves out stays, and so do the other hypotheses.
 */
static int make_forecast(struct evaluator *evaluator)
{
    struct jm_estimate *estimate = evaluator->estimate;
    struct jm_forecast *forecast = &estimate->forecast;
    double widest = 0;
    for (uint32_t path = 1; path < estimate->paths.count; path++) {
        struct jm_quantity energy = estimate->paths.at[path].inclusive;
        if (energy.uncertainty > widest && jm_is_unresolved(energy)) {
            widest = energy.uncertainty;
            forecast->path = path;
        }
    }
    if (forecast->path == 0)
        return 0;
    size_t account = jm_account_of(forecast->path, JM_INCLUSIVE_ACCOUNT);
    struct mixture now;
    evaluate_tracked(evaluator, &account, 1, &now);
    for (enum jm_cause cause = 0; cause < JM_CAUSES; cause++)
        forecast->cause =
            now.variances[cause] > now.variances[forecast->cause] ? cause : forecast->cause;
    double wanted = JM_RESOLVED, joules = jm_max(fabs(now.mean), widest / 2);
    forecast->run_factor = 1;
    forecast->width = widest / joules;
    for (int step = 0; step < 2 && forecast->width > wanted; step++) {
        double factor = LONGER * forecast->run_factor;
        struct mixture then;
        for (size_t h = 0; h < evaluator->ledger->hypothesis_count; h++) {
            if (solve(evaluator, h, factor) != 0)
                return -ENOMEM;
        }
        evaluate_tracked(evaluator, &account, 1, &then);
        then.variances[JM_FEW_READINGS] /= factor;
        double width = half_width_of(&then) / joules;
        /* Between two trials the width is taken to follow a power law. */
        forecast->run_factor *=
            width < wanted
                ? pow(LONGER, log(forecast->width / wanted) / log(forecast->width / width))
                : LONGER;
        forecast->width = jm_max(width, wanted);
    }
    return 0;
}

static void describe_sensor(struct evaluator *evaluator, const struct jm_model *model)
{
    const struct jm_ledger *ledger = evaluator->ledger;
    struct jm_estimate *estimate = evaluator->estimate;
    const struct jm_filter *expected = &model->readouts[ledger->primary];
    struct jm_filter measured = jm_filter_with_period(*expected, ledger->periods[ledger->primary]);
    estimate->primary = ledger->primary;
    estimate->fitted = jm_corrected_filter(&measured, 0, &ledger->hypotheses[0].parameters);
    estimate->capped_part =
        ledger->capped_watts > 0 ? ledger->capped_watts / ledger->read_watts : 0;
    estimate->size_watts =
        ledger->size_squares > 0
            ? ledger->scale * sqrt(ledger->hypotheses[0].parameters.variances[JM_SIZE] *
                                   ledger->size_squares / ledger->sized_seconds)
            : 0;
    estimate->period_contradicted = fabs(measured.period / expected->period - 1) > 0.2;
    /* A device that is slow to rise also makes its sensor seem slower, so that takes more. */
    double slower = jm_filter_memory(&estimate->fitted) / jm_filter_memory(&measured);
    estimate->variant_contradicted =
        abs(estimate->fitted.average - measured.average) > 1 || slower < 0.6 || slower > 2.7;
}

static int evaluate(struct evaluator *evaluator, const struct jm_timeline *timeline)
{
    const struct jm_ledger *ledger = evaluator->ledger;
    struct jm_estimate *estimate = evaluator->estimate;
    double weights = 0;
    JM_TAKE(&evaluator->arena, evaluator->panel, ledger->columns.count);
    for (size_t h = 0; h < ledger->hypothesis_count; h++) {
        weights += exp(ledger->hypotheses[h].log_weight);
        if (solve(evaluator, h, 1) != 0)
            return -ENOMEM;
    }
    for (size_t h = 0; h < ledger->hypothesis_count; h++)
        evaluator->posteriors[h].weight = exp(ledger->hypotheses[h].log_weight) / weights;
    estimate->loading_size = ledger->columns.count + ledger->hypothesis_count;
    JM_TAKE(&evaluator->arena, evaluator->locked, ledger->accounts.count);
    if (evaluator->arena.failed || JM_EXTEND(estimate->paths, ledger->paths.count) != 0 ||
        JM_EXTEND(estimate->loadings, ledger->tracked.count * estimate->loading_size) != 0)
        return -ENOMEM;
    find_locked(evaluator, timeline);
    evaluate_all(evaluator);
    return make_forecast(evaluator);
}

int jm_ledger_evaluate(const struct jm_ledger *ledger, const struct jm_timeline *timeline,
                       const struct jm_model *model, const struct jm_question *question,
                       struct jm_estimate *estimate)
{
    struct evaluator evaluator = {.ledger = ledger, .question = question, .estimate = estimate};
    describe_sensor(&evaluator, model);
    int status = evaluate(&evaluator, timeline);
    for (size_t h = 0; h < JM_MOST_HYPOTHESES; h++)
        jm_matrix_free(&evaluator.posteriors[h].factor);
    jm_arena_free(&evaluator.arena);
    return status;
}
