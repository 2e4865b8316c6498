#include "estimate/epoch.h"

#include "base/number.h"

#include <stdlib.h>

/* Of the period: how far an update's time may move when its grid is found anew. */
static const double GRID_SLACK = 0.3;

struct readout {
    struct jm_update_list list;
    struct jm_filter filter;
};

/* Indices of the primary readout's updates: the new ones are [first_new, end_new). */
struct range {
    size_t first, first_new, end_new, end;
};

static int list_updates(struct readout *readout, struct jm_ledger *ledger,
                        const struct jm_readings *readings, int index, double from, size_t limit)
{
    const struct jm_filter *model = &readings->options.model.readouts[index];
    int status = jm_updates_list(&readout->list, &readings->plateaus[index], model,
                                 ledger->periods[index], from, limit);
    ledger->periods[index] = readout->list.period;
    readout->filter = jm_filter_with_period(*model, readout->list.period);
    return status;
}

/* When the time ends that an update reports on. */
static double reported_time(const struct readout *readout, size_t i)
{
    return readout->list.updates.at[i].time - readout->filter.delay;
}

/* How many updates report on time up to `time`, give or take the error of their grid. */
static size_t count_until(const struct readout *readout, double time)
{
    size_t count = 0;
    while (count < readout->list.updates.count &&
           reported_time(readout, count) <= time + GRID_SLACK * readout->filter.period)
        count++;
    return count;
}

static size_t margin_of(const struct readout *readout)
{
    struct jm_filter slowest = jm_variant_of(&readout->filter, JM_LONG_LAG).filter;
    double memory = jm_max(jm_filter_memory(&readout->filter), jm_filter_memory(&slowest));
    return (size_t)jm_min(JM_MARGIN_UPDATES + memory / readout->list.spacing,
                          JM_MOST_MARGIN_UPDATES);
}

/* Marks the updates whose time holds an edge. `cursor` is an update at or before it. */
static size_t mark_edge(bool *edges, const struct readout *readout, size_t cursor, double time)
{
    size_t count = readout->list.updates.count;
    while (cursor < count && reported_time(readout, cursor) < time)
        cursor++;
    edges[cursor] |= time >= reported_time(readout, 0);
    return cursor;
}

static void mark_edges(bool *edges, const struct jm_epoch *epoch, const struct readout *readout)
{
    const struct jm_timeline *timeline = epoch->timeline;
    size_t count = readout->list.updates.count, cursor = 0;
    for (size_t i = 0; i < timeline->intervals.count && cursor < count; i++) {
        const struct jm_interval *interval = &timeline->intervals.at[i];
        if (interval->left_out & epoch->options->channel_bit)
            continue;
        cursor = mark_edge(edges, readout, cursor, interval->begin);
        size_t last = interval->end == timeline->watermark && interval->fraction == 1
                          ? cursor
                          : mark_edge(edges, readout, cursor, interval->end);
        for (size_t k = cursor; k < last && interval->fraction < 1; k++)
            edges[k] = true;
    }
    mark_edge(edges, readout, 0, timeline->begin);
    mark_edge(edges, readout, 0, timeline->end);
}

/*
 * Returns where the new updates end: a margin short of the next edge if they are quiet, or else a
 * margin after the last edge before a quiet stretch. SIZE_MAX if neither is seen before `known`.
 */
static size_t find_quiet_end(const bool *edges, size_t first_new, size_t known, size_t margin,
                             bool *quiet)
{
    size_t k = first_new > margin / 2 ? first_new - margin / 2 : 0;
    while (k < known && !edges[k])
        k++;
    *quiet = first_new > 0 && k >= first_new + margin + JM_LEAST_QUIET_UPDATES / 2;
    if (*quiet)
        return k - margin;
    for (size_t last = k = first_new; k < known; k++) {
        last = edges[k] ? k : last;
        if (k >= last + 2 * margin + JM_LEAST_QUIET_UPDATES)
            return last + margin;
    }
    return SIZE_MAX;
}

