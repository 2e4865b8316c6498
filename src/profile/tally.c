#include "profile/tally.h"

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

static void add_gauges(struct jm_tally *tally, struct jm_timer *timer)
{
    struct jm_timer_gauge *gauges = JM_ACQUIRE(timer->gauges);
    for (size_t g = 0; gauges && g < JM_MAX_GAUGES; g++) {
        double inclusive = JM_LOAD(gauges[g].inclusive), exclusive = JM_LOAD(gauges[g].exclusive);
        if (isnan(inclusive) || isnan(exclusive))
            continue;
        tally->has_gauges |= (uint8_t)(1U << g);
        tally->gauges[g].inclusive += inclusive;
        tally->gauges[g].exclusive += exclusive;
    }
}

static void add_timer(struct jm_tally *tally, struct jm_timer *timer, double own_ticks,
                      double ticks, bool open)
{
    struct jm_moments calls = finished_calls(timer);
    /* The call may have begun between our looks at the lane and at the timer. */
    open |= calls.count == 0 && ticks > 0;
    if (calls.count == 0 && !open)
        return;
    uint64_t edges = 2 * calls.count + open, synchronised = JM_LOAD(timer->synchronised_edges);
    tally->threads++;
    tally->calls += calls.count + open;
    tally->open_calls += open;
    tally->unsynchronised_edges += edges > synchronised ? edges - synchronised : 0;
    tally->ticks += ticks;
    tally->own_ticks += own_ticks;
    tally->longest_thread_ticks = jm_max(tally->longest_thread_ticks, ticks);
    jm_moments_merge(&tally->call_ticks, &calls);
    add_gauges(tally, timer);
}

int jm_tally_lane(struct jm_tally *tallies, struct jm_lane *lane, uint64_t now)
{
    double *in_children = calloc(lane->timers.count, sizeof *in_children);
    if (!in_children)
        return jm_out_of_memory();
    now = jm_lane_present(lane, now);
    const struct jm_timer *open = JM_ACQUIRE(lane->current);
    /* Children come after their parents, and so does each open timer after the one around it. */
    for (size_t i = lane->timers.count - 1; i > 0; i--) {
        struct jm_timer *timer = lane->timers.at[i];
        double own_ticks = (double)jm_timer_own_ticks(timer, now);
        add_timer(&tallies[timer->path], timer, own_ticks, own_ticks + in_children[i],
                  timer == open);
        in_children[timer->parent->place] += own_ticks + in_children[i];
        open = timer == open ? timer->parent : open;
    }
    free(in_children);
    return 0;
}

void jm_tally_to_region(const struct jm_tally *tally, double seconds_per_tick,
                        struct jm_result_region *region)
{
    region->threads = tally->threads;
    region->calls = tally->calls;
    region->open_calls = tally->open_calls;
    region->seconds = tally->ticks * seconds_per_tick;
    region->exclusive_seconds = tally->own_ticks * seconds_per_tick;
    region->longest_thread_seconds = tally->longest_thread_ticks * seconds_per_tick;
    region->call_seconds = jm_moments_scaled(tally->call_ticks, seconds_per_tick);
    for (size_t g = 0; g < JM_MAX_GAUGES; g++) {
        if (tally->has_gauges & 1U << g)
            region->gauges[g] = tally->gauges[g];
    }
}
