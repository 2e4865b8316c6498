#include "profile/totals.h"

#include "base/number.h"

/* A thread that is stopped in mid-change leaves figures that are off by one call. */
enum { MOST_RETRIES = 1000 };

static struct jm_moments finished_calls(struct jm_timer *timer)
{
    struct jm_moments calls;
    double first, squares;
    uint64_t sequence;
    int tries = 0;
    /*
     * Each acquire pairs with the release of the same field in jm_lane_ascend(). A reader that sees
     * any new figure therefore also sees the odd `sequence` that was stored before it.
     */
    do {
        sequence = JM_ACQUIRE(timer->sequence);
        calls = (struct jm_moments){.count = sequence / 2,
                                    .total = (double)JM_ACQUIRE(timer->total),
                                    .min = jm_max(0, (double)JM_ACQUIRE(timer->min)),
                                    .max = jm_max(0, (double)JM_ACQUIRE(timer->max))};
        first = (double)JM_ACQUIRE(timer->first);
        squares =
            (double)JM_ACQUIRE(timer->squares[0]) + 0x1p64 * (double)JM_ACQUIRE(timer->squares[1]);
    } while ((sequence & 1 || sequence != JM_LOAD(timer->sequence)) && ++tries < MOST_RETRIES);
    if (calls.count == 0)
        return (struct jm_moments){0};
    calls.mean = calls.total / (double)calls.count;
    calls.sum_square_deviation =
        jm_max(0, squares - (double)calls.count * jm_square(calls.mean - first));
    return calls;
}

void jm_totals_add(struct jm_totals *sum, const struct jm_totals *added)
{
    sum->threads += added->threads;
    sum->calls += added->calls;
    sum->open_calls += added->open_calls;
    sum->unsynchronised_edges += added->unsynchronised_edges;
    sum->traced_edges += added->traced_edges;
    sum->ticks += added->ticks;
    sum->own_ticks += added->own_ticks;
    sum->longest_thread_ticks = jm_max(sum->longest_thread_ticks, added->longest_thread_ticks);
    sum->withdrawn_below += added->withdrawn_below;
    sum->withdrawn_ticks += added->withdrawn_ticks;
    jm_moments_merge(&sum->call_ticks, &added->call_ticks);
    sum->problems |= added->problems;
    sum->has_gauges |= added->has_gauges;
    for (size_t g = 0; g < JM_MAX_GAUGES; g++) {
        sum->gauges[g].inclusive += added->gauges[g].inclusive;
        sum->gauges[g].exclusive += added->gauges[g].exclusive;
    }
    sum->has_work |= added->has_work;
    for (size_t u = 0; u < JM_MAX_UNITS && added->has_work; u++)
        sum->work[u] += added->work[u];
}

static void add_work(struct jm_totals *totals, const struct jm_lane_reader *lane,
                     struct jm_timer *timer)
{
    struct jm_timer_work *work = jm_lane_reader_work(lane, timer);
    for (size_t u = 0; work && u < JM_MAX_UNITS; u++) {
        int ours = jm_lane_reader_unit(lane, u);
        double amount = (double)JM_LOAD(work->whole[u]) + JM_LOAD(work->rest[u]);
        if (ours < 0 || !(JM_LOAD(work->counted) & 1U << u) || !isfinite(amount) || amount < 0)
            continue;
        totals->has_work |= 1U << ours;
        totals->work[ours] += amount;
    }
}

static struct jm_span_figures read_figures(struct jm_timer_extras *extras)
{
    struct jm_span_figures figures;
    uint64_t words[JM_FIGURE_WORDS], sequence;
    int tries = 0;
    /* Each acquire pairs with the release of the same word in publish() of spans.c. */
    do {
        sequence = JM_ACQUIRE(extras->sequence);
        for (size_t i = 0; i < JM_FIGURE_WORDS; i++)
            words[i] = JM_ACQUIRE(extras->figures[i]);
    } while ((sequence & 1 || sequence != JM_LOAD(extras->sequence)) && ++tries < MOST_RETRIES);
    memcpy(&figures, words, sizeof figures);
    return figures;
}

/* Spans have no threads, so the most that were open at once take their place. */
static void add_spans(struct jm_totals *totals, uint32_t path, struct jm_timer_extras *extras,
                      uint64_t now)
{
    struct jm_span_figures spans = read_figures(extras);
    jm_span_figures_advance(&spans, now);
    uint64_t edges = 2 * spans.finished.count + spans.open;
    totals[0].problems |= spans.problems & JM_NO_TRACK;
    jm_totals_add(&totals[path],
                  &(struct jm_totals){.threads = spans.most_running,
                                      .calls = spans.finished.count + spans.open,
                                      .open_calls = spans.open,
                                      .unsynchronised_edges = edges > spans.synchronised_edges
                                                                  ? edges - spans.synchronised_edges
                                                                  : 0,
                                      .ticks = spans.ticks,
                                      .own_ticks = spans.own_ticks,
                                      .longest_thread_ticks = spans.busy_ticks,
                                      .call_ticks = spans.finished,
                                      .problems = spans.problems & JM_NO_TRACK});
}

