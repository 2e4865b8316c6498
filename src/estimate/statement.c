#include "estimate/statement.h"

#include "base/number.h"
#include "estimate/block.h"
#include "estimate/matrix.h"

#include <stdlib.h>

struct statement {
    const struct jm_ledger *ledger;
    const struct jm_estimate *estimate;
    struct jm_posterior posterior;
    double trailing; /* how much later the readings follow the edges than the model says */
};

static struct jm_quantity evaluate(const struct statement *statement,
                                   const struct jm_account *account, bool missed)
{
    const struct jm_filter *filter = &statement->estimate->fitted;
    uint32_t flags = missed ? JM_GAP : 0;
    if (account->seconds == 0)
        return (struct jm_quantity){missed ? NAN : 0, missed ? NAN : 0, flags};
    double joules = jm_account_joules(account, &statement->posterior);
    /* What the model adds to the plain integral is only as good as the model's form. */
    double correction = fabs(joules - account->plain);
    double of_model = filter->guessed ? 0.2 * correction + 0.02 * fabs(joules)
                                      : (filter->average > 1 ? 0.025 : 0.008) * correction;
    double variance = jm_account_variance(account, &statement->posterior) + jm_square(of_model);
    /* Readings that trail the edges may be a late sensor, as assumed, or a device slow to rise. */
    variance += jm_square(0.6 * statement->trailing * account->onset_watts);
    if (!filter->counter)
        flags |= JM_INTEGRATED;
    if (account->seconds < filter->period / 2)
        flags |= JM_BELOW_RESOLUTION;
    /* Far from resolved, the errors have longer tails than the normal distribution. */
    double half_width = JM_95_PERCENT * sqrt(variance);
    half_width *= 1 + jm_clamp(5 * (half_width / (fabs(joules) + 1e-12) - 0.12), 0, 1);
    return (struct jm_quantity){joules, half_width, flags};
}

/* Makes parts add up to their whole with none negative. The least certain ones give way. */
static void reconcile(struct jm_quantity **parts, size_t count, double whole)
{
    /* A part that is surely negative shows that the fit has failed to separate them. */
    double impossible = 0;
    for (size_t i = 0; i < count; i++)
        impossible += jm_max(0, -parts[i]->value - parts[i]->uncertainty);
    for (size_t i = 0; i < count && impossible > 0.02 * whole; i++)
        parts[i]->uncertainty = jm_max(parts[i]->uncertainty, whole);

    for (int round = 0; round < 32; round++) {
        double excess = -whole, give = 0;
        for (size_t i = 0; i < count; i++) {
            parts[i]->value = jm_max(parts[i]->value, 0);
            excess += parts[i]->value;
        }
        for (size_t i = 0; i < count; i++)
            give += excess < 0 || parts[i]->value > 0 ? jm_square(parts[i]->uncertainty) : 0;
        if (give == 0 || fabs(excess) <= 1e-13 * whole)
            return;
        for (size_t i = 0; i < count; i++) {
            if (excess < 0 || parts[i]->value > 0)
                parts[i]->value -= excess * jm_square(parts[i]->uncertainty) / give;
        }
    }
}

/* A part lies between nothing and its whole, however little the readings say of it. */
static void bound(struct jm_quantity *part, struct jm_quantity whole)
{
    if (jm_is_missing(*part))
        return;
    part->value = jm_max(part->value, 0);
    if (!jm_is_missing(whole)) {
        part->value = jm_min(part->value, whole.value);
        part->uncertainty = jm_min(
            part->uncertainty, jm_max(part->value, whole.value + whole.uncertainty - part->value));
    }
    if (jm_is_unresolved(*part))
        part->flags |= JM_BELOW_RESOLUTION;
}

/* Each node's children, as linked lists. */
struct family {
    uint32_t first_child, next_sibling;
};

static void settle_children(const struct jm_ledger *ledger, struct jm_node_energy *nodes,
                            const struct family *families, uint32_t parent,
                            struct jm_quantity **parts)
{
    struct jm_node_energy *node = &nodes[parent];
    bool adds_up = !ledger->nodes.at[parent].shared && !(parent == 0 && ledger->concurrent);
    size_t count = 0;
    if (!jm_is_missing(node->exclusive))
        parts[count++] = &node->exclusive;
    for (uint32_t child = families[parent].first_child; child;
         child = families[child].next_sibling) {
        if (!jm_is_missing(nodes[child].inclusive))
            parts[count++] = &nodes[child].inclusive;
    }
    if (families[parent].first_child == 0)
        node->exclusive = node->inclusive;
    else if (adds_up && !jm_is_missing(node->inclusive))
        reconcile(parts, count, node->inclusive.value);
    for (size_t i = 0; i < count; i++)
        bound(parts[i], node->inclusive);
}

static struct jm_quantity share_of(struct jm_quantity inclusive, double others)
{
    if (others > 0 && inclusive.value > 0) {
        double kept = jm_max(0, 1 - others / inclusive.value);
        inclusive.value *= kept;
        inclusive.uncertainty *= sqrt(kept);
    }
    inclusive.flags &= ~(uint32_t)JM_SHARED;
    return inclusive;
}

/*
 * A long lag is a constant of the card: usually just as in the table, and otherwise far off.
 * The fit assumed only the latter. This gives the stretch that two-sided prior, and moves the
 * other unknowns along with it.
 */
