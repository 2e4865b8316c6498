/* Charges a solved block's energy to the accounts of the regions that ran in it. */
#include "estimate/block.h"

#include "base/number.h"
#include "estimate/matrix.h"

#include <string.h>

/* Only the regions with the most time get a target of their own, which bounds the cost. */
enum target_index {
    WHOLE_SPAN,
    NO_REGION,
    COUNTED, /* the time between a counter's first and last update */
    FIRST_WATCH,
    POOL = FIRST_WATCH + JM_WATCHES,
    FIRST_REGION_TARGET,
    MAX_TARGETS = 64
};

/* A node's targets. POOL stands for none. */
struct membership {
    uint64_t inside; /* bits of the targets that its innermost time belongs to */
    uint8_t inclusive, exclusive;
};

struct charging {
    struct jm_block *block;
    struct membership *members;
    struct jm_target *targets;
    size_t count;
    struct jm_account accounts[MAX_TARGETS];
};

static uint64_t bit(size_t target)
{
    return (uint64_t)1 << target;
}

/* Nodes with slots come first. The parents with the most time get the targets that remain. */
static int choose_targets(struct charging *charging)
{
    struct jm_block *block = charging->block;
    const struct jm_block_node *nodes = block->nodes.at;
    size_t count = block->nodes.count, parents = 0;
    double *seconds = jm_block_allocate(block, count, sizeof *seconds);
    struct membership *members = jm_block_allocate(block, count, sizeof *members);
    if (!seconds || !members)
        return -ENOMEM;
    charging->members = members;
    charging->count = FIRST_REGION_TARGET;
    for (size_t i = 1; i < count; i++) {
        bool own = nodes[i].slot != JM_SLOT_POOL && nodes[i].own_seconds > 0;
        members[i].exclusive = (uint8_t)(own ? charging->count++ : POOL);
        if (nodes[i].subtree_seconds > nodes[i].own_seconds)
            seconds[parents++] = nodes[i].subtree_seconds;
    }
    jm_sort_doubles(seconds, parents);
    size_t room = MAX_TARGETS - charging->count;
    double least = parents > room ? seconds[parents - room] : 0;
    for (size_t i = 1; i < count; i++) {
        bool parent = nodes[i].subtree_seconds > nodes[i].own_seconds;
        bool own = parent && nodes[i].subtree_seconds >= least && charging->count < MAX_TARGETS;
        members[i].inclusive = (uint8_t)(own      ? charging->count++
                                         : parent ? POOL
                                                  : members[i].exclusive);
        members[i].inside = members[nodes[i].parent].inside | (own ? bit(members[i].inclusive) : 0);
    }
    for (size_t i = 1; i < count; i++)
        members[i].inside |= bit(members[i].exclusive);

    charging->targets = jm_block_allocate(block, charging->count, sizeof *charging->targets);
    double *bins = jm_block_allocate(block, charging->count * block->bins, sizeof *bins);
    if (!charging->targets || !bins)
        return -ENOMEM;
    for (size_t t = 0; t < charging->count; t++)
        charging->targets[t].bin_seconds = &bins[t * block->bins];
    return 0;
}

static uint64_t targets_of(const struct charging *charging, const struct jm_presence *presence)
{
    return charging->members[charging->block->ledger->nodes.at[presence->node].index].inside;
}

static void add_alone(struct jm_target *target, size_t bin, size_t slot, double seconds)
{
    target->bin_seconds[bin] += seconds;
    target->slot_seconds[JM_SLOT_BASE] += seconds;
    target->slot_seconds[slot] += seconds;
}

/* How much of a cell the lane at `first` spends in a target. Sets `end` to the next lane. */
static double lane_inside(const struct charging *charging, const struct jm_cell *cell,
                          size_t target, size_t first, size_t *end)
{
    double threads = 0;
    for (*end = first;
         *end < cell->count && cell->presences[*end].lane == cell->presences[first].lane; ++*end) {
        if (targets_of(charging, &cell->presences[*end]) & bit(target))
            threads += cell->presences[*end].threads;
    }
    return threads;
}

