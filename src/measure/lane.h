/*
 * One thread's call tree in one profile. Only that thread writes it, without locks. Others may
 * read the atomic fields at any time, with the profile's structure locked.
 */
#ifndef JM_MEASURE_LANE_H
#define JM_MEASURE_LANE_H

#include "measure/region.h"
#include "measure/thread.h"
#include "result/result.h"

#include <string.h>

/* A saved result nests twice as deep, and JSON readers stop at 2048. */
enum { JM_MAX_DEPTH = 1020 };

#define JM_LOAD(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define JM_STORE(field, value) atomic_store_explicit(&(field), (value), memory_order_relaxed)
#define JM_ACQUIRE(field) atomic_load_explicit(&(field), memory_order_acquire)
#define JM_PUBLISH(field, value) atomic_store_explicit(&(field), (value), memory_order_release)

struct jm_node_gauge {
    bool begun;
    double at_entry, in_children; /* of the open call */
    _Atomic double inclusive, exclusive;
};

struct jm_node {
    const struct jm_region *region;
    struct jm_node *parent;
    /*
     * Programs repeat themselves: the next child is likely the one that followed the last before.
     */
    struct jm_node **expected, *first_child, *successor;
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
    _Atomic(struct jm_node_gauge *) gauges; /* JM_MAX_GAUGES of them, or NULL */
    struct jm_logged_call *logged;          /* the open call, if it is recorded */
    uint64_t accounted; /* the drain's: ticks that the timeline has been given */
};

/* A stretch in one node, between two edges. */
struct jm_lane_stay {
    uint64_t begin, end;
    struct jm_node *node;
};

enum { JM_LANE_STAYS = 1024 };

struct jm_lane {
    _Atomic(struct jm_node *) current;
    _Atomic uint64_t last_edge;
    _Atomic int64_t least_stay; /* shorter ones are only summed */
    atomic_bool slow;           /* an edge needs more than the cycle counter */
    uint64_t refused;           /* open calls beyond JM_MAX_DEPTH */

    struct jm_lane_stay *stays; /* a ring; NULL if no energy is measured */
    _Atomic uint64_t head, tail;

    struct jm_profile *profile;
    struct jm_thread *thread;
    uint32_t number;
    JM_ARRAY(struct jm_node *) nodes; /* the root is first */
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
int jm_lane_note_stay(struct jm_lane *lane, struct jm_node *node, uint64_t begin, uint64_t end);

static inline uint64_t jm_node_own_ticks(struct jm_node *node, uint64_t now)
{
    uint64_t balance = JM_LOAD(node->balance);
    int64_t twice = (int64_t)(balance & 1 ? balance - 1 + 2 * now : balance);
    return twice > 0 ? (uint64_t)twice / 2 : 0;
}

/* The ticks of a lane end when its thread does. */
static inline uint64_t jm_lane_present(const struct jm_lane *lane, uint64_t now)
{
    uint64_t exited_at = lane->thread->exited_at;
    return exited_at != 0 && exited_at < now ? exited_at : now;
}

static inline int jm_lane_move(struct jm_lane *lane, struct jm_node *from, struct jm_node *to,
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

static inline int jm_lane_descend(struct jm_lane *lane, struct jm_node *parent,
                                  struct jm_node *node, uint64_t now)
{
    parent->expected = &node->successor;
    node->entered = now;
    return jm_lane_move(lane, parent, node, now);
}

static inline int jm_lane_ascend(struct jm_lane *lane, struct jm_node *node, uint64_t now)
{
    int64_t ticks = (int64_t)(now - node->entered);
    uint64_t sequence = JM_LOAD(node->sequence);
    JM_STORE(node->sequence, sequence + 1);
    if (__builtin_expect(sequence == 0, 0))
        JM_PUBLISH(node->first, ticks);
    if (__builtin_expect(ticks < JM_LOAD(node->min), 0))
        JM_PUBLISH(node->min, ticks);
    if (__builtin_expect(ticks > JM_LOAD(node->max), 0))
        JM_PUBLISH(node->max, ticks);
    double difference = (double)(ticks - JM_LOAD(node->first));
    JM_PUBLISH(node->total, JM_LOAD(node->total) + ticks);
    JM_PUBLISH(node->squares, JM_LOAD(node->squares) + difference * difference);
    JM_PUBLISH(node->sequence, sequence + 2);
    return jm_lane_move(lane, node, node->parent, now);
}

static inline int jm_lane_enter(struct jm_lane *lane, const struct jm_region *region)
{
    struct jm_node *parent = JM_LOAD(lane->current), *node = *parent->expected;
    if (__builtin_expect(node->region != region || JM_LOAD(lane->slow), 0))
        return jm_lane_enter_slowly(lane, region, NULL);
    return jm_lane_descend(lane, parent, node, jm_counter_read());
}

static inline int jm_lane_leave(struct jm_lane *lane, const struct jm_region *region)
{
    struct jm_node *node = JM_LOAD(lane->current);
    if (__builtin_expect(node->region != region || JM_LOAD(lane->slow), 0))
        return jm_lane_leave_slowly(lane, region, NULL);
    return jm_lane_ascend(lane, node, jm_counter_read());
}

/* The root and the stand-in for "no child yet" have no parent, and answer to no name. */
static inline bool jm_node_is_called(const struct jm_node *node, const char *name)
{
    return name && node->parent && strcmp(node->region->name, name) == 0;
}

static inline int jm_lane_begin(struct jm_lane *lane, const char *name)
{
    struct jm_node *parent = JM_LOAD(lane->current), *node = *parent->expected;
    if (__builtin_expect(JM_LOAD(lane->slow) || !jm_node_is_called(node, name), 0))
        return jm_lane_enter_slowly(lane, NULL, name);
    return jm_lane_descend(lane, parent, node, jm_counter_read());
}

static inline int jm_lane_end(struct jm_lane *lane, const char *name)
{
    struct jm_node *node = JM_LOAD(lane->current);
    if (__builtin_expect(JM_LOAD(lane->slow) || !jm_node_is_called(node, name), 0))
        return jm_lane_leave_slowly(lane, NULL, name);
    return jm_lane_ascend(lane, node, jm_counter_read());
}

#endif
