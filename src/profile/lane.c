#include "profile/lane.h"

#include "base/guard.h"

static const struct jm_region no_region;
static struct jm_timer no_timer = {.region = &no_region};

enum { RING_SIZE = JM_LANE_VISITS * sizeof(struct jm_visit) };

static void clear_timer(struct jm_lane *lane, struct jm_timer *timer)
{
    jm_pool_give_back(lane->paths->shared, timer->gauges, JM_GAUGES_SIZE);
    memset(&timer->expected, 0,
           offsetof(struct jm_timer, work) - offsetof(struct jm_timer, expected));
    if (timer->work)
        memset(timer->work, 0, sizeof *timer->work);
    if (timer->extras)
        memset(timer->extras, 0, offsetof(struct jm_timer_extras, place));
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

static uint32_t hash_of_stand_in(uint32_t tree, uint32_t path)
{
    return jm_hash_under(tree, path);
}

/* It is a stand-in in this tree, or for 0 an ordinary timer in its parent's. */
static struct jm_timer *add_timer(struct jm_lane *lane, struct jm_timer *parent,
                                  const struct jm_region *region, uint32_t path, uint32_t tree)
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
                               .depth = parent ? parent->depth + 1 : 0,
                               .tree = parent ? parent->tree : tree,
                               .is_stand_in = tree > 0};
    uint32_t hash = tree > 0 ? hash_of_stand_in(tree, path)
                    : parent ? jm_hash_under(region->hash, parent->path)
                             : 0;
    if (share_name(paths, timer) != 0 ||
        JM_POOL_RESERVE(&paths->pool, lane->timers, count + 1) != 0 ||
        (count > 0 && jm_pool_index_add(&paths->pool, &lane->children, hash, count) != 0)) {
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
    uint64_t now = jm_lane_now(lane);
    for (size_t i = 0; i < lane->timers.count; i++)
        clear_timer(lane, lane->timers.at[i]);
    lane->root->balance = jm_balance_start(now);
    lane->current = lane->root;
    lane->last_edge = now;
    lane->problems = 0;
}

int jm_lane_init(struct jm_lane *lane, struct jm_paths *paths, struct jm_hooks *hooks,
                 struct jm_thread *thread, bool has_ring)
{
    *lane = (struct jm_lane){.shortest_listed = INT64_MAX,
                             .slow = jm_hooks_are_slow(hooks) ? JM_SLOW_FOR_GOOD : 0,
                             .paths = paths,
                             .hooks = hooks,
                             .thread = thread};
    if ((has_ring && !(lane->visits = jm_pool_take(paths->shared, RING_SIZE))) ||
        !(lane->root = add_timer(lane, NULL, &no_region, 0, 0)))
        return -ENOMEM;
    jm_lane_clear(lane);
    return 0;
}

