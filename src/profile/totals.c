#include "profile/totals.h"

#include "base/number.h"

#include <stdlib.h>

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
        squares = JM_ACQUIRE(timer->squares);
    } while ((sequence & 1 || sequence != JM_LOAD(timer->sequence)) && ++tries < MOST_RETRIES);
    if (calls.count == 0)
        return (struct jm_moments){0};
    calls.mean = calls.total / (double)calls.count;
    calls.sum_square_deviation =
        jm_max(0, squares - (double)calls.count * jm_square(calls.mean - first));
    return calls;
}

static void add_gauges(struct jm_totals *totals, struct jm_timer *timer)
{
    /* Pairs with the release in begin_gauges(), which follows their first values. */
    struct jm_timer_gauge *gauges = JM_ACQUIRE(timer->gauges);
    for (size_t g = 0; gauges && g < JM_MAX_GAUGES; g++) {
        double inclusive = JM_LOAD(gauges[g].inclusive), exclusive = JM_LOAD(gauges[g].exclusive);
        if (isnan(inclusive) || isnan(exclusive))
            continue;
        totals->has_gauges |= (uint8_t)(1U << g);
        totals->gauges[g].inclusive += inclusive;
        totals->gauges[g].exclusive += exclusive;
    }
}

static void add_timer(struct jm_totals *totals, struct jm_timer *timer, double own_ticks,
                      double ticks, bool open)
{
    struct jm_moments calls = finished_calls(timer);
    /* The call may have begun between our looks at the lane and at the timer. */
    open |= calls.count == 0 && ticks > 0;
    if (calls.count == 0 && !open)
        return;
    uint64_t edges = 2 * calls.count + open, synchronised = JM_LOAD(timer->synchronised_edges);
    totals->threads++;
    totals->calls += calls.count + open;
    totals->open_calls += open;
    totals->unsynchronised_edges += edges > synchronised ? edges - synchronised : 0;
    totals->ticks += ticks;
    totals->own_ticks += own_ticks;
    totals->longest_thread_ticks = jm_max(totals->longest_thread_ticks, ticks);
    jm_moments_merge(&totals->call_ticks, &calls);
    add_gauges(totals, timer);
}

int jm_totals_add_lane(struct jm_totals *totals, struct jm_lane *lane, uint64_t now)
{
    double *in_children = calloc(lane->timers.count, sizeof *in_children);
    if (!in_children)
        return jm_out_of_memory();
    now = jm_lane_present(lane, now);
    /* Pairs with the release in jm_lane_move(), so the balances are no older than `current`. */
    const struct jm_timer *open = JM_ACQUIRE(lane->current);
    /* Children come after their parents, and so does each open timer after the one around it. */
    for (size_t i = lane->timers.count - 1; i > 0; i--) {
        struct jm_timer *timer = lane->timers.at[i];
        double own_ticks = (double)jm_timer_own_ticks(timer, now);
        add_timer(&totals[timer->path], timer, own_ticks, own_ticks + in_children[i],
                  timer == open);
        in_children[timer->parent->place] += own_ticks + in_children[i];
        open = timer == open ? timer->parent : open;
    }
    free(in_children);
    return 0;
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
