/* Chooses the updates of the next block. */
#include "estimate/block.h"

#include "base/number.h"

#include <stdlib.h>

/* Beyond the first and last update, power is extrapolated over at most this many of them. */
static const double EXTRAPOLATED_UPDATES = 1.5;

struct stream {
    struct jm_grid grid;
    struct jm_filter filter;
    jm_updates updates;
};

struct size {
    size_t core, margin;
};

/* Cost grows with the cube of the size. A lag can only be learned from a block longer than it. */
static struct size block_size(const struct jm_filter *model, int shape, double spacing)
{
    struct jm_filter filter = jm_filter_shaped(model, shape);
    double memory = ((filter.average - 1) * filter.period + jm_min(filter.lag, 0.25)) / spacing;
    return (struct size){(size_t)jm_clamp(2 * filter.lag / spacing, 40, 112),
                         (size_t)jm_clamp(memory + 4, 4, 36)};
}

double jm_block_seconds(const struct jm_ledger *ledger, const struct jm_model *model)
{
    const struct jm_stream_state *state = &ledger->streams[ledger->primary];
    struct jm_filter filter = jm_filter_with_period(model->streams[ledger->primary], state->period);
    double spacing = jm_max(state->spacing, filter.period);
    struct size size = block_size(&filter, state->shape, spacing);
    return (double)(size.core + size.margin) * spacing;
}

static int list_updates(struct stream *stream, struct jm_block *block,
                        const struct jm_readings *readings, int index, double from, size_t limit)
{
    const jm_runs *runs = &readings->runs[index];
    struct jm_stream_state *state = &block->ledger->streams[index];
    size_t first = 0;
    while (first + 1 < runs->count && runs->at[first + 1].seen <= from)
        first++;
    struct jm_filter expected = readings->model.streams[index];
    stream->grid = jm_grid_find(&runs->at[first], runs->count - first, &expected);
    if (stream->grid.changes < 8 && state->period > 0) {
        expected.period = state->period;
        expected.guessed = false;
        stream->grid = jm_grid_find(&runs->at[first], runs->count - first, &expected);
    }
    if (stream->grid.changes >= 8)
        state->period = stream->grid.period;
    state->spacing = stream->grid.spacing;
    stream->filter = jm_filter_with_period(readings->model.streams[index], stream->grid.period);
    block->filters[index] = stream->filter;
    block->phase_sigma[index] = stream->grid.phase_sigma;
    return jm_updates_list(&runs->at[first], runs->count - first, &stream->grid,
                           stream->filter.counter, from, limit, &stream->updates);
}

/* When the time ends that an update reports on. */
static double reported_time(const struct stream *stream, size_t i)
{
    return stream->updates.at[i].time - stream->filter.delay;
}

/* How many updates report on time up to `time`, give or take the error of their grid. */
static size_t count_until(const struct stream *stream, double time)
{
    size_t count = 0;
    while (count < stream->updates.count &&
           reported_time(stream, count) <= time + 0.3 * stream->grid.period)
        count++;
    return count;
}

static struct jm_observation observe(const struct stream *stream, size_t i, int index)
{
    const struct jm_update *update = &stream->updates.at[i];
    struct jm_update previous = {update->time - stream->grid.spacing, update->jitter, 0};
    if (i > 0)
        previous = update[-1];
    double watts = stream->filter.counter
                       ? (update->value - previous.value) / (update->time - previous.time)
                       : update->value;
    return (struct jm_observation){previous.time,  update->time, previous.jitter,
                                   update->jitter, watts,        index};
}

static int by_end(const void *left, const void *right)
{
    const struct jm_observation *a = left, *b = right;
    return a->end != b->end ? (a->end > b->end) - (a->end < b->end) : a->stream - b->stream;
}

/*
 * A counter may only add up the sensor's short glimpses, and then it is no better than they are.
 * It shows in a counter that follows every jump of the glimpses, where a mean would not.
 */