void jm_lane_release(struct jm_lane *lane)
{
    struct jm_paths *paths = lane->paths;
    for (size_t i = 0; i < lane->timers.count; i++) {
        struct jm_timer *timer = lane->timers.at[i];
        jm_pool_give_back(paths->shared, timer->gauges, JM_GAUGES_SIZE);
        jm_pool_give_back(paths->shared, timer->work, sizeof *timer->work);
        jm_pool_give_back(paths->shared, timer->extras, sizeof *timer->extras);
        jm_pool_give_back(paths->shared, timer, sizeof *timer);
    }
    jm_pool_give_back(paths->shared, lane->visits, RING_SIZE);
    JM_POOL_GIVE_BACK(&paths->pool, lane->timers);
    JM_POOL_GIVE_BACK(&paths->pool, lane->attachments);
    JM_POOL_GIVE_BACK(&paths->pool, lane->ranges);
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
    JM_RELEASE(visit->others, JM_LOAD(lane->others));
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

bool jm_lane_has_interrupted(const struct jm_lane *lane)
{
    return jm_is_inside_library() && !lane->hooks->is_internal;
}

void *jm_lane_take(struct jm_lane *lane, size_t size)
{
    pthread_mutex_lock(&lane->paths->lock);
    void *taken = jm_pool_take(lane->paths->shared, size);
    pthread_mutex_unlock(&lane->paths->lock);
    return taken;
}

struct jm_timer_extras *jm_lane_extras(struct jm_lane *lane, struct jm_timer *timer)
{
    if (!JM_LOAD(timer->extras))
        JM_RELEASE(timer->extras, jm_lane_take(lane, sizeof *timer->extras));
    return JM_LOAD(timer->extras);
}

static int refuse_in_handler(void)
{
    jm_error_set_interrupted();
    return -EDEADLK;
}

/* A signal handler must neither read the index while it grows, nor grow it while it is read. */
static bool begin_search(struct jm_lane *lane)
{
    if (JM_LOAD(lane->is_searching))
        return false;
    JM_STORE(lane->is_searching, true);
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

static int end_search(struct jm_lane *lane, int status)
{
    atomic_signal_fence(memory_order_seq_cst);
    JM_STORE(lane->is_searching, false);
    return status;
}

static int search_children(struct jm_lane *lane, struct jm_timer *parent,
                           const struct jm_region *region, const char *name,
                           struct jm_timer **child)
{
    uint32_t hash = jm_hash_under(region ? region->hash : jm_hash_string(name), parent->path), item;
    for (size_t cursor = 0; jm_index_next(&lane->children, hash, &cursor, &item);) {
        *child = lane->timers.at[item];
        if ((*child)->parent == parent && !(*child)->is_stand_in &&
            jm_timer_is_of(*child, region, name))
            return 0;
    }
    if (jm_lane_has_interrupted(lane))
        return refuse_in_handler();
    JM_GUARD;
    int status = region ? 0 : jm_region_intern(name, &region);
    if (status != 0)
        return status;
    pthread_mutex_lock(&lane->paths->lock);
    status = jm_paths_add(lane->paths, parent->path, region, 0);
    if (status >= 0)
        status = (*child = add_timer(lane, parent, region, (uint32_t)status, 0)) ? 0 : -ENOMEM;
    pthread_mutex_unlock(&lane->paths->lock);
    return status;
}

int jm_lane_child(struct jm_lane *lane, struct jm_timer *parent, const struct jm_region *region,
                  const char *name, struct jm_timer **child)
{
    return begin_search(lane) ? end_search(lane, search_children(lane, parent, region, name, child))
                              : refuse_in_handler();
}

static struct jm_timer *known_stand_in(const struct jm_lane *lane, uint32_t tree, uint32_t path)
{
    uint32_t item;
    for (size_t cursor = 0;
         jm_index_next(&lane->children, hash_of_stand_in(tree, path), &cursor, &item);) {
        struct jm_timer *timer = lane->timers.at[item];
        if (timer->is_stand_in && timer->tree == tree && timer->path == path)
            return timer;
    }
    return NULL;
}

/* From the top down, and without recursion, for the sake of the host's stack. */
static struct jm_timer *add_stand_ins(struct jm_lane *lane, uint32_t tree, uint32_t path)
{
    const struct jm_region_path *paths = lane->paths->list.at;
    struct jm_timer *timer = known_stand_in(lane, tree, 0);
    timer = timer ? timer : add_timer(lane, NULL, &no_region, 0, tree);
    while (timer && timer->path != path) {
        uint32_t next = path;
        while (paths[next].parent != timer->path)
            next = paths[next].parent;
        struct jm_timer *known = known_stand_in(lane, tree, next);
        timer = known ? known : add_timer(lane, timer, paths[next].region, next, tree);
    }
    return timer;
}

static int search_stand_ins(struct jm_lane *lane, uint32_t tree, uint32_t path,
                            struct jm_timer **timer)
{
    if ((*timer = known_stand_in(lane, tree, path)))
        return 0;
    JM_GUARD;
    pthread_mutex_lock(&lane->paths->lock);
    *timer = add_stand_ins(lane, tree, path < lane->paths->list.count ? path : 0);
    pthread_mutex_unlock(&lane->paths->lock);
    return *timer ? 0 : -ENOMEM;
}

int jm_lane_stand_in(struct jm_lane *lane, uint32_t tree, uint32_t path, struct jm_timer **timer)
{
    return begin_search(lane) ? end_search(lane, search_stand_ins(lane, tree, path, timer))
                              : refuse_in_handler();
}
