/* A block with no edge needs no fit: its energy all goes to whatever was open. */
#include "estimate/block.h"

#include "base/number.h"

struct series {
    const struct jm_block *block;
    struct jm_filter filter;
    size_t rows[JM_MAX_BLOCK_UPDATES];
    size_t count, first_new, end_new;
};

static const struct jm_observation *row_at(const struct series *series, size_t i)
{
    return &series->block->observations[series->rows[i < series->count ? i : series->count - 1]];
}

static void list_primary_rows(const struct jm_block *block, struct series *series)
{
    int stream = block->ledger->primary;
    series->block = block;
    series->count = series->first_new = series->end_new = 0;
    series->filter =
        jm_filter_shaped(&block->filters[stream], block->ledger->streams[stream].shape);
    for (size_t k = 0; k < block->rows; k++) {
        if (block->observations[k].stream != stream)
            continue;
        series->rows[series->count++] = k;
        series->first_new += k < block->first_new_row;
        series->end_new += k < block->end_new_row;
    }
}

/* The power between two updates, with the filter undone to first order (Burtscher's correction). */
static double corrected_watts(const struct series *series, size_t i)
{
    const struct jm_filter *filter = &series->filter;
    double seconds = row_at(series, i)->end - row_at(series, i)->begin;
    if (filter->counter)
        return row_at(series, i)->watts;
    double averaging = (filter->average - 1) * filter->period / 2;
    size_t later = i + (size_t)(averaging / series->block->spacing);
    double behind = filter->window / 2 + filter->lag + fmod(averaging, series->block->spacing);
    double rise = row_at(series, later)->watts - row_at(series, later > 0 ? later - 1 : 0)->watts;
    return row_at(series, later)->watts + rise * (behind / seconds - 0.5);
}

static double half_mean_square_step(const struct series *series, size_t distance)
{
    double sum = 0;
    for (size_t i = distance; i < series->count; i++)
        sum += jm_square(row_at(series, i)->watts - row_at(series, i - distance)->watts);
    return sum / (double)(2 * series->count);
}

/* Of the mean power between two updates: the sensor's noise, and the time that it does not see. */
static double watts_variance(const struct series *series)
{
    const struct jm_filter *filter = &series->filter;
    const struct jm_block *block = series->block;
    if (filter->counter)
        return jm_square(JM_COUNTER_NOISE * block->scale);
    double span = filter->average * filter->period;
    double updates = jm_clamp(span / block->spacing, 1, filter->average);
    double seen =
        jm_min(1, filter->average * (filter->window + 2 * filter->lag) / updates / block->spacing);
    double rough = half_mean_square_step(series, 1) * updates * updates;
    double slow = jm_max(rough, half_mean_square_step(series, 3) * updates);
    return (1 - seen) * slow + seen * jm_min(rough, jm_square(0.03 * block->scale)) +
           jm_square(JM_COUNTER_NOISE * block->scale);
}

static void add_part(struct jm_account *account, const struct jm_account *whole, double part)
{
    account->joules += part * whole->joules;
    account->plain += part * whole->joules;
    account->variance += part * whole->variance;
    account->seconds += part * whole->seconds;
}

static struct jm_account integrate(const struct jm_block *block)
{
    struct series series;
    list_primary_rows(block, &series);
    double variance = watts_variance(&series);
    struct jm_account whole = {.seconds = block->until - block->from};
    double begin = block->from;
    for (size_t i = series.first_new; i < series.end_new; i++) {
        struct jm_piece piece = {begin, row_at(&series, i)->end - series.filter.delay,
                                 corrected_watts(&series, i), JM_95_PERCENT * sqrt(variance), 0};
        whole.joules += piece.watts * (piece.end - begin);
        whole.variance += variance * jm_square(piece.end - begin);
        piece.watts = piece.region_watts = jm_max(0, piece.watts);
        if (block->sink->piece)
            block->sink->piece(block->sink->arg, &piece);
        begin = piece.end;
    }
    if (!isnan(block->counter_joules))
        whole.joules = block->counter_joules;
    return whole;
}

void jm_block_charge_quiet(struct jm_block *block)
{
    struct jm_ledger *ledger = block->ledger;
    const struct jm_cell *cell = &block->cells.at[0];
    struct jm_account whole = integrate(block);
    if (cell->idle_slot == JM_SLOT_BEYOND)
        return;
    double thread_seconds = block->nodes.at[0].subtree_seconds;
    ledger->concurrent |= cell->concurrent;
    for (size_t i = 0; i < block->nodes.count; i++) {
        const struct jm_block_node *node = &block->nodes.at[i];
        struct jm_node_accounts *accounts = &ledger->nodes.at[node->node];
        add_part(&accounts->inclusive, &whole, 1);
        if (node->own_seconds > 0 || cell->count == 0)
            add_part(&accounts->exclusive, &whole, 1);
        if (cell->concurrent && i > 0) {
            accounts->shared = true;
            accounts->others_share += whole.joules * (1 - node->subtree_seconds / thread_seconds);
        }
    }
    for (size_t w = 0; w < JM_WATCHES && cell->count > 0; w++) {
        struct jm_watch *watch = &ledger->watches[w];
        add_part(&watch->account, &whole,
                 jm_overlap(block->from, block->until, watch->begin, watch->end) / whole.seconds);
    }
}
