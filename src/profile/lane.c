#include "profile/lane.h"

#include "base/guard.h"

static const struct jm_region no_region;
static struct jm_timer no_timer = {.region = &no_region};

enum {
    GAUGES_SIZE = JM_MAX_GAUGES * sizeof(struct jm_timer_gauge),
    RING_SIZE = JM_LANE_VISITS * sizeof(struct jm_visit)
};

static uint64_t read_clock(const struct jm_lane *lane)
{
    return lane->thread->clock->ticks();
}

static void clear_timer(struct jm_lane *lane, struct jm_timer *timer)
{
    jm_pool_give_back(lane->paths->shared, timer->gauges, GAUGES_SIZE);
    memset(&timer->expected, 0,
           offsetof(struct jm_timer, path) - offsetof(struct jm_timer, expected));
    timer->expected = &timer->first_child;
    timer->first_child = timer->successor = &no_timer;
    timer->min = INT64_MAX;
    timer->max = INT64_MIN;
}

/* A reader in another process cannot see the region, so it gets a copy of the name. */
static int share_name(struct jm_paths *paths, struct jm_timer *timer)
{
    struct jm_region_path *path = &paths->list.at[timer->path];
    if (!paths->shared->segment || !timer->parent)
        return 0;
    if (!path->shared_name)
        path->shared_name = jm_pool_copy(paths->shared, path->region->name);
    timer->shared_name = path->shared_name;
    return timer->shared_name ? 0 : -ENOMEM;
}

static struct jm_timer *add_timer(struct jm_lane *lane, struct jm_timer *parent,
                                  const struct jm_region *region, uint32_t path)
{
    struct jm_paths *paths = lane->paths;
    size_t count = lane->timers.count;
    struct jm_timer *timer = jm_pool_take(paths->shared, sizeof *timer);
    if (!timer)
        return NULL;
    *timer = (struct jm_timer){.region = region,
                               .parent = parent,
                               .path = path,
                               .place = (uint32_t)count,
                               .parent_place = parent ? parent->place : 0,
                               .depth = parent ? parent->depth + 1 : 0};
    if (share_name(paths, timer) != 0 ||
        JM_POOL_RESERVE(&paths->pool, lane->timers, count + 1) != 0 ||
        (parent && jm_pool_index_add(&paths->pool, &lane->children,
                                     jm_hash_under(region->hash, parent->path), count) != 0)) {
        jm_pool_give_back(paths->shared, timer, sizeof *timer);
        return NULL;
    }
    clear_timer(lane, timer);
    if (count > 0)
        JM_RELEASE(lane->timers.at[count - 1]->next, timer);
    return lane->timers.at[lane->timers.count++] = timer;
}

void jm_lane_clear(struct jm_lane *lane)
{
    uint64_t now = read_clock(lane);
    for (size_t i = 0; i < lane->timers.count; i++)
        clear_timer(lane, lane->timers.at[i]);
    lane->root->balance = 1 - 2 * now;
    lane->current = lane->root;
    lane->last_edge = now;
    lane->problems = 0;
}

int jm_lane_init(struct jm_lane *lane, struct jm_paths *paths, struct jm_hooks *hooks,
                 struct jm_thread *thread, bool has_ring)
{
    *lane = (struct jm_lane){.shortest_listed = INT64_MAX,
                             .slow = jm_hooks_are_slow(hooks),
                             .paths = paths,
                             .hooks = hooks,
                             .thread = thread};
    if ((has_ring && !(lane->visits = jm_pool_take(paths->shared, RING_SIZE))) ||
        !(lane->root = add_timer(lane, NULL, &no_region, 0)))
        return -ENOMEM;
    jm_lane_clear(lane);
    return 0;
}

void jm_lane_release(struct jm_lane *lane)
{
    struct jm_paths *paths = lane->paths;
    for (size_t i = 0; i < lane->timers.count; i++) {
        jm_pool_give_back(paths->shared, lane->timers.at[i]->gauges, GAUGES_SIZE);
        jm_pool_give_back(paths->shared, lane->timers.at[i], sizeof(struct jm_timer));
    }
    jm_pool_give_back(paths->shared, lane->visits, RING_SIZE);
    JM_POOL_GIVE_BACK(&paths->pool, lane->timers);
    jm_pool_give_back(&paths->pool, lane->children.entries,
                      lane->children.capacity * sizeof *lane->children.entries);
}

