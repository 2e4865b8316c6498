#include "estimate/ledger.h"

#include "base/error.h"
#include "base/number.h"
#include "estimate/matrix.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void jm_ledger_init(struct jm_ledger *ledger)
{
    memset(ledger, 0, sizeof *ledger);
    ledger->position = -INFINITY;
    ledger->counter_value = NAN;
    ledger->offset = NAN;
}

static size_t count_accounts(const struct jm_ledger *ledger)
{
    return JM_WATCHES + 2 * ledger->nodes.count;
}

static struct jm_account *account_at(struct jm_ledger *ledger, size_t index)
{
    if (index < JM_WATCHES)
        return &ledger->watches[index].account;
    struct jm_node_accounts *node = &ledger->nodes.at[(index - JM_WATCHES) / 2];
    return index % 2 ? &node->inclusive : &node->exclusive;
}

int jm_ledger_copy(struct jm_ledger *copy, const struct jm_ledger *ledger)
{
    *copy = *ledger;
    memset(&copy->nodes, 0, sizeof copy->nodes);
    int status = JM_EXTEND(copy->nodes, ledger->nodes.count);
    if (copy->nodes.count > 0)
        memcpy(copy->nodes.at, ledger->nodes.at, copy->nodes.count * sizeof *copy->nodes.at);
    for (size_t i = 0; i < count_accounts(copy); i++) {
        struct jm_account original = *account_at(copy, i);
        *account_at(copy, i) = (struct jm_account){0};
        if (jm_account_add(account_at(copy, i), &original, 1) != 0)
            status = -ENOMEM;
    }
    if (status != 0)
        jm_ledger_free(copy);
    return status;
}

void jm_ledger_free(struct jm_ledger *ledger)
{
    for (size_t i = 0; i < count_accounts(ledger); i++)
        free(account_at(ledger, i)->slopes);
    free(ledger->nodes.at);
    jm_ledger_init(ledger);
}

void jm_ledger_solve(const struct jm_ledger *ledger, struct jm_posterior *posterior)
{
    double factor[JM_SLOTS * JM_SLOTS], inverse[JM_SLOTS * JM_SLOTS], scratch[JM_SLOTS * JM_SLOTS];
    double mean[JM_SLOTS];
    size_t used[JM_SLOTS], n = 0;
    for (size_t slot = 0; slot < JM_SLOTS; slot++) {
        if (ledger->prior_sigma[slot] > 0)
            used[n++] = slot;
    }
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j <= i; j++)
            factor[i * n + j] = ledger->information[used[i]][used[j]];
        factor[i * n + i] += 1 / jm_square(ledger->prior_sigma[used[i]]);
        mean[i] = ledger->score[used[i]];
    }
    jm_cholesky(factor, n);
    jm_solve_lower(factor, n, mean);
    jm_solve_upper(factor, n, mean);
    jm_cholesky_inverse(factor, n, inverse, scratch);
    memset(posterior, 0, sizeof *posterior);
    for (size_t i = 0; i < n; i++) {
        posterior->mean[used[i]] = mean[i];
        for (size_t j = 0; j < n; j++)
            posterior->covariance[used[i]][used[j]] = inverse[i * n + j];
    }
}

/* Replaces a slot's unknown, wherever it appears, by what the other unknowns imply for it. */
static void eliminate(struct jm_ledger *ledger, size_t slot)
{
    double *row = ledger->information[slot];
    double variance = 1 / (row[slot] + 1 / jm_square(ledger->prior_sigma[slot]));
    for (size_t i = 0; i < count_accounts(ledger); i++) {
        struct jm_account *account = account_at(ledger, i);
        double slope = account->slopes ? account->slopes[slot] : 0;
        if (!account->slopes || slope == 0)
            continue;
        account->joules += slope * variance * ledger->score[slot];
        account->doubt += fabs(slope) * sqrt(variance);
        jm_add_scaled(account->slopes, row, -slope * variance, JM_SLOTS);
        account->slopes[slot] = 0;
    }
    for (size_t other = 0; other < JM_SLOTS; other++) {
        if (other == slot)
            continue;
        ledger->score[other] -= row[other] * variance * ledger->score[slot];
        jm_add_scaled(ledger->information[other], row, -row[other] * variance, JM_SLOTS);
        ledger->information[other][slot] = 0;
    }
    memset(row, 0, sizeof ledger->information[slot]);
    ledger->score[slot] = 0;
    ledger->rhythms[slot] = (struct jm_rhythm){0};
    ledger->prior_sigma[slot] = 0;
    ledger->evidence[JM_GROUP_CALL + slot] = (struct jm_evidence){0};
    ledger->evidence[JM_GROUP_WANDER + slot] = (struct jm_evidence){0};
}

void jm_ledger_assign_slot(struct jm_ledger *ledger, uint32_t node)
{
    size_t slot = JM_SLOT_REGIONS;
    for (size_t other = slot; other < JM_SLOTS; other++) {
        if (ledger->slot_used_in[other] < ledger->slot_used_in[slot])
            slot = other;
    }
    if (ledger->prior_sigma[slot] > 0)
        eliminate(ledger, slot);
    ledger->nodes.at[ledger->slot_node[slot]].slot = 0;
    ledger->nodes.at[node].slot = (int8_t)slot;
    ledger->slot_node[slot] = node;
    ledger->slot_used_in[slot] = ledger->blocks;
}

int jm_account_add(struct jm_account *account, const struct jm_account *added, double factor)
{
    if (added->slopes) {
        if (!account->slopes && !(account->slopes = calloc(JM_SLOTS, sizeof(double))))
            return jm_out_of_memory();
        jm_add_scaled(account->slopes, added->slopes, factor, JM_SLOTS);
    }
    account->joules += factor * added->joules;
    account->variance += factor * factor * added->variance;
    account->doubt += factor * added->doubt;
    account->plain += factor * added->plain;
    account->onset_watts += factor * added->onset_watts;
    account->seconds += factor * added->seconds;
    return 0;
}

double jm_account_joules(const struct jm_account *account, const struct jm_posterior *posterior)
{
    return account->joules +
           (account->slopes ? jm_dot(account->slopes, posterior->mean, JM_SLOTS) : 0);
}

double jm_account_variance(const struct jm_account *account, const struct jm_posterior *posterior)
{
    double of_unknowns = 0;
    for (size_t slot = 0; account->slopes && slot < JM_SLOTS; slot++) {
        if (account->slopes[slot] != 0)
            of_unknowns += account->slopes[slot] *
                           jm_dot(posterior->covariance[slot], account->slopes, JM_SLOTS);
    }
    return account->variance + jm_max(of_unknowns, 0) + jm_square(account->doubt);
}