/* Where an epoch ends that has no quiet stretch to end at. */
static size_t find_full_end(const struct jm_epoch *epoch, const struct readout *readout,
                            size_t first_new, size_t margin)
{
    const struct jm_timeline *timeline = epoch->timeline;
    size_t updates = epoch->options->epoch_updates;
    bool is_first =
        epoch->ledger->updates < JM_FIRST_EPOCH_UPDATES / 2.0 && updates > JM_FIRST_EPOCH_UPDATES;
    size_t end = first_new + (is_first ? JM_FIRST_EPOCH_UPDATES : updates);
    size_t last = jm_timeline_count_before(timeline, epoch->ledger->position) + JM_EPOCH_INTERVALS;
    if (last >= timeline->intervals.count)
        return end;
    size_t crowded = count_until(readout, timeline->intervals.at[last].begin);
    crowded = crowded > first_new + margin ? crowded : first_new + margin;
    return crowded < end ? crowded : end;
}

static int choose_range(struct jm_epoch *epoch, const struct readout *readout, double limit,
                        bool finish, struct range *range)
{
    size_t count = readout->list.updates.count, margin = margin_of(readout), known = count;
    bool *edges = calloc(count + 1, sizeof *edges);
    if (!edges)
        return jm_out_of_memory();
    while (known > 0 && !finish &&
           readout->list.updates.at[known - 1].time > epoch->timeline->watermark)
        known--;
    size_t needed = count_until(readout, limit) + margin;
    known = needed < known ? needed : known;
    range->first_new = count_until(readout, epoch->ledger->position);
    mark_edges(edges, epoch, readout);
    size_t quiet_end = epoch->options->bins > 0
                           ? SIZE_MAX
                           : find_quiet_end(edges, range->first_new, known, margin, &epoch->quiet);
    size_t full_end = find_full_end(epoch, readout, range->first_new, margin);
    free(edges);

    range->end_new = quiet_end < full_end ? quiet_end : full_end;
    range->end = range->end_new + margin;
    bool full = range->end <= known && reported_time(readout, range->end_new - 1) < limit;
    if (!full && !finish)
        return JM_NO_EPOCH;
    if (!full) {
        range->end = range->end_new = known > range->first_new ? known : range->first_new;
        epoch->quiet = false;
    }
    size_t lowest = readout->filter.counter ? 1 : 0;
    range->first = range->first_new > margin + lowest ? range->first_new - margin : lowest;
    epoch->needed_from = range->end_new > margin + 2
                             ? readout->list.updates.at[range->end_new - margin - 3].time
                             : epoch->ledger->needed_from;
    return range->end <= range->first ? JM_NO_EPOCH : full ? JM_FULL_EPOCH : JM_LAST_EPOCH;
}

static int add_row(struct jm_epoch *epoch, const struct readout *readout, size_t i, size_t back,
                   int index)
{
    const struct jm_update *update = &readout->list.updates.at[i];
    struct jm_update previous = {update->time - readout->list.spacing, update->jitter, 0, false};
    if (i >= back)
        previous = *(update - back);
    double watts = readout->filter.counter
                       ? (update->value - previous.value) / (update->time - previous.time)
                       : update->value;
    return JM_APPEND(epoch->rows,
                     (struct jm_observation){previous.time, update->time, previous.jitter,
                                             update->jitter, watts, index, update->repeated});
}

static int by_end(const void *left, const void *right)
{
    const struct jm_observation *a = left, *b = right;
    return a->end != b->end ? (a->end > b->end) - (a->end < b->end) : a->readout - b->readout;
}

/*
 * A counter may only add up the sensor's part-time samples, and then it is no better than they are.
 * Such a counter follows every jump of the samples, which a true mean would not.
 */
