#include "profile/ranges.h"

#include "base/guard.h"
#include "profile/place.h"
#include "profile/spans.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)

/* Two stacks of our own. The second has ranges whose pop came while the thread was attached. */
static const char lifted_regions, overdue;

/* Beyond JM_MOST_OPEN_RANGES, each stack needs one entry to count what it has skipped. */
enum { MOST_ENTRIES = JM_MOST_OPEN_RANGES + 64 };

static struct jm_open_range *innermost_of(const struct jm_lane *lane, const void *stack)
{
    for (size_t i = lane->ranges.count; i-- > 0;) {
        if (lane->ranges.at[i].stack == stack)
            return &lane->ranges.at[i];
    }
    return NULL;
}

static void forget(struct jm_lane *lane, struct jm_open_range *range)
{
    struct jm_open_range *last = &lane->ranges.at[--lane->ranges.count];
    if (range != last)
        memmove(range, range + 1, (size_t)(last - range) * sizeof *range);
}

/* A reset ends the call, and so does a jm_end() of the same name. */
static bool is_on_lane(const struct jm_open_range *range)
{
    return range->timer && range->timer->entered == range->entered &&
           JM_LOAD(range->timer->sequence) == range->sequence;
}

/* NULL if the timer's open call is one of the program's own. */
static struct jm_open_range *range_of(const struct jm_lane *lane, const struct jm_timer *timer)
{
    for (size_t i = lane->ranges.count; i-- > 0;) {
        if (lane->ranges.at[i].timer == timer && is_on_lane(&lane->ranges.at[i]))
            return &lane->ranges.at[i];
    }
    return NULL;
}

static int reserve(struct jm_lane *lane, size_t count)
{
    if (count <= lane->ranges.capacity)
        return 0;
    pthread_mutex_lock(&lane->paths->lock);
    int status = JM_POOL_RESERVE(&lane->paths->pool, lane->ranges, count);
    pthread_mutex_unlock(&lane->paths->lock);
    return status;
}

/* Takes the innermost call off the lane. It may move the entries. */
static int lift(struct jm_lane *lane)
{
    struct jm_timer *timer = JM_LOAD(lane->current);
    jm_span span;
    int status = reserve(lane, lane->ranges.count + 1);
    struct jm_open_range *range = range_of(lane, timer);
    if (status == 0 && range && range->stack == &overdue) {
        if ((status = jm_lane_leave(lane, timer->region)) == 0)
            forget(lane, range);
        return status;
    }
    if (status != 0 || (status = jm_lane_lift(lane, &span)) != 0)
        return status;
    if (!range) {
        range = &lane->ranges.at[lane->ranges.count++];
        *range = (struct jm_open_range){
            .stack = &lifted_regions, .region = timer->region, .entered = timer->entered};
    }
    range->timer = NULL;
    range->span = span;
    return 0;
}

static int lift_all_inside(struct jm_lane *lane, const struct jm_timer *timer)
{
    int status = 0;
    while (status == 0 && JM_LOAD(lane->current) != timer)
        status = lift(lane);
    return status;
}

/* The last to begin of the program's regions that were lifted, or NULL. */
static struct jm_open_range *innermost_lifted(const struct jm_lane *lane)
{
    struct jm_open_range *last = NULL;
    for (struct jm_open_range *range = lane->ranges.at; range < JM_END(lane->ranges); range++) {
        if (range->stack == &lifted_regions && (!last || range->entered > last->entered))
            last = range;
    }
    return last;
}

static bool is_meant(const struct jm_region *open, const struct jm_region *region, const char *name)
{
    return region ? open == region : !name || strcmp(open->name, name) == 0;
}

/* See `untangle` in lane.h. */
static bool untangle(struct jm_lane *lane, const struct jm_region *region, const char *name)
{
    if (jm_lane_has_interrupted(lane))
        return false;
    JM_GUARD;
    const struct jm_timer *own = JM_LOAD(lane->current);
    while (range_of(lane, own))
        own = own->parent;
    bool is_region = own->parent && !own->is_stand_in;
    struct jm_open_range *lifted = innermost_lifted(lane);
    if (lifted && (!is_region || lifted->entered > own->entered)) {
        if (!is_meant(lifted->region, region, name))
            return false;
        jm_spans_end(lane, lifted->span);
        forget(lane, lifted);
        return true;
    }
    if (is_region && is_meant(own->region, region, name))
        lift_all_inside(lane, own);
    return false;
}

static bool has_room_under(struct jm_lane *lane, uint32_t parent, const struct jm_region *region)
{
    if (LIKELY(!JM_LOAD(lane->paths->is_crowded)))
        return true;
    JM_GUARD;
    pthread_mutex_lock(&lane->paths->lock);
    bool is_known = jm_paths_find(lane->paths, parent, region, 0) >= 0;
    pthread_mutex_unlock(&lane->paths->lock);
    if (!is_known)
        lane->problems |= JM_TOO_MANY_RANGES;
    return is_known;
}