static bool counter_sums_glimpses(const struct jm_block *block, size_t counter_rows)
{
    const struct jm_filter *power = &block->filters[1];
    const struct jm_observation *rows = block->observations;
    double jumps = 0, largest = 0, mismatch = 0, level = 0;
    size_t g = counter_rows + 1;
    for (size_t k = 1; k < counter_rows; k++) {
        while (g < block->rows && rows[g].end < rows[k].end - power->period / 2)
            g++;
        if (g >= block->rows || rows[g].end > rows[k].end + power->period / 2)
            continue;
        double jump = jm_square(rows[g].watts - rows[g - 1].watts);
        jumps += jump;
        largest = jm_max(largest, jump);
        mismatch +=
            jm_square(rows[k].watts - rows[k - 1].watts - rows[g].watts + rows[g - 1].watts);
        level = jm_max(level, rows[g].watts);
    }
    return largest > jm_square(0.1 * level) && jumps > 1.5 * largest && mismatch < 0.003 * jumps;
}

static int add_second_stream(struct jm_block *block, struct stream *second,
                             const struct jm_readings *readings)
{
    const struct jm_filter *model = &readings->model.streams[1];
    if (block->ledger->primary != 0 || readings->runs[1].count == 0 || model->average > 1 ||
        !jm_filter_glimpses(model))
        return 0;
    double from = block->observations[0].begin;
    double until = block->observations[block->rows - 1].end + 0.3 * block->spacing;
    if (list_updates(second, block, readings, 1, from, 16 * block->rows + 16) != 0)
        return -ENOMEM;
    size_t count = count_until(second, until), first_rows = block->rows;
    size_t stride = 1 + count / (first_rows + first_rows / 2 + 3);
    for (size_t i = 0; i < count; i += stride)
        block->observations[block->rows++] = observe(second, i, 1);
    block->has_stream[1] = count > 0;
    if (stride == 1 && counter_sums_glimpses(block, first_rows))
        block->ledger->primary = 1;
    qsort(block->observations, block->rows, sizeof *block->observations, by_end);
    return 0;
}

static void send_updates(const struct jm_block *block, const struct stream *stream, int index,
                         double after, double until)
{
    for (size_t i = 0; block->sink->update && i < stream->updates.count; i++) {
        if (stream->updates.at[i].time > after && stream->updates.at[i].time <= until)
            block->sink->update(block->sink->arg, index, &stream->updates.at[i]);
    }
}

/* Indices of the primary stream's updates: the new ones are [first_new, end_new). */
struct span {
    size_t first, first_new, end_new, end;
};

static enum jm_gathered choose_span(const struct jm_block *block, const struct stream *stream,
                                    double limit, bool finish, struct span *span)
{
    const struct jm_ledger *ledger = block->ledger;
    struct size size =
        block_size(&stream->filter, ledger->streams[ledger->primary].shape, stream->grid.spacing);
    size_t count = stream->updates.count;
    span->first_new = count_until(stream, ledger->position);
    span->end_new = span->first_new + size.core;
    span->end = span->end_new + size.margin;
    size_t behind = size.margin;
    bool full = span->end <= count && reported_time(stream, span->end_new - 1) < limit &&
                (finish || stream->updates.at[span->end - 1].time <= block->timeline->known_until);
    if (!full && !finish)
        return JM_NO_BLOCK;
    if (!full) {
        size_t needed = count_until(stream, limit + stream->filter.lag) + size.margin + 1;
        span->end = span->end_new = needed < count ? needed : count;
        if (span->end < span->first_new)
            span->end = span->end_new = span->first_new;
        /* A short last block borrows more of the past, to learn the noise from. */
        if (span->end - span->first_new < size.core)
            behind += (size.core - (span->end - span->first_new)) / 2;
    }
    size_t lowest = stream->filter.counter ? 1 : 0;
    span->first = span->first_new > behind + lowest ? span->first_new - behind : lowest;
    return span->end <= span->first ? JM_NO_BLOCK : full ? JM_FULL_BLOCK : JM_LAST_BLOCK;
}