/* Where lanes move within a cell, how far they overlap is not known: that becomes doubt. */
static void add_concurrent(struct charging *charging, const struct jm_cell *cell, size_t t,
                           double all_threads, double watts)
{
    const struct jm_block *block = charging->block;
    struct jm_target *target = &charging->targets[t];
    double seconds = cell->end - cell->begin, threads = 0, busiest = 0;
    for (size_t first = 0, end; first < cell->count; first = end) {
        double inside = lane_inside(charging, cell, t, first, &end);
        threads += inside;
        busiest = jm_max(busiest, jm_min(inside, 1));
    }
    double any = (busiest + jm_min(threads, 1)) / 2;
    target->bin_seconds[cell->bin] += any * seconds;
    target->slot_seconds[JM_SLOT_BASE] += any * seconds;
    target->doubt += (any - busiest) * seconds * watts / JM_95_PERCENT;
    target->others_share += jm_max(0, any - cell->busy * threads / all_threads) * seconds * watts;
    for (size_t first = 0, end; first < cell->count; first = end) {
        double inside = lane_inside(charging, cell, t, first, &end);
        double meanwhile = cell->presences[first].lane == JM_STEADY_LANES || inside >= 1
                               ? any
                               : (any - inside) / (1 - inside);
        for (size_t i = first; i < end; i++) {
            const struct jm_presence *presence = &cell->presences[i];
            target->slot_seconds[jm_block_node(block, presence->node)->slot] +=
                seconds * presence->threads *
                (targets_of(charging, presence) & bit(t) ? 1 : meanwhile);
        }
    }
}

static void add_regions(struct charging *charging, const struct jm_cell *cell)
{
    struct jm_block *block = charging->block;
    double seconds = cell->end - cell->begin, threads = 0;
    uint64_t present = 0;
    for (size_t i = 0; i < cell->count; i++) {
        const struct jm_presence *presence = &cell->presences[i];
        uint64_t inside = targets_of(charging, presence);
        present |= inside;
        threads += presence->threads;
        for (; inside && !cell->concurrent; inside &= inside - 1)
            add_alone(&charging->targets[__builtin_ctzll(inside)], cell->bin,
                      jm_block_node(block, presence->node)->slot, seconds * presence->threads);
    }
    if (!cell->concurrent)
        return;
    double watts = jm_max(0, jm_cell_watts(block, cell));
    for (; present; present &= present - 1)
        add_concurrent(charging, cell, (size_t)__builtin_ctzll(present), threads, watts);
    /* Within one fine slice, a lane that only hands over to another overlaps with nothing. */
    if (threads > 1.001 || seconds > 4 * JM_FINEST_SLICE) {
        block->ledger->concurrent = true;
        for (size_t i = 0; i < cell->count; i++)
            block->ledger->nodes.at[cell->presences[i].node].shared = true;
    }
}

static void fill_targets(struct charging *charging)
{
    struct jm_block *block = charging->block;
    struct jm_target *targets = charging->targets;
    for (size_t c = 0; c < block->cells.count; c++) {
        const struct jm_cell *cell = &block->cells.at[c];
        double seconds = cell->end - cell->begin;
        if (jm_cell_within(cell, block->counter_from, block->counter_to))
            jm_target_add_cell(&targets[COUNTED], block, cell, seconds);
        if (!jm_cell_within(cell, block->from, block->until) || cell->idle_slot == JM_SLOT_BEYOND)
            continue;
        jm_target_add_cell(&targets[WHOLE_SPAN], block, cell, seconds);
        add_alone(&targets[NO_REGION], cell->bin, cell->idle_slot, seconds * (1 - cell->busy));
        add_regions(charging, cell);
        for (size_t w = 0; w < JM_WATCHES && cell->count > 0; w++) {
            const struct jm_watch *watch = &block->ledger->watches[w];
            double watched = jm_overlap(cell->begin, cell->end, watch->begin, watch->end);
            if (watched > 0)
                add_alone(&targets[FIRST_WATCH + w], cell->bin, jm_block_node(block, 1)->slot,
                          watched);
        }
    }
}

/* Adds up the steps of power at the edges of visits. Entering and leaving each count half. */
static int add_onsets(struct charging *charging)
{
    struct jm_block *block = charging->block;
    const double *edges = block->bin_edges.at;
    double *joules = jm_block_allocate(block, block->bins, sizeof *joules);
    if (!joules)
        return -ENOMEM;
    for (size_t c = 0; c < block->cells.count; c++) {
        const struct jm_cell *cell = &block->cells.at[c];
        joules[cell->bin] += jm_cell_watts(block, cell) * (cell->end - cell->begin);
    }
    for (size_t i = 0; i < block->visits.count; i++) {
        size_t bin = block->visits.at[i].first_bin;
        if (bin == 0 || bin == block->bins)
            continue;
        double width = edges[bin + 1] - edges[bin], width_before = edges[bin] - edges[bin - 1];
        double rise = joules[bin] / width - joules[bin - 1] / width_before;
        for (size_t t = 0; t < charging->count; t++) {
            const double *seconds = charging->targets[t].bin_seconds;
            double entered = seconds[bin] / width - seconds[bin - 1] / width_before;
            charging->targets[t].onset_watts += rise * round(entered) / 2;
        }
    }
    return 0;
}