static void note_path(struct jm_lane *lane, uint32_t path)
{
    if (path >= JM_MOST_RANGE_PATHS)
        JM_STORE(lane->paths->is_crowded, true);
}

jm_span jm_ranges_start(struct jm_lane *lane, const struct jm_region *region, jm_place parent)
{
    jm_span span;
    parent = parent == JM_HERE ? jm_lane_place(lane) : parent;
    if (!has_room_under(lane, jm_place_path(parent, lane->spans->tag), region) ||
        jm_spans_begin(lane, &span, region, parent) != 0)
        return 0;
    note_path(lane, jm_place_path(span, lane->spans->tag));
    return span;
}

static void enter(struct jm_lane *lane, struct jm_open_range *range)
{
    const struct jm_timer *parent = jm_lane_innermost(lane);
    /* The program's own regions must not find the lane full. */
    if (parent->depth >= JM_MAX_DEPTH / 2) {
        lane->problems |= JM_TOO_MANY_RANGES;
        return;
    }
    if ((*parent->expected)->region != range->region &&
        !has_room_under(lane, parent->path, range->region))
        return;
    if (lane->refused > 0 || jm_lane_enter(lane, range->region) != 0)
        return;
    range->timer = JM_LOAD(lane->current);
    range->entered = range->timer->entered;
    range->sequence = JM_LOAD(range->timer->sequence);
    note_path(lane, range->timer->path);
}

static bool make_room(struct jm_lane *lane)
{
    JM_GUARD;
    lane->untangle = untangle;
    return lane->ranges.count < MOST_ENTRIES && reserve(lane, lane->ranges.count + 1) == 0;
}

static jm_span start_inside(struct jm_lane *lane, const struct jm_region *region, jm_span parent)
{
    JM_GUARD;
    return jm_ranges_start(lane, region, parent);
}

int jm_ranges_push(struct jm_lane *lane, const void *stack, const struct jm_region *region)
{
    if (lane->ranges.count == lane->ranges.capacity && !make_room(lane))
        return 0;
    struct jm_open_range *outer = innermost_of(lane, stack);
    if (outer && !outer->timer && !outer->span) {
        outer->skipped++;
        return (int)((outer->depth + outer->skipped) & INT32_MAX);
    }
    struct jm_open_range *range = &lane->ranges.at[lane->ranges.count++];
    *range = (struct jm_open_range){
        .stack = stack, .region = region, .depth = outer ? outer->depth + 1 : 0};
    if (!region || lane->ranges.count > JM_MOST_OPEN_RANGES)
        lane->problems |= JM_TOO_MANY_RANGES;
    else if (outer && outer->span)
        range->span = start_inside(lane, region, outer->span);
    else
        enter(lane, range);
    return (int)range->depth;
}

static void pop_slowly(struct jm_lane *lane, struct jm_open_range *range)
{
    JM_GUARD;
    const void *stack = range->stack;
    struct jm_timer *timer = range->timer;
    if (range->span) {
        jm_spans_end(lane, range->span);
    } else if (is_on_lane(range)) {
        bool has_ended = lift_all_inside(lane, timer) == 0 && !jm_lane_attachment(lane) &&
                         jm_lane_leave(lane, timer->region) == 0;
        range = innermost_of(lane, stack);
        if (!has_ended) {
            range->stack = &overdue;
            lane->problems |= JM_RANGES_ENDED_LATE;
            return;
        }
    } else if (timer && JM_LOAD(lane->current) == timer->parent &&
               timer->parent->region == timer->region) {
        /* The program meant to end its region of the same name, and ended this in its place. */
        jm_lane_leave(lane, timer->region);
    }
    forget(lane, range);
}

int jm_ranges_pop(struct jm_lane *lane, const void *stack)
{
    struct jm_open_range *range = innermost_of(lane, stack);
    if (!range)
        return -1;
    if (range->skipped > 0)
        return (int)((range->depth + range->skipped--) & INT32_MAX);
    int depth = (int)range->depth;
    if (LIKELY(range->timer == JM_LOAD(lane->current) && is_on_lane(range) &&
               !jm_lane_attachment(lane))) {
        jm_lane_leave(lane, range->region);
        forget(lane, range);
    } else {
        pop_slowly(lane, range);
    }
    return depth;
}

int jm_ranges_detach(struct jm_lane *lane)
{
    if (lane->ranges.count == 0)
        return jm_lane_detach(lane);
    while (lane->attachments.count > 0 && !jm_lane_attachment(lane) &&
           range_of(lane, JM_LOAD(lane->current)) && lift(lane) == 0)
        continue;
    int status = jm_lane_detach(lane);
    for (const struct jm_open_range *range; (range = range_of(lane, JM_LOAD(lane->current))) &&
                                            range->stack == &overdue && lift(lane) == 0;)
        continue;
    return status;
}
