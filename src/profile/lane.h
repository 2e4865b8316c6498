/*
 * A lane is one thread's call tree in one profile. It is what jm_begin() and jm_end() write to, so
 * an edge (the begin or end of a call) takes no lock, allocates nothing and makes no system call.
 *
 * The tree has a *timer* for each path that the thread has entered. A *visit* is the time between
 * two successive edges, all of which belongs to one timer: the innermost open one.
 *
 * Only the lane's own thread writes it. Others read it while that thread goes on: the drain, some
 * forty times a second, and whoever makes a report. Under `joulemark run` the lane lies in shared
 * memory, and they are in that process. They never make the writer wait, and four things keep what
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
 * A lane can also hold work that hangs under a path of another lane: the regions of an attached
 * thread (edges.h), and spans (spans.h). It then has a *stand-in* for that path and for each above
 * it: a timer that has no calls.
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

/* In a saved result each level is an object in a list, and JSON readers stop at 2048 of those. */
enum { JM_MAX_DEPTH = 1020 };

struct jm_timer_gauge {
    bool begun;
    double at_entry, in_children; /* of the open call */
    _Atomic double inclusive, exclusive;
};

enum { JM_GAUGES_SIZE = JM_MAX_GAUGES * sizeof(struct jm_timer_gauge) };

/* What was counted in each of the profile's units. Adding whole amounts needs no floating point. */
struct jm_timer_work {
    _Atomic uint32_t counted; /* a bit for each unit */
    _Atomic uint64_t whole[JM_MAX_UNITS];
    _Atomic double rest[JM_MAX_UNITS];
};

/* Of the spans of one path, in ticks. The three sums run up to `changed_at`. */
struct jm_span_figures {
    struct jm_moments finished;
    uint64_t changed_at, synchronised_edges;
    uint32_t open, running, most_running; /* a paused call is open, but not running */
    uint32_t leaves;                      /* the running calls that have no child */
    uint32_t problems;
    double ticks, own_ticks; /* of the running calls, and of the leaves */
    double busy_ticks;       /* in which any was running */
};

static inline void jm_span_figures_advance(struct jm_span_figures *figures, uint64_t now)
{
    double ticks = now > figures->changed_at ? (double)(now - figures->changed_at) : 0;
    figures->ticks += figures->running * ticks;
    figures->own_ticks += figures->leaves * ticks;
    figures->busy_ticks += figures->running > 0 ? ticks : 0;
    figures->changed_at = now;
}

enum { JM_FIGURE_WORDS = sizeof(struct jm_span_figures) / sizeof(uint64_t) };

/* What a timer needs only once it has to do with spans or attachments. */
struct jm_timer_extras {
    /*
     * Of a thread's timer. The first two are balances: of the part of its own time in which it had
     * a child on another lane, and of the time that its thread spent in regions under other places.
     */
    _Atomic uint64_t lent, away;
    atomic_bool was_lifted; /* it has time of a call that went on as a span */

    /* Of a track's timer: the ticks of unlisted visits, and their sum weighted by `others`. */
    _Atomic uint64_t brief_ticks, brief_others;

    /* Of a timer in the lane of figures, behind a sequence lock. */
    _Atomic uint64_t sequence, figures[JM_FIGURE_WORDS];

    jm_place place; /* that names this timer, or 0. It outlasts a reset */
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

    _Atomic(struct jm_timer_work *) work;     /* may be NULL */
    _Atomic(struct jm_timer_extras *) extras; /* likewise */
    uint32_t path;                            /* in the profile */
    uint32_t place, parent_place;             /* in the lane's list */
    uint32_t depth;
    uint32_t tree; /* 0 for the thread's own. The others have stand-ins for their roots */
    bool is_stand_in;
    const char *shared_name; /* NULL unless the lane is in a segment */
    _Atomic(struct jm_timer *) next;
};

/* In ticks. */
struct jm_visit {
    _Atomic uint64_t begin, end;
    _Atomic uint32_t timer; /* its place */
    _Atomic uint32_t others;
};

/* Of a ring. At 50 µs each they last 50 ms, which is the longest usual time between drains. */
enum { JM_LANE_VISITS = 1024 };

/* A lane's `problems`. The lowest bits are for gauges that gave no number, and these follow. */
enum {
    JM_TOO_DEEP = 1 << JM_MAX_GAUGES,
    JM_REFUSED_IN_HANDLER = JM_TOO_DEEP << 1,
    JM_NO_TRACK = JM_TOO_DEEP << 2,
    JM_TEAM_UNKNOWN = JM_TOO_DEEP << 3,
    JM_TOO_MANY_RANGES = JM_TOO_DEEP << 4,
    JM_TOO_MANY_NAMES = JM_TOO_DEEP << 5,
    JM_RANGES_ENDED_LATE = JM_TOO_DEEP << 6,
    JM_SEGMENT_INCOMPLETE = JM_TOO_DEEP << 7, /* from here on, only a reader finds them */
    JM_TOO_MANY_GAUGES = JM_TOO_DEEP << 8,
    JM_OTHER_CHANNELS = JM_TOO_DEEP << 9,
    JM_TOO_MANY_UNITS = JM_TOO_DEEP << 10,
};

/* Why a lane's edges need more than the cycle counter. */
enum { JM_SLOW_FOR_GOOD = 1, JM_SLOW_WHILE_ATTACHED = 2 };

