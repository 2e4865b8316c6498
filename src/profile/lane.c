#include "profile/lane.h"

#include "base/guard.h"

#include <stdlib.h>

static const struct jm_region no_region;
static struct jm_timer no_timer = {.region = &no_region};

/* Threads write their own timers all the time, so no two share a cache line. */
static void *allocate_lines(size_t size)
{
    const size_t line = 64, whole = (size + line - 1) / line * line;
    void *memory = aligned_alloc(line, whole);
    return memory ? memset(memory, 0, whole) : NULL;
}

static void clear_timer(struct jm_timer *timer)
{
    free(timer->gauges);
    *timer = (struct jm_timer){.region = timer->region,
                               .parent = timer->parent,
                               .expected = &timer->first_child,
                               .first_child = &no_timer,
                               .successor = &no_timer,
                               .min = INT64_MAX,
                               .max = INT64_MIN,
                               .path = timer->path,
                               .place = timer->place,
                               .depth = timer->depth};
}

static struct jm_timer *add_timer(struct jm_lane *lane, struct jm_timer *parent,
                                  const struct jm_region *region, uint32_t path)
{
    struct jm_timer *timer = allocate_lines(sizeof *timer);
    if (!timer || JM_RESERVE(lane->timers, lane->timers.count + 1) != 0 ||
        (parent && jm_index_add(&lane->children, jm_hash_under(region->hash, parent->path),
                                lane->timers.count) != 0)) {
        free(timer);
        jm_error_set("out of memory");
        return NULL;
    }
    timer->region = region;
    timer->parent = parent;
    timer->path = path;
    timer->place = (uint32_t)lane->timers.count;
    timer->depth = parent ? parent->depth + 1 : 0;
    clear_timer(timer);
    return lane->timers.at[lane->timers.count++] = timer;
}

void jm_lane_clear(struct jm_lane *lane)
{
    uint64_t now = lane->hooks->session->clock->ticks();
    for (size_t i = 0; i < lane->timers.count; i++)
        clear_timer(lane->timers.at[i]);
    lane->timers.at[0]->balance = 1 - 2 * now;
    lane->current = lane->timers.at[0];
    lane->last_edge = now;
    lane->tail = lane->head;
}

struct jm_lane *jm_lane_new(struct jm_paths *paths, struct jm_hooks *hooks,
                            struct jm_thread *thread, int64_t shortest_listed)
{
    bool lists = shortest_listed < INT64_MAX;
    struct jm_lane *lane = allocate_lines(sizeof *lane);
    if (!lane) {
        jm_error_set("out of memory");
        return NULL;
    }
    lane->paths = paths;
    lane->hooks = hooks;
    lane->thread = thread;
    jm_thread_retain(thread);
    lane->slow = jm_hooks_are_slow(hooks);
    lane->shortest_listed = shortest_listed;
    if (lists)
        lane->visits = malloc(JM_LANE_VISITS * sizeof *lane->visits);
    if ((lists && !lane->visits) || !add_timer(lane, NULL, &no_region, 0)) {
        jm_lane_free(lane);
        jm_error_set("out of memory");
        return NULL;
    }
    jm_lane_clear(lane);
    return lane;
}

void jm_lane_free(struct jm_lane *lane)
{
    for (size_t i = 0; i < lane->timers.count; i++) {
        free(lane->timers.at[i]->gauges);
        free(lane->timers.at[i]);
    }
    free(lane->timers.at);
    free(lane->visits);
    jm_index_free(&lane->children);
    jm_thread_release(lane->thread);
    free(lane);
}

int jm_lane_list_visit(struct jm_lane *lane, struct jm_timer *timer, uint64_t begin, uint64_t end)
{
    uint64_t head = JM_LOAD(lane->head);
    /* Pairs with the drain's release of `tail`: it has copied the visits before that. */
    if (head - JM_ACQUIRE(lane->tail) < JM_LANE_VISITS) {
        lane->visits[head % JM_LANE_VISITS] = (struct jm_visit){begin, end, timer};
        JM_RELEASE(lane->head, head + 1);
    }
    return 0;
}

static bool is_timer_of(const struct jm_timer *timer, const struct jm_region *region,
                        const char *name)
{
    return region ? timer->region == region : jm_timer_is_called(timer, name);
}

static int find_child(struct jm_lane *lane, struct jm_timer *parent, const struct jm_region *region,
                      const char *name, struct jm_timer **child)
{
    uint32_t hash = jm_hash_under(region ? region->hash : jm_hash_string(name), parent->path), item;
    for (size_t cursor = 0; jm_index_next(&lane->children, hash, &cursor, &item);) {
        *child = lane->timers.at[item];
        if ((*child)->parent == parent && is_timer_of(*child, region, name))
            return 0;
    }
    JM_GUARD;
    int status = region ? 0 : jm_region_intern(name, &region);
    if (status != 0)
        return status;
    pthread_mutex_lock(&lane->paths->lock);
    status = jm_paths_add(lane->paths, parent->path, region);
    if (status >= 0)
        status = (*child = add_timer(lane, parent, region, (uint32_t)status)) ? 0 : -ENOMEM;
    pthread_mutex_unlock(&lane->paths->lock);
    return status;
}

static int begin_gauges(struct jm_hooks *hooks, struct jm_timer *timer)
{
    /* Pairs with the store in jm_hooks_add_gauge(), which follows the gauge itself. */
    size_t count = JM_ACQUIRE(hooks->gauge_count);
    struct jm_timer_gauge *gauges = JM_LOAD(timer->gauges);
    if (count == 0)
        return 0;
    JM_GUARD;
    if (!gauges) {
        if (!(gauges = calloc(JM_MAX_GAUGES, sizeof *gauges)))
            return jm_out_of_memory();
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

static void end_gauges(struct jm_hooks *hooks, struct jm_timer *timer)
{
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
            JM_STORE(hooks->gauge_failed[g], true);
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
        lane->refused++;
        lane->slow = lane->paths->too_deep = true;
        return jm_fail(EOVERFLOW,
                       "cannot begin \"%s\": regions nest at most %d deep. End it all the same; "
                       "its time goes to the region around it",
                       region ? region->name : name, JM_MAX_DEPTH);
    }
    int status =
        is_timer_of(timer, region, name) ? 0 : find_child(lane, parent, region, name, &timer);
    if (status != 0)
        return status;
    *parent->expected = timer;
    if (!JM_LOAD(lane->slow))
        return jm_lane_descend(lane, parent, timer, jm_counter_read());
    bool synchronised = jm_hooks_synchronise(lane->hooks, lane->thread);
    if (begin_gauges(lane->hooks, timer) != 0)
        return -ENOMEM;
    if (synchronised)
        count_synchronised_edge(timer);
    /* Pairs with the store in jm_hooks_log_calls(), which follows the log's allocation. */
    struct jm_call_log *log = JM_ACQUIRE(lane->hooks->calls);
    timer->logged = log ? jm_call_log_take(log, timer->path, lane->number) : NULL;
    uint64_t now = lane->hooks->session->clock->ticks();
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
    uint64_t now = lane->hooks->session->clock->ticks();
    if (timer->logged)
        JM_RELEASE(timer->logged->end, now);
    timer->logged = NULL;
    jm_lane_ascend(lane, timer, now);
    end_gauges(lane->hooks, timer);
    return 0;
}