static void set_limits(struct jm_block *block, const struct jm_readings *readings,
                       const struct stream *stream, const struct span *span, double limit)
{
    const struct jm_ledger *ledger = block->ledger;
    double reach = EXTRAPOLATED_UPDATES * block->spacing;
    double last = reported_time(stream, span->end_new - 1);
    block->from = ledger->position;
    if (span->first_new == 0)
        block->from =
            jm_max(block->from, reported_time(stream, 0) - (readings->after_break ? 0 : reach));
    block->until = block->quiet ? last : jm_min(limit, isinf(limit) ? last : last + reach);
    block->quiet &= span->first_new > 0;
    block->counter_from = block->counter_to = block->counter_joules = block->counter_value = NAN;
    if (!stream->filter.counter)
        return;
    size_t start = span->first_new > 0 ? span->first_new - 1 : 0;
    bool continues = !isnan(ledger->counter_value);
    block->counter_from = continues ? block->from : reported_time(stream, start);
    block->counter_to = last;
    block->counter_value = stream->updates.at[span->end_new - 1].value;
    block->counter_joules = block->counter_value -
                            (continues ? ledger->counter_value : stream->updates.at[start].value);
}

static int gather(struct jm_block *block, const struct jm_readings *readings, double limit,
                  bool finish, struct stream streams[JM_MAX_STREAMS])
{
    struct jm_ledger *ledger = block->ledger;
    int primary = ledger->primary;
    struct stream *stream = &streams[primary];
    if (readings->runs[primary].count == 0)
        return JM_NO_BLOCK;
    /* Polls may have been denser than expected, so the list may have to start later. */
    double from = ledger->position - 0.7 * jm_block_seconds(ledger, &readings->model);
    for (;;) {
        if (list_updates(stream, block, readings, primary, from, JM_MAX_BLOCK_UPDATES) != 0)
            return -ENOMEM;
        if (count_until(stream, ledger->position) < JM_MAX_BLOCK_UPDATES * 2 / 5)
            break;
        from = stream->updates.at[JM_MAX_BLOCK_UPDATES / 8].time;
    }
    struct span span;
    int gathered = (int)choose_span(block, stream, limit, finish, &span);
    if (gathered == JM_NO_BLOCK)
        return gathered;
    block->spacing = stream->grid.spacing;
    block->max_watts = readings->model.max_watts;
    block->shuffled = readings->model.shuffled;
    block->quiet = gathered == JM_FULL_BLOCK;
    set_limits(block, readings, stream, &span, limit);
    if (block->until <= block->from)
        return JM_NO_BLOCK;

    block->has_stream[primary] = true;
    block->observations =
        jm_block_allocate(block, 3 * (span.end - span.first) + 4, sizeof *block->observations);
    if (!block->observations)
        return -ENOMEM;
    for (size_t i = span.first; i < span.end; i++)
        block->observations[block->rows++] = observe(stream, i, primary);
    if (add_second_stream(block, &streams[1], readings) != 0)
        return -ENOMEM;

    double slack = 0.3 * stream->grid.period;
    double after =
        span.first_new > 0 ? stream->updates.at[span.first_new - 1].time + slack : -INFINITY;
    double until = stream->updates.at[span.end_new - 1].time + slack;
    for (size_t k = 0; k < block->rows; k++) {
        block->first_new_row += block->observations[k].end <= after;
        block->end_new_row += block->observations[k].end <= until;
    }
    for (int index = 0; index < JM_MAX_STREAMS && primary == ledger->primary; index++)
        send_updates(block, &streams[index], index, after, until);
    return gathered;
}

int jm_block_gather(struct jm_block *block, const struct jm_readings *readings, double limit,
                    bool finish)
{
    int gathered, primary;
    do {
        struct stream streams[JM_MAX_STREAMS] = {0};
        primary = block->ledger->primary;
        block->rows = block->first_new_row = block->end_new_row = 0;
        for (int index = 0; index < JM_MAX_STREAMS; index++) {
            block->filters[index] = readings->model.streams[index];
            block->has_stream[index] = false;
        }
        gathered = gather(block, readings, limit, finish, streams);
        for (int index = 0; index < JM_MAX_STREAMS; index++)
            free(streams[index].updates.at);
    } while (gathered >= 0 && primary != block->ledger->primary);
    return gathered;
}