static void take_gauges(struct jm_totals *totals, const struct jm_lane_reader *lane,
                        struct jm_timer *timer)
{
    struct jm_timer_gauge *gauges = jm_lane_reader_gauges(lane, timer);
    for (size_t g = 0; gauges && g < JM_MAX_GAUGES; g++) {
        struct jm_gauge_change change = {JM_LOAD(gauges[g].inclusive),
                                         JM_LOAD(gauges[g].exclusive)};
        int ours = jm_lane_reader_gauge(lane, g);
        if (ours < 0 || isnan(change.inclusive) || isnan(change.exclusive))
            continue;
        totals->has_gauges |= (uint8_t)(1U << ours);
        totals->gauges[ours] = change;
    }
}

static void add_timer(struct jm_totals *totals, const struct jm_lane_reader *lane,
                      struct jm_timer *timer, double own_ticks, double ticks, bool open,
                      bool was_lifted)
{
    struct jm_moments calls = finished_calls(timer);
    /* The call may have begun between our looks at the lane and at the timer. */
    open |= calls.count == 0 && ticks > 0 && !was_lifted;
    if (calls.count == 0 && !open && !was_lifted)
        return;
    uint64_t edges = 2 * calls.count + open, synchronised = JM_LOAD(timer->synchronised_edges);
    struct jm_totals added = {.threads = 1,
                              .calls = calls.count + open,
                              .open_calls = open,
                              .unsynchronised_edges =
                                  edges > synchronised ? edges - synchronised : 0,
                              .ticks = ticks,
                              .own_ticks = own_ticks,
                              .longest_thread_ticks = ticks,
                              .call_ticks = calls};
    take_gauges(&added, lane, timer);
    jm_totals_add(totals, &added);
}

/* A lane may have those from JM_TOO_DEEP up to the first that only readers find. */
static uint32_t problems_of(const struct jm_lane_reader *lane)
{
    uint32_t theirs = lane->lane->problems, ours = theirs & (JM_SEGMENT_INCOMPLETE - JM_TOO_DEEP);
    for (size_t g = 0; g < JM_MAX_GAUGES; g++) {
        if (theirs & 1U << g && jm_lane_reader_gauge(lane, g) >= 0)
            ours |= 1U << jm_lane_reader_gauge(lane, g);
    }
    return ours;
}

/* Passes its time, and whether it is open, on to its parent. */
static void add_calls(struct jm_totals *totals, struct jm_lane_reader *lane,
                      struct jm_timer_view *view, uint64_t now)
{
    struct jm_timer_extras *extras = jm_lane_reader_extras(lane, view->timer);
    struct jm_timer_view *parent = &lane->timers.at[view->parent];
    uint64_t away = extras ? JM_LOAD(extras->away) : 0;
    double own_ticks = (double)jm_timer_own_ticks(view->timer, now);
    double ticks = own_ticks + view->in_children + (double)jm_balance_ticks(away, now);
    own_ticks = jm_max(0, own_ticks - (double)jm_lane_reader_lent(lane, view->timer, now));
    view->is_open |= away & 1;
    add_timer(totals, lane, view->timer, own_ticks, ticks, view->is_open,
              extras && JM_LOAD(extras->was_lifted));
    parent->in_children += ticks;
    parent->is_open |= view->is_open;
}

void jm_totals_add_lane(struct jm_totals *totals, struct jm_lane_reader *lane, uint64_t now)
{
    now = jm_lane_reader_present(lane, now);
    uint32_t open = jm_lane_reader_open_visit(lane, now).timer;
    totals[0].problems |= problems_of(lane);
    if (lane->timers.count > 1)
        totals[0].threads += lane->lane->holds_figures ? 2 : 1; /* spans may overlap */
    /* Children come after their parents. */
    for (size_t i = lane->timers.count; i-- > 0;) {
        struct jm_timer_view *view = &lane->timers.at[i];
        struct jm_timer_extras *extras = jm_lane_reader_extras(lane, view->timer);
        view->is_open |= i == open;
        add_work(&totals[view->path], lane, view->timer);
        if (view->path > 0 && !view->timer->is_stand_in)
            add_calls(&totals[view->path], lane, view, now);
        else if (view->path > 0 && extras && lane->lane->holds_figures)
            add_spans(totals, view->path, extras, now);
        view->in_children = 0;
        view->is_open = false;
    }
}

void jm_totals_ignore_synchronisation(struct jm_totals *totals, size_t count)
{
    for (size_t p = 0; p < count; p++)
        totals[p].unsynchronised_edges = 0;
}

void jm_totals_note_tracing(struct jm_totals *totals, size_t count)
{
    for (size_t p = 0; p < count; p++)
        totals[p].traced_edges += totals[p].unsynchronised_edges;
    jm_totals_ignore_synchronisation(totals, count);
}

void jm_totals_to_region(const struct jm_totals *totals, double seconds_per_tick,
                         struct jm_result_region *region)
{
    region->threads = totals->threads;
    region->calls = totals->calls;
    region->open_calls = totals->open_calls;
    region->seconds = totals->ticks * seconds_per_tick;
    region->exclusive_seconds = totals->own_ticks * seconds_per_tick;
    region->longest_thread_seconds = totals->longest_thread_ticks * seconds_per_tick;
    region->call_seconds = jm_moments_scaled(totals->call_ticks, seconds_per_tick);
    for (size_t g = 0; g < JM_MAX_GAUGES; g++) {
        if (totals->has_gauges & 1U << g)
            region->gauges[g] = totals->gauges[g];
    }
}
