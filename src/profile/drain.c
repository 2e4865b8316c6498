#include "profile/drain.h"

#include "base/number.h"

/* Listing shorter visits would cost more than any sensor could make of them. */
static const double SHORTEST_LISTED = 50e-6;

/*
 * The seconds between rounds. Time that is known only as sums is spread over its round, so rounds
 * are shorter once more than one part in BLURRED_PARTS is known only so.
 */
static const double BLURRED_INTERVAL = 0.025, EXACT_INTERVAL = 0.05;
enum { BLURRED_PARTS = 20 };

/* Scanning a timer is given this much of the interval, which keeps huge trees cheap. */
static const double SECONDS_PER_TIMER = 4e-6;

/* Of one lane in one round. With more, all its unlisted stretches become one. */
enum { MOST_SPREAD_VISITS = 2048 };

int64_t jm_drain_shortest_listed(size_t lanes, double seconds_per_tick)
{
    return (int64_t)jm_clamp(SHORTEST_LISTED * jm_max(1, (double)lanes / 2) / seconds_per_tick, 1,
                             1e15);
}

static void set_shortest_listed(struct jm_drain *drain)
{
    drain->shortest_listed =
        jm_drain_shortest_listed(drain->lanes_moved, drain->until.seconds_per_tick);
}

void jm_drain_start(struct jm_drain *drain, struct jm_instant now)
{
    drain->until = now;
    drain->lanes_moved = 0;
    set_shortest_listed(drain);
}

void jm_drain_open(struct jm_drain *drain, struct jm_instant now)
{
    drain->from = drain->until;
    drain->until = now;
    set_shortest_listed(drain);
    drain->intervals.count = drain->lanes_moved = drain->timers_scanned = 0;
    drain->blurred = false;
}

double jm_drain_interval(const struct jm_drain *drain)
{
    return jm_clamp(SECONDS_PER_TIMER * (double)drain->timers_scanned,
                    drain->blurred ? BLURRED_INTERVAL : EXACT_INTERVAL, 1);
}

void jm_drain_free(struct jm_drain *drain)
{
    jm_pool_free(&drain->pool);
}

static uint64_t within(uint64_t ticks, uint64_t low, uint64_t high)
{
    return ticks < low ? low : ticks > high ? high : ticks;
}

/* Appends a listed visit, and before it whatever the list leaves out. */
static int add_stretch(struct jm_drain *drain, struct jm_stretch visit, uint64_t *cursor,
                       uint64_t until)
{
    visit.begin = within(visit.begin, *cursor, until);
    visit.end = within(visit.end, visit.begin, until);
    if (visit.begin > *cursor &&
        JM_POOL_APPEND(&drain->pool, drain->stretches,
                       (struct jm_stretch){*cursor, visit.begin, JM_NO_TIMER, 0}) != 0)
        return -ENOMEM;
    *cursor = visit.end;
    return visit.end > visit.begin ? JM_POOL_APPEND(&drain->pool, drain->stretches, visit) : 0;
}

static int list_stretches(struct jm_drain *drain, struct jm_lane_reader *lane, uint64_t until)
{
    uint64_t cursor = within(lane->source->began_at, drain->from.ticks, until);
    struct jm_stretch visit, open = jm_lane_reader_open_visit(lane, until);
    drain->stretches.count = 0;
    drain->lanes_moved += open.begin > cursor;
    int status = 0;
    for (size_t i = 0; i < JM_LANE_VISITS && status == 0 && jm_lane_reader_peek(lane, &visit);
         i++) {
        status = add_stretch(drain, visit, &cursor, until);
        if (visit.end > until)
            break;
        lane->cursor++;
    }
    return status != 0 ? status : add_stretch(drain, open, &cursor, until);
}

static bool is_listed(const struct jm_stretch *stretch)
{
    return stretch->timer != JM_NO_TIMER;
}

static uint64_t length(const struct jm_stretch *stretch)
{
    return stretch->end - stretch->begin;
}

/* The mean number of further calls in a track's unlisted visits since this was last asked. */
static float brief_others(const struct jm_lane_reader *lane, struct jm_timer_view *timer)
{
    struct jm_timer_extras *extras = jm_lane_reader_extras(lane, timer->timer);
    if (!extras)
        return 0;
    uint64_t ticks = JM_LOAD(extras->brief_ticks) - timer->brief_ticks;
    uint64_t others = JM_LOAD(extras->brief_others) - timer->brief_others;
    timer->brief_ticks += ticks;
    timer->brief_others += others;
    return ticks > 0 ? (float)others / (float)ticks : 0;
}

/* Lists the timers that have more time than the timeline was given. */
static int find_residuals(struct jm_drain *drain, struct jm_lane_reader *lane, uint64_t until)
{
    drain->residuals.count = 0;
    drain->timers_scanned += lane->timers.count;
    for (size_t i = 0; i < lane->timers.count; i++) {
        struct jm_timer_view *timer = &lane->timers.at[i];
        uint64_t ticks = jm_timer_own_ticks(timer->timer, until);
        if (ticks > timer->accounted &&
            JM_POOL_APPEND(&drain->pool, drain->residuals,
                           (struct jm_residual){timer, ticks - timer->accounted, 0}) != 0)
            return -ENOMEM;
    }
    return 0;
}

