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
                      struct jm_timer *timer, double own_ticks, double ticks, bool open)
{
    struct jm_moments calls = finished_calls(timer);
    /* The call may have begun between our looks at the lane and at the timer. */
    open |= calls.count == 0 && ticks > 0;
    if (calls.count == 0 && !open)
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

static uint32_t problems_of(const struct jm_lane_reader *lane)
{
    uint32_t theirs = lane->lane->problems, ours = theirs & (JM_TOO_DEEP | JM_REFUSED_IN_HANDLER);
    for (size_t g = 0; g < JM_MAX_GAUGES; g++) {
        if (theirs & 1U << g && jm_lane_reader_gauge(lane, g) >= 0)
            ours |= 1U << jm_lane_reader_gauge(lane, g);
    }
    return ours;
}

void jm_totals_add_lane(struct jm_totals *totals, struct jm_lane_reader *lane, uint64_t now)
{
    now = jm_lane_reader_present(lane, now);
    uint32_t open = jm_lane_reader_open_visit(lane, now).timer;
    totals[0].problems |= problems_of(lane);
    /* Children come after their parents, and so does each open timer after the one around it. */
    for (size_t i = lane->timers.count; i-- > 1;) {
        struct jm_timer_view *view = &lane->timers.at[i];
        double own_ticks = (double)jm_timer_own_ticks(view->timer, now),
               ticks = own_ticks + view->in_children;
        add_timer(&totals[view->path], lane, view->timer, own_ticks, ticks, i == open);
        lane->timers.at[view->parent].in_children += ticks;
        view->in_children = 0;
        open = i == open ? view->parent : open;
    }
}

void jm_totals_ignore_synchronisation(struct jm_totals *totals, size_t count)
{
    for (size_t p = 0; p < count; p++)
        totals[p].unsynchronised_edges = 0;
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