int jm_lane_list_visit(struct jm_lane *lane, struct jm_timer *timer, uint64_t begin, uint64_t end)
{
    uint64_t head = JM_LOAD(lane->head);
    struct jm_visit *visit = &lane->visits[head % JM_LANE_VISITS];
    JM_RELEASE(visit->begin, begin);
    JM_RELEASE(visit->end, end);
    JM_RELEASE(visit->timer, timer->place);
    JM_RELEASE(lane->head, head + 1);
    return 0;
}

/* With d = 2^32 a + b, its square is 2^64 a a + 2^33 a b + b b. */
int jm_lane_ascend_with_carry(struct jm_lane *lane, struct jm_timer *timer, int64_t difference,
                              uint64_t now)
{
    uint64_t size = difference < 0 ? -(uint64_t)difference : (uint64_t)difference;
    uint64_t a = size >> 32, b = size & UINT32_MAX, low = JM_LOAD(timer->squares[0]);
    uint64_t high = JM_LOAD(timer->squares[1]) + a * a + (a * b >> 31);
    high += __builtin_add_overflow(low, a * b << 33, &low);
    high += __builtin_add_overflow(low, b * b, &low);
    JM_RELEASE(timer->squares[0], low);
    JM_RELEASE(timer->squares[1], high);
    JM_RELEASE(timer->sequence, JM_LOAD(timer->sequence) + 1);
    return jm_lane_move(lane, timer, timer->parent, now);
}

static bool is_timer_of(const struct jm_timer *timer, const struct jm_region *region,
                        const char *name)
{
    return region ? timer->region == region : jm_timer_is_called(timer, name);
}

/* This thread may then hold any lock. A benchmark's lane is only ever used by the library itself.
 */
static bool has_interrupted_library(const struct jm_lane *lane)
{
    return jm_is_inside_library() && !lane->hooks->is_internal;
}

/* The call's end is then passed over, as are any calls inside it. */
static void refuse(struct jm_lane *lane, uint32_t problem)
{
    lane->refused++;
    lane->slow = true;
    lane->problems |= problem;
}

static int refuse_in_handler(struct jm_lane *lane)
{
    refuse(lane, JM_REFUSED_IN_HANDLER);
    jm_error_set_interrupted();
    return -EDEADLK;
}

static int search_children(struct jm_lane *lane, struct jm_timer *parent,
                           const struct jm_region *region, const char *name,
                           struct jm_timer **child)
{
    uint32_t hash = jm_hash_under(region ? region->hash : jm_hash_string(name), parent->path), item;
    for (size_t cursor = 0; jm_index_next(&lane->children, hash, &cursor, &item);) {
        *child = lane->timers.at[item];
        if ((*child)->parent == parent && is_timer_of(*child, region, name))
            return 0;
    }
    if (has_interrupted_library(lane))
        return refuse_in_handler(lane);
    JM_GUARD;
    int status = region ? 0 : jm_region_intern(name, &region);
    if (status != 0)
        return status;
    pthread_mutex_lock(&lane->paths->lock);
    status = jm_paths_add(lane->paths, parent->path, region, 0);
    if (status >= 0)
        status = (*child = add_timer(lane, parent, region, (uint32_t)status)) ? 0 : -ENOMEM;
    pthread_mutex_unlock(&lane->paths->lock);
    return status;
}

/* A signal handler must neither read the index while it grows, nor grow it while it is read. */
static int find_child(struct jm_lane *lane, struct jm_timer *parent, const struct jm_region *region,
                      const char *name, struct jm_timer **child)
{
    if (JM_LOAD(lane->is_searching))
        return refuse_in_handler(lane);
    JM_STORE(lane->is_searching, true);
    atomic_signal_fence(memory_order_seq_cst);
    int status = search_children(lane, parent, region, name, child);
    atomic_signal_fence(memory_order_seq_cst);
    JM_STORE(lane->is_searching, false);
    return status;
}

static int begin_gauges(struct jm_lane *lane, struct jm_timer *timer)
{
    struct jm_hooks *hooks = lane->hooks;
    /* Pairs with the store in jm_hooks_add_gauge(), which follows the gauge itself. */
    size_t count = JM_ACQUIRE(hooks->gauge_count);
    struct jm_timer_gauge *gauges = JM_LOAD(timer->gauges);
    if (count == 0)
        return 0;
    if (!gauges && has_interrupted_library(lane))
        return refuse_in_handler(lane);
    JM_GUARD;
    if (!gauges) {
        pthread_mutex_lock(&lane->paths->lock);
        gauges = jm_pool_take(lane->paths->shared, GAUGES_SIZE);
        pthread_mutex_unlock(&lane->paths->lock);
        if (!gauges)
            return -ENOMEM;
        for (size_t g = 0; g < JM_MAX_GAUGES; g++)
            gauges[g].inclusive = gauges[g].exclusive = NAN;
        JM_RELEASE(timer->gauges, gauges);
    }
    for (size_t g = 0; g < count; g++) {
        gauges[g].begun = true;
        gauges[g].in_children = 0;
        gauges[g].at_entry = jm_gauge_read(&hooks->gauges[g]);
    }
    return 0;
}

