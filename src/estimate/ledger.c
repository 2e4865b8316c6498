#include "estimate/ledger.h"

#include "base/error.h"
#include "base/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A copy of a table with other dimensions, and zeros where it is larger. NULL without memory. */
static double *copy_table(const double *table, size_t rows, size_t width, size_t new_rows,
                          size_t new_width)
{
    double *copy = calloc(new_rows * new_width + 1, sizeof *copy);
    for (size_t row = 0; row < rows && copy && width > 0; row++)
        memcpy(&copy[row * new_width], &table[row * width], width * sizeof *copy);
    return copy;
}

static void free_tables(struct jm_hypothesis *hypothesis)
{
    free(hypothesis->information);
    free(hypothesis->score);
    free(hypothesis->mean);
    free(hypothesis->excess);
    free(hypothesis->slopes);
}

void jm_hypothesis_free(struct jm_hypothesis *hypothesis)
{
    free_tables(hypothesis);
    free(hypothesis->balances.at);
    *hypothesis = (struct jm_hypothesis){0};
}

static int copy_tables(struct jm_hypothesis *copy, const struct jm_hypothesis *from,
                       const struct jm_ledger *ledger, size_t capacity)
{
    size_t old = ledger->capacity;
    copy->information = copy_table(from->information, old, old, capacity, capacity);
    copy->score = copy_table(from->score, 1, old, 1, capacity);
    copy->mean = copy_table(from->mean, 1, old, 1, capacity);
    copy->excess = copy_table(from->excess, 1, JM_EXCESSES * old, 1, JM_EXCESSES * capacity);
    copy->slopes =
        copy_table(from->slopes, ledger->tracked.count, old, ledger->tracked.count, capacity);
    return copy->information && copy->score && copy->mean && copy->excess && copy->slopes
               ? 0
               : jm_out_of_memory();
}

int jm_hypothesis_copy(struct jm_hypothesis *copy, const struct jm_hypothesis *hypothesis,
                       const struct jm_ledger *ledger)
{
    *copy = *hypothesis;
    int status = JM_DUPLICATE(copy->balances);
    return copy_tables(copy, hypothesis, ledger, ledger->capacity) != 0 ? -ENOMEM : status;
}

/* Either every hypothesis grows, or none. */
static int grow_tables(struct jm_ledger *ledger)
{
    struct jm_hypothesis grown[JM_MOST_HYPOTHESES];
    size_t capacity = ledger->capacity + ledger->capacity / 2 + 24;
    capacity = capacity < JM_MOST_COLUMNS ? capacity : JM_MOST_COLUMNS;
    int status = 0;
    for (size_t h = 0; h < ledger->hypothesis_count; h++) {
        grown[h] = ledger->hypotheses[h];
        status = copy_tables(&grown[h], &ledger->hypotheses[h], ledger, capacity) != 0 ? -ENOMEM
                                                                                       : status;
    }
    for (size_t h = 0; h < ledger->hypothesis_count; h++) {
        free_tables(status == 0 ? &ledger->hypotheses[h] : &grown[h]);
        if (status == 0)
            ledger->hypotheses[h] = grown[h];
    }
    ledger->capacity = status == 0 ? capacity : ledger->capacity;
    return status;
}

int jm_ledger_add_column(struct jm_ledger *ledger, struct jm_column column)
{
    size_t index = 0;
    while (index < ledger->columns.count && ledger->columns.at[index].term != JM_TERMS)
        index++;
    if ((index == ledger->capacity && grow_tables(ledger) != 0) ||
        JM_EXTEND(ledger->columns, index + 1) != 0)
        return -ENOMEM;
    ledger->columns.at[index] = column;
    for (size_t h = 0; h < ledger->hypothesis_count; h++) {
        for (size_t kind = 0; kind < JM_EXCESSES; kind++)
            ledger->hypotheses[h].excess[JM_EXCESSES * index + kind] = 1;
    }
    return (int)index;
}

