/*
 * A lane is one thread's call tree in one profile. It is what jm_begin() and jm_end() write to, so
 * an edge (the begin or end of a call) takes no lock, allocates nothing and makes no system call.
 *
 * The tree has a *timer* for each path that the thread has entered. A *visit* is the time between
 * two successive edges, all of which belongs to one timer: the innermost open one.
 *
 * Only the lane's own thread writes it. Others read it while that thread goes on: the drain, some
 * forty times a second, and whoever makes a report. Under `joulemark run` the lane lies in shared
 * memory, and they are in that process. They never make the writer wait, and four devices keep what
 * they read sound.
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
 *    edges. The writer fills the next place, whoever has read it, and then releases `head`. Each
 *    reader has a cursor of its own, and looks at `head` again after copying a visit, to see if the
 *    writer has come round meanwhile. The time of a visit that it missed is known from the balance
 *    alone, like that of a short one.
 *
 * 4. Timers form a list that only grows. A new one is complete before the link to it is released.
 *
 * Entering a path that is new to the thread takes the lock of the profile's paths, and memory from
 * their pools. No edge does floating-point arithmetic, which could trap or raise a flag in the
 * host.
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
    _Atomic int64_t first;       /* the first call's length */
    _Atomic uint64_t squares[2]; /* of each call's difference from that: the low and high half */

    _Atomic uint64_t synchronised_edges;
    _Atomic(struct jm_timer_gauge *) gauges; /* JM_MAX_GAUGES of them, or NULL */
    struct jm_logged_call *logged;           /* the open call, if it is recorded */

    uint32_t path;                /* in the profile */
    uint32_t place, parent_place; /* in the lane's list */
    uint32_t depth;
    const char *shared_name; /* NULL unless the lane is in a segment */
    _Atomic(struct jm_timer *) next;
};

/* In ticks. */
struct jm_visit {
    _Atomic uint64_t begin, end;
    _Atomic uint32_t timer; /* its place */
};

enum { JM_LANE_VISITS = 1024 };

/* Problems have a bit for each gauge that gave no number, and then these. */
enum {
    JM_TOO_DEEP = 1 << JM_MAX_GAUGES,
    JM_REFUSED_IN_HANDLER = JM_TOO_DEEP << 1,
    JM_SEGMENT_INCOMPLETE = JM_TOO_DEEP << 2, /* from here on, only a reader finds them */
    JM_TOO_MANY_GAUGES = JM_TOO_DEEP << 3,
    JM_OTHER_CHANNELS = JM_TOO_DEEP << 4,
};

struct jm_lane {
    _Atomic(struct jm_timer *) current;
    _Atomic uint64_t last_edge;
    _Atomic int64_t shortest_listed; /* shorter ones are only summed. The drain sets it */
    atomic_bool slow;                /* an edge needs more than the cycle counter */
    atomic_bool is_searching;        /* in `children` */
    _Atomic uint32_t problems;
    uint64_t refused; /* open calls whose begin was refused */

    struct jm_visit *visits; /* a ring; NULL if no energy is measured */
    _Atomic uint64_t head;
    struct jm_timer *root;

    struct jm_paths *paths;
    struct jm_hooks *hooks;
    struct jm_thread *thread;
    uint32_t number;
    JM_ARRAY(struct jm_timer *) timers; /* by place */
    struct jm_index children;
};

/*
 * These three need the paths locked. A lane without a ring never lists a visit. Release it also
 * when jm_lane_init() fails.
 */
int jm_lane_init(struct jm_lane *lane, struct jm_paths *paths, struct jm_hooks *hooks,
                 struct jm_thread *thread, bool has_ring);
void jm_lane_clear(struct jm_lane *lane);
void jm_lane_release(struct jm_lane *lane);

/* The general forms of the four calls below. One of `region` and `name` is given. */
int jm_lane_enter_slowly(struct jm_lane *lane, const struct jm_region *region, const char *name);
int jm_lane_leave_slowly(struct jm_lane *lane, const struct jm_region *region, const char *name);

/* Returns 0, so that an edge can end with a jump to it. */
int jm_lane_list_visit(struct jm_lane *lane, struct jm_timer *timer, uint64_t begin, uint64_t end);

/* The rest of jm_lane_ascend(), where the sum of squares needs its high half. */
int jm_lane_ascend_with_carry(struct jm_lane *lane, struct jm_timer *timer, int64_t difference,
                              uint64_t now);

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
    JM_RELEASE(timer->total, JM_LOAD(timer->total) + ticks);
    int64_t difference = ticks - JM_LOAD(timer->first), square;
    uint64_t squares;
    if (__builtin_expect(
            __builtin_mul_overflow(difference, difference, &square) ||
                __builtin_add_overflow(JM_LOAD(timer->squares[0]), (uint64_t)square, &squares),
            0))
        return jm_lane_ascend_with_carry(lane, timer, difference, now);
    JM_RELEASE(timer->squares[0], squares);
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