static void accumulate(_Atomic double *sum, double added)
{
    double before = JM_LOAD(*sum);
    JM_STORE(*sum, isnan(before) ? added : before + added);
}

static void end_gauges(struct jm_lane *lane, struct jm_timer *timer)
{
    struct jm_hooks *hooks = lane->hooks;
    struct jm_timer_gauge *gauges = JM_LOAD(timer->gauges), *outer = JM_LOAD(timer->parent->gauges);
    if (!gauges)
        return;
    JM_GUARD;
    for (size_t g = JM_MAX_GAUGES; g-- > 0;) {
        if (!gauges[g].begun)
            continue;
        double change = jm_gauge_read(&hooks->gauges[g]) - gauges[g].at_entry;
        gauges[g].begun = false;
        if (!isfinite(change)) {
            lane->problems |= 1U << g;
            continue;
        }
        accumulate(&gauges[g].inclusive, change);
        accumulate(&gauges[g].exclusive, change - gauges[g].in_children);
        if (outer)
            outer[g].in_children += change;
    }
}

static void count_synchronised_edge(struct jm_timer *timer)
{
    JM_STORE(timer->synchronised_edges, JM_LOAD(timer->synchronised_edges) + 1);
}

int jm_lane_enter_slowly(struct jm_lane *lane, const struct jm_region *region, const char *name)
{
    struct jm_timer *parent = JM_LOAD(lane->current), *timer = *parent->expected;
    if (!region && !name)
        return jm_fail(EINVAL, "cannot begin a region: its name or handle is NULL");
    if (parent->depth == JM_MAX_DEPTH) {
        refuse(lane, JM_TOO_DEEP);
        return jm_fail(EOVERFLOW,
                       "cannot begin \"%s\": regions nest at most %d deep. End it all the same; "
                       "its time goes to the region around it",
                       region ? region->name : name, JM_MAX_DEPTH);
    }
    if (lane->refused > 0)
        return refuse_in_handler(lane);
    int status =
        is_timer_of(timer, region, name) ? 0 : find_child(lane, parent, region, name, &timer);
    if (status != 0)
        return status;
    *parent->expected = timer;
    if (!JM_LOAD(lane->slow))
        return jm_lane_descend(lane, parent, timer, jm_counter_read());
    bool synchronised = jm_hooks_synchronise(lane->hooks, lane->thread);
    if ((status = begin_gauges(lane, timer)) != 0)
        return status;
    if (synchronised)
        count_synchronised_edge(timer);
    /* Pairs with the store in jm_hooks_log_calls(), which follows the log's allocation. */
    struct jm_call_log *log = JM_ACQUIRE(lane->hooks->calls);
    timer->logged = log ? jm_call_log_take(log, timer->path, lane->number) : NULL;
    uint64_t now = read_clock(lane);
    if (timer->logged)
        JM_RELEASE(timer->logged->begin, now);
    return jm_lane_descend(lane, parent, timer, now);
}

int jm_lane_leave_slowly(struct jm_lane *lane, const struct jm_region *region, const char *name)
{
    struct jm_timer *timer = JM_LOAD(lane->current);
    if (!region && !name)
        return jm_fail(EINVAL, "cannot end a region: its name or handle is NULL");
    if (lane->refused > 0) {
        lane->refused--;
        return 0;
    }
    if (!timer->parent)
        return jm_fail(EINVAL, "cannot end \"%s\": this thread has no open region",
                       region ? region->name : name);
    if (!is_timer_of(timer, region, name))
        return jm_fail(EINVAL, "cannot end \"%s\": the innermost open region is \"%s\"",
                       region ? region->name : name, timer->region->name);
    if (jm_hooks_synchronise(lane->hooks, lane->thread))
        count_synchronised_edge(timer);
    uint64_t now = read_clock(lane);
    if (timer->logged)
        JM_RELEASE(timer->logged->end, now);
    timer->logged = NULL;
    jm_lane_ascend(lane, timer, now);
    end_gauges(lane, timer);
    return 0;
}
