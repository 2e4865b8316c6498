/*
 * What a thread does to its own lane: the edges of its regions, and choosing where they hang.
 *
 * The inline functions are the fast path. Anything else, from a gauge to an attachment, makes the
 * lane `slow`. An attachment changes nothing until a region begins. The thread then makes a
 * *detour*: from its innermost timer to a child of the place's stand-in, and back at the end.
 */
#ifndef JM_PROFILE_EDGES_H
#define JM_PROFILE_EDGES_H

#include "profile/lane.h"

/* The general forms of the calls below. One of `region` and `name` is given. */
int jm_lane_enter_slowly(struct jm_lane *lane, const struct jm_region *region, const char *name);
int jm_lane_leave_slowly(struct jm_lane *lane, const struct jm_region *region, const char *name);
int jm_lane_pop_slowly(struct jm_lane *lane);

static inline int jm_lane_enter(struct jm_lane *lane, const struct jm_region *region)
{
    struct jm_timer *parent = JM_LOAD(lane->current), *timer = *parent->expected;
    if (__builtin_expect(timer->region != region || JM_LOAD(lane->slow), 0))
        return jm_lane_enter_slowly(lane, region, NULL);
    return jm_lane_descend(lane, parent, timer, jm_counter_read());
}

static inline int jm_lane_leave(struct jm_lane *lane, const struct jm_region *region)
{
    struct jm_timer *timer = JM_LOAD(lane->current);
    if (__builtin_expect(timer->region != region || JM_LOAD(lane->slow), 0))
        return jm_lane_leave_slowly(lane, region, NULL);
    return jm_lane_ascend(lane, timer, jm_counter_read());
}

static inline int jm_lane_begin(struct jm_lane *lane, const char *name)
{
    struct jm_timer *parent = JM_LOAD(lane->current), *timer = *parent->expected;
    if (__builtin_expect(JM_LOAD(lane->slow) || !jm_timer_is_called(timer, name), 0))
        return jm_lane_enter_slowly(lane, NULL, name);
    return jm_lane_descend(lane, parent, timer, jm_counter_read());
}

static inline int jm_lane_end(struct jm_lane *lane, const char *name)
{
    struct jm_timer *timer = JM_LOAD(lane->current);
    if (__builtin_expect(JM_LOAD(lane->slow) || !jm_timer_is_called(timer, name), 0))
        return jm_lane_leave_slowly(lane, NULL, name);
    return jm_lane_ascend(lane, timer, jm_counter_read());
}

static inline int jm_lane_pop(struct jm_lane *lane)
{
    struct jm_timer *timer = JM_LOAD(lane->current);
    if (__builtin_expect(!timer->parent || JM_LOAD(lane->slow) || lane->ranges.count > 0, 0))
        return jm_lane_pop_slowly(lane);
    return jm_lane_ascend(lane, timer, jm_counter_read());
}

/* The attachment that the next region would go under, or NULL. */
static inline struct jm_attachment *jm_lane_attachment(const struct jm_lane *lane)
{
    struct jm_attachment *last = lane->attachments.count > 0 ? JM_END(lane->attachments) - 1 : NULL;
    return last && last->base == JM_LOAD(lane->current) ? last : NULL;
}

/* The timer that the next region would go under. */
static inline struct jm_timer *jm_lane_innermost(const struct jm_lane *lane)
{
    const struct jm_attachment *attachment = jm_lane_attachment(lane);
    return attachment && attachment->stand_in ? attachment->stand_in : JM_LOAD(lane->current);
}

/* The path that the thread is working for. It takes no lock. */
uint32_t jm_lane_path(const struct jm_lane *lane);

/* The rest need the guard, and are like their namesakes in joulemark.h. */
jm_place jm_lane_place(struct jm_lane *lane);
int jm_lane_timer_at(struct jm_lane *lane, jm_place place,
                     struct jm_timer **timer); /* or a stand-in */
int jm_lane_attach(struct jm_lane *lane, jm_place place);
int jm_lane_detach(struct jm_lane *lane);

/*
 * Turns the innermost open call into a span, so that the one around it can end first. It stays one
 * call, with its whole length. Its gauges end here.
 */
int jm_lane_lift(struct jm_lane *lane, jm_span *span);

#endif