static bool counter_sums_samples(const struct jm_epoch *epoch, size_t counter_rows)
{
    const struct jm_observation *rows = epoch->rows.at;
    double jumps = 0, largest = 0, mismatch = 0, level = 0, half = epoch->filters[1].period / 2;
    size_t g = counter_rows + 1;
    for (size_t k = 1; k < counter_rows; k++) {
        while (g < epoch->rows.count && rows[g].end < rows[k].end - half)
            g++;
        if (g >= epoch->rows.count || rows[g].end > rows[k].end + half)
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

/* Part-time readings that are far more frequent than the counter's updates are thinned. */
static int add_second_readout(struct jm_epoch *epoch, struct readout *second,
                              const struct jm_readings *readings)
{
    const struct jm_filter *model = &readings->options.model.readouts[1];
    size_t counter_rows = epoch->rows.count;
    if (epoch->ledger->primary != 0 || readings->plateaus[1].count == 0 || model->average > 1 ||
        !jm_filter_is_part_time(model))
        return 0;
    if (list_updates(second, epoch->ledger, readings, 1, epoch->rows.at[0].begin,
                     16 * counter_rows + 16) != 0)
        return -ENOMEM;
    size_t count = count_until(second, epoch->rows.at[counter_rows - 1].end);
    size_t stride = 1 + count / (counter_rows + counter_rows / 2 + 3);
    for (size_t i = 0; i < count && !epoch->quiet; i += stride) {
        if (add_row(epoch, second, i, stride, 1) != 0)
            return -ENOMEM;
    }
    epoch->has_second = epoch->rows.count > counter_rows;
    epoch->filters[1] = second->filter;
    epoch->phase_sigma[1] = second->list.phase_sigma;
    if (stride == 1 && counter_sums_samples(epoch, counter_rows))
        epoch->ledger->primary = 1;
    qsort(epoch->rows.at, epoch->rows.count, sizeof *epoch->rows.at, by_end);
    return 0;
}

static void send_updates(const struct jm_fit_sink *sink, const struct readout *readout, int index,
                         double after, double until)
{
    for (size_t i = 0; sink->update && i < readout->list.updates.count; i++) {
        const struct jm_update *update = &readout->list.updates.at[i];
        if (update->time > after && update->time <= until)
            sink->update(sink->arg, index, update);
    }
}

static int gather(struct jm_epoch *epoch, const struct jm_readings *readings, double limit,
                  bool finish, struct readout readouts[2])
{
    struct jm_ledger *ledger = epoch->ledger;
    int primary = ledger->primary;
    struct readout *readout = &readouts[0];
    struct range range;
    if (list_updates(readout, ledger, readings, primary, ledger->needed_from,
                     epoch->options->epoch_updates + 4 * (size_t)JM_MOST_MARGIN_UPDATES) != 0)
        return -ENOMEM;
    int gathered = readout->list.updates.count > 0
                       ? choose_range(epoch, readout, limit, finish, &range)
                       : JM_NO_EPOCH;
    ledger->spacing = readout->list.updates.count > 0 ? readout->list.spacing : ledger->spacing;
    if (gathered <= JM_NO_EPOCH)
        return gathered;

    epoch->spacing = readout->list.spacing;
    epoch->filters[0] = epoch->filters[1] = readout->filter;
    epoch->phase_sigma[0] = readout->list.phase_sigma;
    double reach = jm_tuning.extrapolated_updates * epoch->spacing;
    double last = reported_time(readout, range.end_new - 1);
    epoch->from = ledger->position;
    if (range.first_new == 0)
        epoch->from =
            jm_max(epoch->from, reported_time(readout, 0) - (readings->after_break ? 0 : reach));
    epoch->until = gathered == JM_FULL_EPOCH || isinf(limit) ? last : jm_min(limit, last + reach);
    if (epoch->until <= epoch->from)
        return JM_NO_EPOCH;

    for (size_t i = range.first; i < range.end; i++) {
        if (add_row(epoch, readout, i, 1, 0) != 0)
            return -ENOMEM;
    }
    if (add_second_readout(epoch, &readouts[1], readings) != 0)
        return -ENOMEM;
    const struct jm_update *updates = readout->list.updates.at;
    double slack = GRID_SLACK * readout->filter.period;
    double after = range.first_new > 0 ? updates[range.first_new - 1].time : -INFINITY;
    double until = updates[range.end_new - 1].time;
    for (size_t k = 0; k < epoch->rows.count; k++) {
        const struct jm_observation *row = &epoch->rows.at[k];
        epoch->first_new += row->end <= after + row->readout * slack;
        epoch->end_new += row->end <= until + row->readout * slack;
    }
    for (int s = 0; s < 2 && primary == ledger->primary; s++)
        send_updates(epoch->sink, &readouts[s], primary + s, after + s * slack, until + s * slack);
    return gathered;
}

int jm_epoch_gather(struct jm_epoch *epoch, const struct jm_readings *readings, double limit,
                    bool finish)
{
    int gathered, primary;
    do {
        struct readout readouts[2] = {0};
        primary = epoch->ledger->primary;
        epoch->rows.count = epoch->first_new = epoch->end_new = 0;
        epoch->has_second = epoch->quiet = false;
        gathered = gather(epoch, readings, limit, finish, readouts);
        free(readouts[0].list.updates.at);
        free(readouts[1].list.updates.at);
    } while (gathered >= 0 && primary != epoch->ledger->primary);
    return gathered;
}