static void trust_long_lag(struct jm_posterior *posterior, size_t slot, double wide_sigma)
{
    const double narrow_sigma = 0.025, narrow_odds = 0.8;
    double mean = posterior->mean[slot], variance = posterior->covariance[slot][slot];
    double narrow_variance =
        1 / (1 / variance - 1 / jm_square(wide_sigma) + 1 / jm_square(narrow_sigma));
    double narrow_mean = mean * narrow_variance / variance;
    double odds = narrow_odds * wide_sigma / narrow_sigma * sqrt(narrow_variance / variance) *
                  exp((jm_square(narrow_mean) / narrow_variance - jm_square(mean) / variance) / 2);
    double narrow = odds / (1 + odds);
    double mixed_variance = narrow * narrow_variance + (1 - narrow) * variance +
                            narrow * (1 - narrow) * jm_square(narrow_mean - mean);
    double along[JM_SLOTS] = {0};
    jm_add_scaled(along, posterior->covariance[slot], 1 / variance, JM_SLOTS);
    jm_add_scaled(posterior->mean, along, narrow * (narrow_mean - mean), JM_SLOTS);
    for (size_t i = 0; i < JM_SLOTS; i++)
        jm_add_scaled(posterior->covariance[i], along, along[i] * (mixed_variance - variance),
                      JM_SLOTS);
}

static void describe_sensor(struct statement *statement, const struct jm_model *model,
                            struct jm_estimate *estimate)
{
    int stream = statement->ledger->primary;
    const struct jm_stream_state *state = &statement->ledger->streams[stream];
    const double *mean = statement->posterior.mean;
    struct jm_filter measured = jm_filter_with_period(model->streams[stream], state->period);
    struct jm_filter shaped = jm_filter_shaped(&measured, state->shape);
    size_t slot = JM_SLOT_STRETCH + (size_t)stream;
    bool long_lag = measured.lag > 10 * measured.period && !measured.guessed;
    if (long_lag && statement->ledger->prior_sigma[slot] > 0)
        trust_long_lag(&statement->posterior, slot, statement->ledger->prior_sigma[slot]);
    double stretch = jm_max(mean[slot], JM_LEAST_STRETCH);
    estimate->primary = stream;
    estimate->fitted = jm_filter_corrected(shaped, mean[JM_SLOT_DELAY + stream], stretch);
    estimate->spacing = state->spacing;
    statement->trailing = mean[JM_SLOT_DELAY + stream];
    if (!long_lag)
        statement->trailing += stretch * (shaped.window / 2 + shaped.lag);
    statement->trailing = jm_max(0, statement->trailing);
    estimate->period_contradicted = fabs(measured.period / model->streams[stream].period - 1) > 0.2;
    /* A device that is slow to rise also makes its sensor seem slower, so that takes more. */
    double slower = jm_filter_memory(&estimate->fitted) / jm_filter_memory(&measured);
    estimate->shape_contradicted =
        shaped.average != measured.average || slower < 0.6 || slower > 2.7;
}

int jm_statement_draw_up(struct jm_ledger *ledger, const struct jm_model *model,
                         const struct jm_timeline *timeline, const struct jm_quantity *counted,
                         struct jm_estimate *estimate)
{
    struct statement statement = {.ledger = ledger, .estimate = estimate};
    jm_ledger_solve(ledger, &statement.posterior);

    describe_sensor(&statement, model, estimate);
    for (size_t w = 0; w < JM_WATCHES; w++) {
        estimate->watches[w] =
            evaluate(&statement, &ledger->watches[w].account, ledger->watches[w].missed);
        bound(&estimate->watches[w], JM_MISSING);
    }

    uint32_t count = (uint32_t)ledger->nodes.count;
    struct family *families = calloc(count, sizeof *families);
    struct jm_quantity **parts = calloc(count, sizeof(struct jm_quantity *));
    int status = families && parts ? JM_EXTEND(estimate->nodes, count) : jm_out_of_memory();
    struct jm_node_energy *nodes = estimate->nodes.at;
    for (uint32_t i = count; status == 0 && i-- > 0;) {
        struct jm_node_accounts *accounts = &ledger->nodes.at[i];
        uint32_t parent = timeline->parents.at[i];
        nodes[i].inclusive = evaluate(&statement, &accounts->inclusive, accounts->missed);
        nodes[i].exclusive = evaluate(&statement, &accounts->exclusive, accounts->missed);
        if (i == 0)
            continue;
        nodes[i].inclusive.flags |= accounts->shared ? JM_SHARED : 0;
        nodes[i].exclusive.flags |= accounts->shared ? JM_SHARED : 0;
        ledger->nodes.at[parent].shared |= accounts->shared;
        ledger->nodes.at[parent].missed |= accounts->missed;
        families[i].next_sibling = families[parent].first_child;
        families[parent].first_child = i;
    }
    for (uint32_t i = 0; status == 0 && i < count; i++) {
        if (i == 0 && counted)
            nodes[0].inclusive = *counted;
        if (i == 0)
            bound(&nodes[0].inclusive, JM_MISSING);
        settle_children(ledger, nodes, families, i, parts);
        nodes[i].share = share_of(nodes[i].inclusive, ledger->nodes.at[i].others_share);
    }
    free(families);
    free(parts);
    return status;
}