int jm_ledger_init(struct jm_ledger *ledger)
{
    *ledger = (struct jm_ledger){.position = -INFINITY,
                                 .needed_from = -INFINITY,
                                 .searched_variation = -1,
                                 .hypothesis_count = 1};
    for (int term = 0; term < JM_TERMS; term++)
        ledger->hypotheses[0].parameters.variances[term] = jm_square(jm_priors[term].start);
    for (uint32_t c = 0; c < JM_CORRECTIONS; c++) {
        ledger->hypotheses[0].parameters.sigmas[c] = 1;
        ledger->hypotheses[0].parameters.spreads[c] = INFINITY;
        if (jm_ledger_add_column(ledger, (struct jm_column){JM_CORRECTION, c, 0, UINT32_MAX}) < 0)
            return -ENOMEM;
    }
    return jm_ledger_extend(ledger, 1);
}

int jm_ledger_copy(struct jm_ledger *copy, const struct jm_ledger *ledger)
{
    *copy = *ledger;
    int failures = JM_DUPLICATE(copy->columns) + JM_DUPLICATE(copy->paths) +
                   JM_DUPLICATE(copy->accounts) + JM_DUPLICATE(copy->tracked) +
                   JM_DUPLICATE(copy->places);
    for (size_t h = 0; h < ledger->hypothesis_count; h++)
        failures += jm_hypothesis_copy(&copy->hypotheses[h], &ledger->hypotheses[h], ledger);
    return failures != 0 ? -ENOMEM : 0;
}

void jm_ledger_free(struct jm_ledger *ledger)
{
    for (size_t h = 0; h < ledger->hypothesis_count; h++)
        jm_hypothesis_free(&ledger->hypotheses[h]);
    free(ledger->columns.at);
    free(ledger->tracked.at);
    free(ledger->paths.at);
    free(ledger->accounts.at);
    free(ledger->places.at);
}

int jm_ledger_extend(struct jm_ledger *ledger, size_t paths)
{
    size_t accounts = jm_account_of((uint32_t)paths, JM_INCLUSIVE_ACCOUNT);
    for (size_t h = 0; h < ledger->hypothesis_count; h++) {
        if (JM_EXTEND(ledger->hypotheses[h].balances, accounts) != 0)
            return -ENOMEM;
    }
    return JM_EXTEND(ledger->accounts, accounts) != 0 ? -ENOMEM : JM_EXTEND(ledger->paths, paths);
}

int jm_ledger_track(struct jm_ledger *ledger, const size_t *accounts, size_t count)
{
    size_t rows = ledger->tracked.count;
    for (size_t i = 0; i < count && rows < JM_MOST_TRACKED; i++)
        rows += ledger->accounts.at[accounts[i]].row == 0;
    for (size_t h = 0; h < ledger->hypothesis_count && rows > ledger->tracked.count; h++) {
        double **slopes = &ledger->hypotheses[h].slopes;
        double *longer =
            copy_table(*slopes, ledger->tracked.count, ledger->capacity, rows, ledger->capacity);
        if (!longer)
            return jm_out_of_memory();
        free(*slopes);
        *slopes = longer;
    }
    for (size_t i = 0; i < count && ledger->tracked.count < rows; i++) {
        if (ledger->accounts.at[accounts[i]].row > 0)
            continue;
        if (JM_APPEND(ledger->tracked, accounts[i]) != 0)
            return -ENOMEM;
        ledger->accounts.at[accounts[i]].row = (uint32_t)ledger->tracked.count;
    }
    return 0;
}

int jm_ledger_split(struct jm_ledger *ledger, uint32_t path)
{
    size_t whole = jm_account_of(path, JM_INCLUSIVE_ACCOUNT);
    size_t own = jm_account_of(path, JM_EXCLUSIVE_ACCOUNT);
    if (ledger->paths.at[path].has_children)
        return 0;
    ledger->paths.at[path].has_children = true;
    ledger->accounts.at[own] = ledger->accounts.at[whole];
    ledger->accounts.at[own].row = 0;
    if (ledger->accounts.at[whole].row > 0 && jm_ledger_track(ledger, &own, 1) != 0)
        return -ENOMEM;
    for (size_t h = 0; h < ledger->hypothesis_count; h++) {
        struct jm_hypothesis *hypothesis = &ledger->hypotheses[h];
        struct jm_balance *balance = &hypothesis->balances.at[own];
        const double *slopes = jm_slopes_of(ledger, hypothesis, whole);
        *balance = hypothesis->balances.at[whole];
        if (slopes && ledger->accounts.at[own].row > 0) {
            memcpy(jm_slopes_of(ledger, hypothesis, own), slopes,
                   ledger->capacity * sizeof *slopes);
        } else if (slopes) {
            balance->joules += jm_dot(slopes, hypothesis->mean, ledger->columns.count);
            balance->deviation +=
                jm_priors[JM_KEY].usual * ledger->scale * ledger->accounts.at[own].seconds;
        }
    }
    return 0;
}

