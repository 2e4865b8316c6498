/*
 * A lane is one thread's call tree in one profile. It is what jm_begin() and jm_end() write to, so
 * an edge (the begin or end of a call) takes no lock, allocates nothing and makes no system call.
 *
 * The tree has a *timer* for each path that the thread has entered. A *visit* is the time between
 * two successive edges, all of which belongs to one timer: the innermost open one.
 *
 * Only the lane's own thread writes it. Others read it while that thread goes on: the drain, some
 * forty times a second, and whoever makes a report. They never make the writer wait, and three
 * devices keep what they read sound.
 *
 * 1. A timer's own time is one word, `balance`, so it cannot be read half-changed. Beginning a
 *    visit subtracts twice the present tick and adds 1; ending it does the opposite. So an even
 *    balance is twice the time so far, and an odd one says that a visit is running, whose length
 *    the reader adds from its own clock.
 *
 * 2. The statistics of finished calls are several words behind a sequence lock. The writer makes
 *    `sequence` odd, changes them and makes it even again. A reader that sees it odd, or changed
 *    after reading them, tries again.
 *
 * 3. Visits that are long enough for a sensor to notice also go into a ring, with their exact
 *    edges. The writer fills a place and then releases `head`. The drain acquires `head`, copies
 *    the visits and releases `tail`, which gives their places back. When the ring is full a visit
 *    is left out, and then its time is known from the balance alone, like that of a short one.
 *
 * The lists of timers change only when the thread enters a path that is new to it. That takes the
 * lock of the profile's paths, which readers hold too.
 */
#ifndef JM_PROFILE_LANE_H
#define JM_PROFILE_LANE_H

#include "base/atomic.h"
#include "profile/hooks.h"
#include "profile/paths.h"

#include <string.h>

/* A saved result nests twice as deep, and JSON readers stop at 2048. */
enum { JM_MAX_DEPTH = 1020 };

struct jm_timer_gauge {
    bool begun;
    double at_entry, in_children; /* of the open call */
    _Atomic double inclusive, exclusive;
};

struct jm_timer {
    const struct jm_region *region;
    struct jm_timer *parent;
    /*
     * Programs repeat themselves, so each child remembers which sibling came after it last time.
     * `expected` points at that guess, or at `first_child`. A right guess saves the hash lookup.
     */
    struct jm_timer **expected, *first_child, *successor;
    uint64_t entered;

    _Atomic uint64_t balance; /* its ticks as the innermost timer: see 1 above */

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

/* In ticks. */
struct jm_visit {
    uint64_t begin, end;
    struct jm_timer *timer;
};

enum { JM_LANE_VISITS = 1024 };

struct jm_lane {
    _Atomic(struct jm_timer *) current;
    _Atomic uint64_t last_edge;
    _Atomic int64_t shortest_listed; /* shorter ones are only summed */
    atomic_bool slow;                /* an edge needs more than the cycle counter */
    uint64_t refused;                /* open calls beyond JM_MAX_DEPTH */

    struct jm_visit *visits; /* a ring; NULL if no energy is measured */
    _Atomic uint64_t head, tail;

    struct jm_paths *paths;
    struct jm_hooks *hooks;
    struct jm_thread *thread;
    uint32_t number;
    JM_ARRAY(struct jm_timer *) timers; /* the root is first */
    struct jm_index children;
};

/*
 * These two need the paths locked. With INT64_MAX for `shortest_listed`, the lane never lists a
 * visit. NULL without memory.
 */
struct jm_lane *jm_lane_new(struct jm_paths *paths, struct jm_hooks *hooks,
                            struct jm_thread *thread, int64_t shortest_listed);
void jm_lane_clear(struct jm_lane *lane);

void jm_lane_free(struct jm_lane *lane);

/* The general forms of the four calls below. One of `region` and `name` is given. */
int jm_lane_enter_slowly(struct jm_lane *lane, const struct jm_region *region, const char *name);
int jm_lane_leave_slowly(struct jm_lane *lane, const struct jm_region *region, const char *name);

/* Returns 0, so that an edge can end with a jump to it. */
int jm_lane_list_visit(struct jm_lane *lane, struct jm_timer *timer, uint64_t begin, uint64_t end);

static inline uint64_t jm_timer_own_ticks(struct jm_timer *timer, uint64_t now)
{
    uint64_t balance = JM_LOAD(timer->balance);
    int64_t twice = (int64_t)(balance & 1 ? balance - 1 + 2 * now : balance);
    return twice > 0 ? (uint64_t)twice / 2 : 0;
}

/* `now`, or the tick at which the lane's thread exited, if that is earlier. */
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
    JM_RELEASE(lane->current, to);
    if (__builtin_expect((int64_t)(now - since) > JM_LOAD(lane->shortest_listed), 0))
        return jm_lane_list_visit(lane, from, since, now);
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
        JM_RELEASE(timer->first, ticks);
    if (__builtin_expect(ticks < JM_LOAD(timer->min), 0))
        JM_RELEASE(timer->min, ticks);
    if (__builtin_expect(ticks > JM_LOAD(timer->max), 0))
        JM_RELEASE(timer->max, ticks);
    double difference = (double)(ticks - JM_LOAD(timer->first));
    JM_RELEASE(timer->total, JM_LOAD(timer->total) + ticks);
    JM_RELEASE(timer->squares, JM_LOAD(timer->squares) + difference * difference);
    JM_RELEASE(timer->sequence, sequence + 2);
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