/* Gives up the listed visits between the first unlisted stretch and the last. */
static void join_unlisted(jm_stretches *stretches, struct jm_lane_reader *lane)
{
    size_t first = 0, last = stretches->count - 1;
    while (is_listed(&stretches->at[first]))
        first++;
    while (is_listed(&stretches->at[last]))
        last--;
    for (size_t i = first; i < last; i++) {
        if (is_listed(&stretches->at[i]))
            lane->timers.at[stretches->at[i].timer].accounted -= length(&stretches->at[i]);
    }
    stretches->at[last].begin = stretches->at[first].begin;
    memmove(&stretches->at[first], &stretches->at[last],
            (stretches->count - last) * sizeof *stretches->at);
    stretches->count -= last - first;
}

static double time_of(const struct jm_drain *drain, uint64_t ticks)
{
    double part =
        (double)(ticks - drain->from.ticks) / (double)(drain->until.ticks - drain->from.ticks);
    return part >= 1 ? drain->until.time
                     : drain->from.time + part * (drain->until.time - drain->from.time);
}

static int add_interval(struct jm_drain *drain, const struct jm_lane_reader *lane,
                        const struct jm_stretch *stretch, const struct jm_timer_view *timer,
                        double fraction, float others)
{
    struct jm_interval interval = {time_of(drain, stretch->begin),
                                   time_of(drain, stretch->end),
                                   fraction,
                                   timer->path,
                                   lane->number,
                                   ~jm_lane_reader_channels(lane),
                                   others};
    if (timer->path == 0)
        return 0;
    if (timer->timer->tree > 0 &&
        JM_POOL_APPEND(&drain->pool, drain->borrowed, drain->intervals.count) != 0)
        return -ENOMEM;
    return JM_POOL_APPEND(&drain->pool, drain->intervals, interval);
}

/* The timers' unaccounted time is spread evenly over the unlisted stretches. */
static int add_intervals(struct jm_drain *drain, const struct jm_lane_reader *lane)
{
    struct jm_residual *residuals = drain->residuals.at;
    uint64_t unlisted = 0, unaccounted = 0;
    for (size_t i = 0; i < drain->stretches.count; i++)
        unlisted += is_listed(&drain->stretches.at[i]) ? 0 : length(&drain->stretches.at[i]);
    for (size_t r = 0; r < drain->residuals.count; r++)
        unaccounted += residuals[r].ticks;
    drain->blurred |= unaccounted > (drain->until.ticks - drain->from.ticks) / BLURRED_PARTS;
    /* Sums read from a running thread are a little off. So they fill the time if they come within a
     * sixteenth of it, and leave no slivers that would count as idle. */
    double whole = (double)(unaccounted > unlisted - unlisted / 16 ? unaccounted : unlisted);
    /*
     * If either thread was preempted, the sums can hold far more than there is room for. The rest
     * is left for the next rounds, so that every timer gets all of its own time and no other's.
     */
    for (size_t r = 0; r < drain->residuals.count; r++) {
        residuals[r].timer->accounted +=
            (uint64_t)((double)residuals[r].ticks * (double)unlisted / whole + 0.5);
        residuals[r].others = brief_others(lane, residuals[r].timer);
    }
    int status = 0;
    for (size_t i = 0; i < drain->stretches.count && status == 0; i++) {
        const struct jm_stretch *stretch = &drain->stretches.at[i];
        if (is_listed(stretch))
            status = add_interval(drain, lane, stretch, &lane->timers.at[stretch->timer], 1,
                                  (float)stretch->others);
        for (size_t r = 0; !is_listed(stretch) && r < drain->residuals.count && status == 0; r++)
            status = add_interval(drain, lane, stretch, residuals[r].timer,
                                  (double)residuals[r].ticks / whole, residuals[r].others);
    }
    return status;
}

int jm_drain_lane(struct jm_drain *drain, struct jm_lane_reader *lane)
{
    uint64_t until = jm_lane_reader_present(lane, drain->until.ticks);
    if (until <= drain->from.ticks || lane->lane->holds_figures)
        return 0;
    if (list_stretches(drain, lane, until) != 0)
        return -ENOMEM;
    size_t unlisted = 0;
    for (size_t i = 0; i < drain->stretches.count; i++) {
        struct jm_stretch *stretch = &drain->stretches.at[i];
        if (is_listed(stretch))
            lane->timers.at[stretch->timer].accounted += length(stretch);
        unlisted += !is_listed(stretch);
    }
    drain->residuals.count = 0;
    if (unlisted > 0 && find_residuals(drain, lane, until) != 0)
        return -ENOMEM;
    if (unlisted > 1 && unlisted * drain->residuals.count > MOST_SPREAD_VISITS) {
        join_unlisted(&drain->stretches, lane);
        if (find_residuals(drain, lane, until) != 0)
            return -ENOMEM;
    }
    return add_intervals(drain, lane);
}