void jm_ledger_clear_account(struct jm_ledger *ledger, size_t account)
{
    ledger->accounts.at[account] = (struct jm_account){.row = ledger->accounts.at[account].row};
    for (size_t h = 0; h < ledger->hypothesis_count; h++) {
        double *slopes = jm_slopes_of(ledger, &ledger->hypotheses[h], account);
        ledger->hypotheses[h].balances.at[account] = (struct jm_balance){0};
        if (slopes)
            memset(slopes, 0, ledger->capacity * sizeof *slopes);
    }
}

struct jm_filter jm_corrected_filter(const struct jm_filter *model, int readout,
                                     const struct jm_parameters *parameters)
{
    const double *corrections = parameters->corrections;
    struct jm_filter filter =
        readout == 0 ? jm_variant_of(model, parameters->variant).filter : *model;
    double scale = exp(corrections[readout == 0 ? JM_SCALE : JM_SECOND_SCALE]);
    filter.delay += corrections[readout == 0 ? JM_DELAY : JM_SECOND_DELAY];
    filter.window *= scale;
    filter.lag *= scale;
    filter.board_lag = jm_max(0, jm_tuning.board_lag + corrections[JM_BOARD_LAG]);
    return filter;
}

double jm_column_variance(const struct jm_ledger *ledger, const struct jm_parameters *parameters,
                          const double *excess, size_t column)
{
    enum jm_term term = ledger->columns.at[column].term;
    if (term == JM_CORRECTION || term == JM_TERMS)
        return term == JM_TERMS ? 1 : jm_square(parameters->sigmas[column]);
    return parameters->variances[term] * excess[JM_EXCESSES * column + JM_OWN_EXCESS] *
           jm_square(term == JM_COMMON ? ledger->most_watts : ledger->scale);
}

/*
 * Given the others, column c is normal with mean (score[c] - A[c] . others) / pivot and variance 1
 * / pivot, where A is the information and pivot = A[c][c] + 1 / prior. This is substituted for the
 * column in the equations and in each account.
 */
static void eliminate(const struct jm_ledger *ledger, struct jm_hypothesis *hypothesis, size_t c)
{
    size_t count = ledger->columns.count, capacity = ledger->capacity;
    double *row = &hypothesis->information[c * capacity];
    double prior = jm_column_variance(ledger, &hypothesis->parameters, hypothesis->excess, c);
    double centre = jm_column_centre(&hypothesis->parameters, c);
    double score = hypothesis->score[c] + centre / prior;
    double pivot = jm_max(row[c], 0) + 1 / prior;
    row[c] = 0;
    hypothesis->misfit += log(pivot * prior) + centre * centre / prior - score * score / pivot;
    for (size_t other = 0; other < count; other++) {
        if (row[other] != 0)
            jm_add_scaled(&hypothesis->information[other * capacity], row, -row[other] / pivot,
                          count);
        hypothesis->information[other * capacity + c] = 0;
    }
    jm_add_scaled(hypothesis->score, row, -score / pivot, count);
    for (size_t i = 0; i < ledger->tracked.count; i++) {
        size_t account = ledger->tracked.at[i];
        double *slopes = &hypothesis->slopes[i * capacity];
        if (slopes[c] == 0)
            continue;
        hypothesis->balances.at[account].joules += slopes[c] * score / pivot;
        hypothesis->balances.at[account].variance += jm_square(slopes[c]) / pivot;
        jm_add_scaled(slopes, row, -slopes[c] / pivot, count);
        slopes[c] = 0;
    }
    memset(row, 0, capacity * sizeof *row);
    hypothesis->score[c] = hypothesis->mean[c] = 0;
}

void jm_ledger_eliminate(struct jm_ledger *ledger, size_t column)
{
    for (size_t h = 0; h < ledger->hypothesis_count; h++)
        eliminate(ledger, &ledger->hypotheses[h], column);
    if (column >= JM_CORRECTIONS)
        ledger->columns.at[column].term = JM_TERMS;
}
