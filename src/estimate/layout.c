/* Cuts a block's time into cells, visits and bins, and gives its main regions their slots. */
#include "estimate/block.h"

#include "base/number.h"

#include <stdlib.h>

void *jm_block_allocate(struct jm_block *block, size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (memory && JM_APPEND(block->allocations, memory) == 0)
        return memory;
    free(memory);
    jm_error_set("out of memory");
    return NULL;
}

void jm_block_free(struct jm_block *block)
{
    for (size_t i = 0; i < block->allocations.count; i++)
        free(block->allocations.at[i]);
    free(block->allocations.at);
    free(block->nodes.at);
    free(block->cells.at);
    free(block->visits.at);
    free(block->bin_edges.at);
    free(block->pulses.at);
    free(block->bases.at);
    free(block->values.at);
}

static void find_extent(struct jm_block *block)
{
    double slack = 0.25 * block->spacing;
    block->begin = block->from;
    block->end = block->until;
    block->scale = 1e-3;
    for (size_t k = 0; k < block->rows; k++) {
        const struct jm_observation *row = &block->observations[k];
        struct jm_filter filter = jm_filter_shaped(&block->filters[row->stream],
                                                   block->ledger->streams[row->stream].shape);
        double memory = jm_min(jm_filter_memory(&filter), (filter.average + 1) * filter.period);
        double earliest = filter.counter ? row->begin : row->end - memory;
        block->begin = jm_min(block->begin, earliest - filter.delay - slack);
        block->end = jm_max(block->end, row->end - filter.delay + slack);
        block->scale = jm_max(block->scale, row->watts);
    }
}

/* Halfway between lanes that overlap as much as they can and as little as they can. */
static float busy_fraction(const struct jm_presence *presences, size_t count)
{
    double all = 0, lane = 0, busiest = 0;
    for (size_t i = 0; i < count; i++) {
        lane =
            (i > 0 && presences[i].lane == presences[i - 1].lane ? lane : 0) + presences[i].threads;
        all += presences[i].threads;
        busiest = jm_max(busiest, lane);
    }
    return (float)((jm_min(busiest, 1) + jm_min(all, 1)) / 2);
}

static int add_clipped(struct jm_block *block, struct jm_cell cell, double from, double until)
{
    cell.begin = jm_max(jm_max(cell.begin, from), block->begin);
    cell.end = jm_min(jm_min(cell.end, until), block->end);
    return cell.end > cell.begin ? JM_APPEND(block->cells, cell) : 0;
}

static int add_idle(struct jm_block *block, double begin, double end)
{
    const struct jm_timeline *timeline = block->timeline;
    bool pause = end - begin < 2.5 * jm_max(block->spacing, 0.02);
    struct jm_cell cell = {.begin = begin, .end = end, .idle_slot = JM_SLOT_BEYOND, .steady = true};
    if (end <= begin)
        return 0;
    if (add_clipped(block, cell, -INFINITY, timeline->begin) != 0)
        return -ENOMEM;
    cell.idle_slot = pause ? JM_SLOT_PAUSE : JM_SLOT_IDLE;
    if (add_clipped(block, cell, timeline->begin, timeline->end) != 0)
        return -ENOMEM;
    cell.idle_slot = JM_SLOT_BEYOND;
    return add_clipped(block, cell, timeline->end, INFINITY);
}

static int list_cells(struct jm_block *block)
{
    const struct jm_timeline *timeline = block->timeline;
    size_t i = jm_timeline_search(timeline, block->begin);
    double idle_since = i > 0 ? timeline->slices.at[i - 1].end : timeline->forgotten_end;
    for (; i < timeline->slices.count && idle_since < block->end; i++) {
        const struct jm_slice *slice = &timeline->slices.at[i];
        const struct jm_presence *presences = &timeline->presences.at[slice->first];
        struct jm_cell cell = {.begin = slice->begin,
                               .end = slice->end,
                               .presences = presences,
                               .count = slice->count,
                               .busy = busy_fraction(presences, slice->count),
                               .idle_slot = JM_SLOT_PAUSE,
                               .steady = slice->steady,
                               .concurrent = slice->concurrent};
        if (add_idle(block, idle_since, slice->begin) != 0 ||
            add_clipped(block, cell, -INFINITY, INFINITY) != 0)
            return -ENOMEM;
        idle_since = slice->end;
    }
    return add_idle(block, idle_since, INFINITY);
}