/* Has a thread's regions go under a place, for as long as `base` is its innermost timer. */
struct jm_attachment {
    jm_place place;
    struct jm_timer *base;
    struct jm_timer *stand_in; /* for the place; NULL if that is `base` itself */
    bool is_for_one_call;      /* it was not asked for, and ends with its region */
    /* What spans.h holds while a region is open under it. */
    uint32_t branch;
    struct jm_tally *waiting;
};

/* A range that an adapter has pushed (ranges.h). With neither a timer nor a span, it is skipped. */
struct jm_open_range {
    const void *stack;
    const struct jm_region *region;
    struct jm_timer *timer;     /* while it is on the lane */
    uint64_t entered, sequence; /* the timer's, which tell this call from others */
    jm_span span;               /* once it has been lifted */
    uint32_t depth, skipped;    /* in its stack; the ranges open inside one that is skipped */
};

struct jm_lane {
    _Atomic(struct jm_timer *) current;
    _Atomic uint64_t last_edge;
    _Atomic int64_t shortest_listed; /* shorter ones are only summed. The drain sets it */
    _Atomic uint8_t slow;
    atomic_bool is_searching; /* in `children` */
    _Atomic uint32_t problems;
    uint64_t refused; /* open calls whose begin was refused */

    struct jm_visit *visits; /* a ring; NULL if no energy is measured */
    _Atomic uint64_t head;
    struct jm_timer *root;
    _Atomic uint32_t others; /* on a track: the calls in the running visit beyond the first */
    atomic_bool has_lent;    /* see loans.h */
    atomic_bool is_tied;     /* spans refer to it, so it cannot be retired yet */
    bool holds_figures;      /* of spans, and makes no visits */

    struct jm_paths *paths;
    struct jm_hooks *hooks;
    struct jm_spans *spans;
    struct jm_thread *thread;
    JM_ARRAY(struct jm_attachment) attachments;
    struct {
        _Atomic jm_place place;
        atomic_bool has_led; /* it has marked a region as the primary thread of a team */
        bool is_listed;
        struct jm_lane *next;
    } starter; /* see teams.h */
    JM_ARRAY(struct jm_open_range) ranges;
    /*
     * Set while there are any. It clears them out of the way of the program's next end, of the
     * given region or name, or for neither a pop. True if it has ended that call itself.
     */
    bool (*untangle)(struct jm_lane *lane, const struct jm_region *region, const char *name);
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

/* This thread may then hold any lock. A benchmark's lane is only used by the library itself. */
bool jm_lane_has_interrupted(const struct jm_lane *lane);

/*
 * These find a timer, or add it under the paths' lock. The first fails with -EDEADLK in a signal
 * handler that cannot do that, and the second must not be called in one. One of `region` and `name`
 * is given. A path that the profile does not have counts as 0, and `tree` is above 0.
 */
int jm_lane_child(struct jm_lane *lane, struct jm_timer *parent, const struct jm_region *region,
                  const char *name, struct jm_timer **child);
int jm_lane_stand_in(struct jm_lane *lane, uint32_t tree, uint32_t path, struct jm_timer **timer);

/* Zeroed memory that the lane's readers can see, or NULL. It takes the paths' lock. */
void *jm_lane_take(struct jm_lane *lane, size_t size);

/* Adds them if need be, under the paths' lock. NULL without memory. */
struct jm_timer_extras *jm_lane_extras(struct jm_lane *lane, struct jm_timer *timer);

/* Returns 0, so that an edge can end with a jump to it. */
int jm_lane_list_visit(struct jm_lane *lane, struct jm_timer *timer, uint64_t begin, uint64_t end);

/* The rest of jm_lane_ascend(), where the sum of squares needs its high half. */
int jm_lane_ascend_with_carry(struct jm_lane *lane, struct jm_timer *timer, int64_t difference,
                              uint64_t now);

static inline uint64_t jm_lane_now(const struct jm_lane *lane)
{
    return lane->thread->clock->ticks();
}

/* Adds the start of a stretch to a balance. Subtracting it ends the stretch. */
static inline uint64_t jm_balance_start(uint64_t now)
{
    return 1 - 2 * now;
}

static inline uint64_t jm_balance_ticks(uint64_t balance, uint64_t now)
{
    int64_t twice = (int64_t)(balance & 1 ? balance - jm_balance_start(now) : balance);
    return twice > 0 ? (uint64_t)twice / 2 : 0;
}

static inline uint64_t jm_timer_own_ticks(struct jm_timer *timer, uint64_t now)
{
    return jm_balance_ticks(JM_LOAD(timer->balance), now);
}

/* A root and the timer that means "no child yet" have no parent, and answer to no name. */
static inline bool jm_timer_is_called(const struct jm_timer *timer, const char *name)
{
    return name && timer->parent && strcmp(timer->region->name, name) == 0;
}

static inline bool jm_timer_is_of(const struct jm_timer *timer, const struct jm_region *region,
                                  const char *name)
{
    return region ? timer->region == region : jm_timer_is_called(timer, name);
}

static inline int jm_lane_move(struct jm_lane *lane, struct jm_timer *from, struct jm_timer *to,
                               uint64_t now)
{
    uint64_t since = JM_LOAD(lane->last_edge);
    JM_STORE(from->balance, JM_LOAD(from->balance) - jm_balance_start(now));
    JM_STORE(to->balance, JM_LOAD(to->balance) + jm_balance_start(now));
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

#endif