static int evaluate_targets(struct charging *charging)
{
    struct jm_block *block = charging->block;
    double *slopes = jm_block_allocate(block, charging->count * JM_SLOTS, sizeof *slopes);
    double *scratch = jm_block_allocate(block, block->rows, sizeof *scratch);
    if (!slopes || !scratch)
        return -ENOMEM;
    for (size_t t = 0; t < charging->count; t++) {
        if (charging->targets[t].slot_seconds[JM_SLOT_BASE] > 0)
            charging->accounts[t] =
                jm_target_account(&charging->targets[t], block, &slopes[t * JM_SLOTS], scratch);
    }

    /* What a counter counted is only shared out: the fit may not add to it or take from it. */
    const struct jm_account counted = charging->accounts[COUNTED];
    for (size_t t = 0; t < charging->count && counted.slopes; t++) {
        struct jm_account *account = &charging->accounts[t];
        if (t == COUNTED || !account->slopes)
            continue;
        double part = jm_min(1, account->seconds / counted.seconds);
        account->joules += part * (block->counter_joules - counted.joules);
        jm_add_scaled(account->slopes, counted.slopes, -part, JM_SLOTS);
    }
    return 0;
}

/* A region without a target is taken to draw what the pool does, give or take any level. */
static int charge(const struct charging *charging, struct jm_account *account, size_t target,
                  double seconds)
{
    const struct jm_block *block = charging->block;
    if (target != POOL)
        return jm_account_add(account, &charging->accounts[target], 1);
    const struct jm_account *like = &charging->accounts[POOL];
    if (like->seconds == 0)
        like = &charging->accounts[WHOLE_SPAN];
    if (seconds == 0 || like->seconds == 0)
        return 0;
    seconds = jm_min(seconds, charging->accounts[WHOLE_SPAN].seconds);
    double joules = seconds * jm_account_joules(like, &block->posterior) / like->seconds;
    account->joules += joules;
    account->plain += joules;
    account->seconds += seconds;
    account->doubt += seconds * jm_block_level_sigma(block);
    return 0;
}

static int charge_nodes(const struct charging *charging)
{
    const struct jm_block *block = charging->block;
    const struct jm_target *pool = &charging->targets[POOL];
    for (size_t i = 0; i < block->nodes.count; i++) {
        const struct jm_block_node *node = &block->nodes.at[i];
        struct jm_node_accounts *accounts = &block->ledger->nodes.at[node->node];
        size_t inclusive = i == 0 ? WHOLE_SPAN : charging->members[i].inclusive;
        size_t exclusive = i == 0 ? NO_REGION : charging->members[i].exclusive;
        if (charge(charging, &accounts->inclusive, inclusive, node->subtree_seconds) != 0 ||
            charge(charging, &accounts->exclusive, exclusive, node->own_seconds) != 0)
            return -ENOMEM;
        if (inclusive != POOL)
            accounts->others_share += charging->targets[inclusive].others_share;
        else if (pool->others_share > 0)
            accounts->others_share +=
                pool->others_share *
                jm_min(1, node->subtree_seconds / pool->slot_seconds[JM_SLOT_POOL]);
    }
    return 0;
}

int jm_block_charge(struct jm_block *block)
{
    struct charging charging = {.block = block};
    if (choose_targets(&charging) != 0)
        return -ENOMEM;
    fill_targets(&charging);
    if (add_onsets(&charging) != 0 || evaluate_targets(&charging) != 0 ||
        charge_nodes(&charging) != 0)
        return -ENOMEM;
    for (size_t w = 0; w < JM_WATCHES; w++) {
        struct jm_account *account = &charging.accounts[FIRST_WATCH + w];
        const struct jm_watch *watch = &block->ledger->watches[w];
        /* A call too short to be a visit has no basis for how it differs from the others. */
        if (account->seconds > 0 && watch->end - watch->begin < block->spacing / 3)
            account->variance +=
                jm_square(account->seconds) *
                block->group_variance[JM_GROUP_CALL + jm_block_node(block, 1)->slot];
        if (jm_account_add(&block->ledger->watches[w].account, account, 1) != 0)
            return -ENOMEM;
    }
    return 0;
}