/* Lists a node, and those of its ancestors that are not yet listed. */
static int enrol(struct jm_block *block, uint32_t node)
{
    struct jm_ledger *ledger = block->ledger;
    for (; ledger->nodes.at[node].block != ledger->blocks;
         node = block->timeline->parents.at[node]) {
        ledger->nodes.at[node].block = ledger->blocks;
        ledger->nodes.at[node].index = (uint32_t)block->nodes.count;
        if (JM_APPEND(block->nodes, (struct jm_block_node){.node = node}) != 0)
            return -ENOMEM;
    }
    return 0;
}

static int by_node(const void *left, const void *right)
{
    const struct jm_block_node *a = left, *b = right;
    return (a->node > b->node) - (a->node < b->node);
}

static int list_nodes(struct jm_block *block)
{
    if (enrol(block, 0) != 0)
        return -ENOMEM;
    for (size_t c = 0; c < block->cells.count; c++) {
        const struct jm_cell *cell = &block->cells.at[c];
        double charged = jm_overlap(cell->begin, cell->end, block->from, block->until);
        for (size_t i = 0; i < cell->count; i++) {
            if (enrol(block, cell->presences[i].node) != 0)
                return -ENOMEM;
            struct jm_block_node *node = jm_block_node(block, cell->presences[i].node);
            node->seconds += (cell->end - cell->begin) * cell->presences[i].threads;
            node->own_seconds += charged * cell->presences[i].threads;
        }
    }
    struct jm_block_node *nodes = block->nodes.at;
    qsort(nodes, block->nodes.count, sizeof *nodes, by_node);
    for (uint32_t i = 0; i < block->nodes.count; i++) {
        struct jm_node_accounts *accounts = block->ledger->nodes.at;
        accounts[nodes[i].node].index = i;
        nodes[i].parent = accounts[block->timeline->parents.at[nodes[i].node]].index;
    }
    for (size_t i = block->nodes.count; i-- > 0;) {
        nodes[i].subtree_seconds += nodes[i].own_seconds;
        if (i > 0)
            nodes[nodes[i].parent].subtree_seconds += nodes[i].subtree_seconds;
    }
    return 0;
}

/* A node that has a slot keeps it against near equals, since losing it loses what was learned. */
static double claim(const struct jm_block *block, const struct jm_block_node *node)
{
    return node->seconds * (block->ledger->nodes.at[node->node].slot ? 4 : 1);
}

static int assign_slots(struct jm_block *block)
{
    struct jm_ledger *ledger = block->ledger;
    size_t count = block->nodes.count;
    double *claims = jm_block_allocate(block, count, sizeof *claims);
    if (!claims)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++)
        claims[i] = claim(block, &block->nodes.at[i]);
    jm_sort_doubles(claims, count);
    double refused = count > JM_REGION_SLOTS ? claims[count - JM_REGION_SLOTS - 1] : 0;

    for (size_t i = 0; i < count; i++) {
        struct jm_block_node *node = &block->nodes.at[i];
        node->slot =
            claim(block, node) > refused ? (size_t)ledger->nodes.at[node->node].slot : JM_SLOT_POOL;
        if (node->slot >= JM_SLOT_REGIONS)
            ledger->slot_used_in[node->slot] = ledger->blocks;
    }
    for (size_t i = 0; i < count; i++) {
        struct jm_block_node *node = &block->nodes.at[i];
        if (node->slot == 0) {
            jm_ledger_assign_slot(ledger, node->node);
            node->slot = (size_t)ledger->nodes.at[node->node].slot;
        }
    }
    return 0;
}

static int add_pulse(struct jm_block *block, double begin, double end, float height, size_t slot)
{
    if (slot < JM_SLOTS)
        block->uses_slot[slot] = true;
    return JM_APPEND(block->pulses, (struct jm_pulse){begin, end, height, (uint32_t)slot});
}

static int list_pulses_and_visits(struct jm_block *block)
{
    int status = add_pulse(block, -INFINITY, block->begin, 1, JM_COLUMN_EARLIER);
    block->uses_slot[JM_SLOT_BASE] = true;
    for (size_t c = 0; c < block->cells.count && status == 0; c++) {
        const struct jm_cell *cell = &block->cells.at[c];
        float pooled = 0;
        size_t slot = cell->idle_slot;
        if (!cell->steady && cell->end - cell->begin > 4 * JM_FINEST_SLICE)
            block->blurred += (cell->end - cell->begin) / (block->end - block->begin);
        for (size_t i = 0; i < cell->count && status == 0; i++) {
            slot = jm_block_node(block, cell->presences[i].node)->slot;
            if (slot == JM_SLOT_POOL)
                pooled += cell->presences[i].threads;
            else
                status = add_pulse(block, cell->begin, cell->end, cell->presences[i].threads, slot);
        }
        if (status == 0 && pooled > 0)
            status = add_pulse(block, cell->begin, cell->end, pooled, JM_SLOT_POOL);
        if (status == 0 && cell->busy < 1)
            status = add_pulse(block, cell->begin, cell->end, 1 - cell->busy, cell->idle_slot);
        if (status == 0 && cell->steady && cell->end - cell->begin >= block->spacing / 3)
            status =
                JM_APPEND(block->visits, (struct jm_visit){cell->begin, cell->end, slot, 0, 0});
    }
    return status;
}

