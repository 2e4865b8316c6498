/*
 * One thread's call tree in one profile. Only that thread writes it, without locks. Others may
 * read the atomic fields at any time, with the profile's structure locked.
 */
#ifndef JM_PROFILE_LANE_H
#define JM_PROFILE_LANE_H

#include "profile/region.h"
#include "result/result.h"
#include "session/thread.h"

#include <string.h>

/* A saved result nests twice as deep, and JSON readers stop at 2048. */
enum { JM_MAX_DEPTH = 1020 };

#define JM_LOAD(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define JM_STORE(field, value) atomic_store_explicit(&(field), (value), memory_order_relaxed)
#define JM_ACQUIRE(field) atomic_load_explicit(&(field), memory_order_acquire)
#define JM_PUBLISH(field, value) atomic_store_explicit(&(field), (value), memory_order_release)

struct jm_timer_gauge {
    bool begun;
    double at_entry, in_children; /* of the open call */
    _Atomic double inclusive, exclusive;
};

struct jm_timer {
    const struct jm_region *region;
    struct jm_timer *parent;
    /*
     * Programs repeat themselves: the next child is likely the one that followed the last before.
     */
    struct jm_timer **expected, *first_child, *successor;
    uint64_t entered;

    /* Twice the ticks as innermost region; while it is that, plus 1 and less twice the present. */
    _Atomic uint64_t balance;

    /* Over finished calls, in ticks. The sequence is twice their count, and odd during a change. */
    _Atomic uint64_t sequence;
    _Atomic int64_t total, min, max;
    _Atomic int64_t first;  /* the first call's length */
    _Atomic double squares; /* of each call's difference from that */

    uint32_t path;  /* in the profile */
    uint32_t place; /* in the lane */
    uint32_t depth;
    _Atomic uint64_t synchronised_edges;
    _Atomic(struct jm_timer_gauge *) gauges; /* JM_MAX_GAUGES of them, or NULL */
    struct jm_logged_call *logged;           /* the open call, if it is recorded */
    uint64_t accounted; /* the drain's: ticks that the timeline has been given */
};

/* A stretch in one timer, between two edges. */
struct jm_lane_stay {
    uint64_t begin, end;
    struct jm_timer *timer;
};

enum { JM_LANE_STAYS = 1024 };

struct jm_lane {
    _Atomic(struct jm_timer *) current;
    _Atomic uint64_t last_edge;
    _Atomic int64_t least_stay; /* shorter ones are only summed */
    atomic_bool slow;           /* an edge needs more than the cycle counter */
    uint64_t refused;           /* open calls beyond JM_MAX_DEPTH */

    struct jm_lane_stay *stays; /* a ring; NULL if no energy is measured */
    _Atomic uint64_t head, tail;

    struct jm_profile *profile;
    struct jm_thread *thread;
    uint32_t number;
    JM_ARRAY(struct jm_timer *) timers; /* the root is first */
    struct jm_index children;
};

/* These two need the profile's structure locked. */
struct jm_lane *jm_lane_new(struct jm_profile *profile, struct jm_thread *thread);
void jm_lane_clear(struct jm_lane *lane);

void jm_lane_free(struct jm_lane *lane);

/* The general forms of the four calls below. One of `region` and `name` is given. */
int jm_lane_enter_slowly(struct jm_lane *lane, const struct jm_region *region, const char *name);
int jm_lane_leave_slowly(struct jm_lane *lane, const struct jm_region *region, const char *name);

/* Returns 0, so that an edge can end with a jump to it. */
int jm_lane_note_stay(struct jm_lane *lane, struct jm_timer *timer, uint64_t begin, uint64_t end);

static inline uint64_t jm_timer_own_ticks(struct jm_timer *timer, uint64_t now)
{
    uint64_t balance = JM_LOAD(timer->balance);
    int64_t twice = (int64_t)(balance & 1 ? balance - 1 + 2 * now : balance);
    return twice > 0 ? (uint64_t)twice / 2 : 0;
}

/* The ticks of a lane end when its thread does. */
static inline uint64_t jm_lane_present(const struct jm_lane *lane, uint64_t now)
{
    uint64_t exited_at = lane->thread->exited_at;
    return exited_at != 0 && exited_at < now ? exited_at : now;
}

static inline int jm_lane_move(struct jm_lane *lane, struct jm_timer *from, struct jm_timer *to,
                               uint64_t now)
{
    uint64_t since = JM_LOAD(lane->last_edge);
    JM_STORE(from->balance, JM_LOAD(from->balance) + (2 * now - 1));
    JM_STORE(to->balance, JM_LOAD(to->balance) - (2 * now - 1));
    JM_STORE(lane->last_edge, now);
    JM_PUBLISH(lane->current, to);
    if (__builtin_expect((int64_t)(now - since) > JM_LOAD(lane->least_stay), 0))
        return jm_lane_note_stay(lane, from, since, now);
    return 0;
}

static inline int jm_lane_descend(struct jm_lane *lane, struct jm_timer *parent,
                                  struct jm_timer *timer, uint64_t now)
{
    parent->expected = &timer->successor;
    timer->entered = now;
    return jm_lane_move(lane, parent, timer, now);
}

static inline int jm_lane_ascend(struct jm_lane *lane, struct jm_timer *timer, uint64_t now)
{
    int64_t ticks = (int64_t)(now - timer->entered);
    uint64_t sequence = JM_LOAD(timer->sequence);
    JM_STORE(timer->sequence, sequence + 1);
    if (__builtin_expect(sequence == 0, 0))
        JM_PUBLISH(timer->first, ticks);
    if (__builtin_expect(ticks < JM_LOAD(timer->min), 0))
        JM_PUBLISH(timer->min, ticks);
    if (__builtin_expect(ticks > JM_LOAD(timer->max), 0))
        JM_PUBLISH(timer->max, ticks);
    double difference = (double)(ticks - JM_LOAD(timer->first));
    JM_PUBLISH(timer->total, JM_LOAD(timer->total) + ticks);
    JM_PUBLISH(timer->squares, JM_LOAD(timer->squares) + difference * difference);
    JM_PUBLISH(timer->sequence, sequence + 2);
    return jm_lane_move(lane, timer, timer->parent, now);
}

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

/* The root and the stand-in for "no child yet" have no parent, and answer to no name. */
static inline bool jm_timer_is_called(const struct jm_timer *timer, const char *name)
{
    return name && timer->parent && strcmp(timer->region->name, name) == 0;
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

#endif