/* Variation is constant within a bin. Bins end where updates, their windows and visits do. */
static int choose_bins(struct jm_block *block)
{
    if (JM_RESERVE(block->bin_edges, 2 * (block->rows + block->visits.count) + 3) != 0)
        return -ENOMEM;
    double *edges = block->bin_edges.at;
    size_t count = 0;
    for (size_t k = 0; k < block->rows; k++) {
        const struct jm_observation *row = &block->observations[k];
        const struct jm_filter *filter = &block->filters[row->stream];
        double seen = filter->window + 2 * filter->lag;
        if (row->stream == block->ledger->primary)
            edges[count++] = row->end - filter->delay;
        if (row->stream == block->ledger->primary && k == 0)
            edges[count++] = row->begin - filter->delay;
        if (!filter->counter && seen < 0.7 * block->spacing)
            edges[count++] = row->end - filter->delay - seen;
        else if (row->stream == block->ledger->primary && block->spacing > 0.05)
            edges[count++] = (row->begin + row->end) / 2 - filter->delay;
    }
    for (size_t i = 0; i < block->visits.count; i++) {
        edges[count++] = block->visits.at[i].begin;
        edges[count++] = block->visits.at[i].end;
    }
    edges[count++] = block->begin;
    edges[count++] = block->end;
    jm_sort_doubles(edges, count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        double edge = jm_clamp(edges[i], block->begin, block->end);
        if (kept == 0 || edge - edges[kept - 1] > 1e-3 * block->spacing)
            edges[kept++] = edge;
    }
    edges[kept - 1] = block->end;
    block->bin_edges.count = kept;
    block->bins = kept - 1;

    size_t bin = 0;
    for (size_t i = 0; i < block->visits.count; i++) {
        struct jm_visit *visit = &block->visits.at[i];
        while (bin < block->bins && edges[bin] + edges[bin + 1] < 2 * visit->begin)
            bin++;
        visit->first_bin = bin;
        while (bin < block->bins && edges[bin] + edges[bin + 1] < 2 * visit->end)
            bin++;
        visit->end_bin = bin;
    }
    return 0;
}

/* Splits the cells at the bins' edges and wherever an account begins or ends. */
static int split_cells(struct jm_block *block)
{
    const double limits[] = {block->from, block->until, block->counter_from, block->counter_to};
    size_t whole = block->cells.count;
    size_t added = block->bins + JM_COUNT_OF(limits);
    if (JM_EXTEND(block->cells, whole + added) != 0)
        return -ENOMEM;
    /* Working backwards lets this be done in place. */
    struct jm_cell *cells = block->cells.at;
    size_t first = whole + added;
    size_t bin = block->bins - 1;
    for (size_t c = whole; c-- > 0;) {
        for (struct jm_cell rest = cells[c]; rest.end > rest.begin;) {
            while (bin > 0 && block->bin_edges.at[bin] >= rest.end)
                bin--;
            double cut = jm_max(rest.begin, block->bin_edges.at[bin]);
            for (size_t i = 0; i < JM_COUNT_OF(limits); i++)
                cut = limits[i] > cut && limits[i] < rest.end ? limits[i] : cut;
            cells[--first] = rest;
            cells[first].begin = rest.end = cut;
            cells[first].bin = (uint32_t)bin;
        }
    }
    JM_DROP_FIRST(block->cells, first);
    return 0;
}

int jm_block_lay_out(struct jm_block *block)
{
    block->ledger->blocks++;
    find_extent(block);
    if (list_cells(block) != 0 || list_nodes(block) != 0)
        return -ENOMEM;
    block->quiet = block->quiet && block->cells.count == 1 && block->cells.at[0].steady;
    if (block->quiet)
        return 0;
    block->repeats = block->cells.count >= 8;
    if (assign_slots(block) != 0 || list_pulses_and_visits(block) != 0 || choose_bins(block) != 0)
        return -ENOMEM;
    return split_cells(block);
}
