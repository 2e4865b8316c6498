#include "profile/edges.h"

#include "base/guard.h"
#include "profile/place.h"
#include "profile/spans.h"
#include "profile/teams.h"

/* The call's end is then passed over, as are any calls inside it. */
static void refuse(struct jm_lane *lane, uint32_t problem)
{
    lane->refused++;
    lane->slow |= JM_SLOW_FOR_GOOD;
    lane->problems |= problem;
}

static int refuse_in_handler(struct jm_lane *lane)
{
    refuse(lane, JM_REFUSED_IN_HANDLER);
    jm_error_set_interrupted();
    return -EDEADLK;
}

static int begin_gauges(struct jm_lane *lane, struct jm_timer *timer)
{
    struct jm_hooks *hooks = lane->hooks;
    /* Pairs with the store in jm_hooks_add_gauge(), which follows the gauge itself. */
    size_t count = JM_ACQUIRE(hooks->gauge_count);
    struct jm_timer_gauge *gauges = JM_LOAD(timer->gauges);
    if (count == 0)
        return 0;
    if (!gauges && jm_lane_has_interrupted(lane))
        return refuse_in_handler(lane);
    JM_GUARD;
    if (!gauges) {
        if (!(gauges = jm_lane_take(lane, JM_GAUGES_SIZE)))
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

static void add_to_away(struct jm_timer *base, uint64_t added)
{
    struct jm_timer_extras *extras = JM_LOAD(base->extras);
    if (base->parent)
        JM_STORE(extras->away, JM_LOAD(extras->away) + added);
}

static void begin_detour(struct jm_lane *lane, struct jm_attachment *attachment, uint64_t now)
{
    jm_spans_begin_detour(lane, attachment, now);
    add_to_away(attachment->base, jm_balance_start(now));
    jm_lane_move(lane, attachment->base, attachment->stand_in, now);
}

static int reserve_attachment(struct jm_lane *lane)
{
    if (lane->attachments.count < lane->attachments.capacity)
        return 0;
    JM_GUARD;
    pthread_mutex_lock(&lane->paths->lock);
    int status =
        JM_POOL_RESERVE(&lane->paths->pool, lane->attachments, lane->attachments.count + 1);
    pthread_mutex_unlock(&lane->paths->lock);
    return status;
}

/* Each attachment has a tree of its own, so that no timer is open twice. */
static int add_attachment(struct jm_lane *lane, struct jm_attachment attachment, bool is_detour)
{
    int status = reserve_attachment(lane);
    if (status == 0 && is_detour)
        status = jm_lane_stand_in(lane, (uint32_t)lane->attachments.count + 1,
                                  jm_place_path(attachment.place, lane->spans->tag),
                                  &attachment.stand_in);
    if (status == 0 && is_detour && attachment.base->parent &&
        !jm_lane_extras(lane, attachment.base))
        status = -ENOMEM;
    if (status != 0)
        return status;
    lane->attachments.at[lane->attachments.count] = attachment;
    atomic_signal_fence(memory_order_seq_cst);
    lane->attachments.count++;
    return 0;
}

static void drop_attachment(struct jm_lane *lane)
{
    if (--lane->attachments.count == 0 && JM_LOAD(lane->slow) & JM_SLOW_WHILE_ATTACHED)
        lane->slow &= (uint8_t)~JM_SLOW_WHILE_ATTACHED;
}

/* After the end of a call, which has left the lane in that call's parent. */
static void end_any_detour(struct jm_lane *lane, uint64_t now)
{
    if (!JM_LOAD(lane->current)->is_stand_in)
        return;
    struct jm_attachment *attachment = JM_END(lane->attachments) - 1;
    jm_lane_move(lane, attachment->stand_in, attachment->base, now);
    add_to_away(attachment->base, -jm_balance_start(now));
    jm_spans_end_detour(lane->spans, attachment, now);
    if (attachment->is_for_one_call)
        drop_attachment(lane);
}

/* After anything that changes the thread's place. */
static void tell_teams(struct jm_lane *lane)
{
    if (!lane->hooks->openmp.level)
        return;
    JM_GUARD;
    enum jm_team_role role = jm_teams_role(&lane->hooks->openmp);
    if (role == JM_OUTSIDE_TEAMS)
        jm_teams_note_place(lane, jm_lane_place(lane));
    else if (role == JM_TEAM_PRIMARY && !JM_LOAD(lane->starter.has_led)) {
        JM_STORE(lane->starter.has_led, true);
        jm_teams_note_place(lane, JM_LOAD(lane->starter.place));
    }
}

/* JM_TOP unless this is a worker with no place of its own. */
static jm_place place_of_team(struct jm_lane *lane)
{
    if (!lane->hooks->openmp.level || JM_LOAD(lane->current)->parent || lane->attachments.count > 0)
        return JM_TOP;
    JM_GUARD;
    return jm_teams_role(&lane->hooks->openmp) == JM_TEAM_WORKER ? jm_teams_place(lane) : JM_TOP;
}

static int enter_with_hooks(struct jm_lane *lane, struct jm_timer *timer)
{
    bool synchronised = jm_hooks_synchronise(lane->hooks, lane->thread);
    int status = begin_gauges(lane, timer);
    if (status != 0)
        return status;
    if (synchronised)
        count_synchronised_edge(timer);
    /* Pairs with the store in jm_hooks_log_calls(), which follows the log's allocation. */
    struct jm_call_log *log = JM_ACQUIRE(lane->hooks->calls);
    timer->logged = log ? jm_call_log_take(log, timer->path, lane->number) : NULL;
    uint64_t now = jm_lane_now(lane);
    if (timer->logged)
        JM_RELEASE(timer->logged->begin, now);
    if (timer->parent->is_stand_in)
        begin_detour(lane, jm_lane_attachment(lane), now);
    return jm_lane_descend(lane, timer->parent, timer, now);
}

static int enter(struct jm_lane *lane, const struct jm_region *region, const char *name)
{
    struct jm_timer *parent = jm_lane_innermost(lane), *timer = *parent->expected;
    if (parent->depth == JM_MAX_DEPTH) {
        refuse(lane, JM_TOO_DEEP);
        return jm_fail(EOVERFLOW,
                       "cannot begin \"%s\": regions nest at most %d deep. End it all the same; "
                       "its time goes to the region around it",
                       region ? region->name : name, JM_MAX_DEPTH);
    }
    if (lane->refused > 0 || (parent->is_stand_in && jm_lane_has_interrupted(lane)))
        return refuse_in_handler(lane);
    int status =
        jm_timer_is_of(timer, region, name) ? 0 : jm_lane_child(lane, parent, region, name, &timer);
    if (status != 0)
        return status == -EDEADLK ? refuse_in_handler(lane) : status;
    *parent->expected = timer;
    return JM_LOAD(lane->slow) ? enter_with_hooks(lane, timer)
                               : jm_lane_descend(lane, parent, timer, jm_counter_read());
}

static int enter_among_teams(struct jm_lane *lane, const struct jm_region *region, const char *name)
{
    if (jm_lane_has_interrupted(lane))
        return refuse_in_handler(lane);
    struct jm_attachment team = {
        .place = place_of_team(lane), .base = lane->root, .is_for_one_call = true};
    int status = team.place != JM_TOP ? add_attachment(lane, team, true) : 0;
    if (status != 0)
        return status;
    status = enter(lane, region, name);
    if (status != 0 && team.place != JM_TOP)
        drop_attachment(lane);
    tell_teams(lane);
    return status;
}

int jm_lane_enter_slowly(struct jm_lane *lane, const struct jm_region *region, const char *name)
{
    if (!region && !name)
        return jm_fail(EINVAL, "cannot begin a region: its name or handle is NULL");
    return (lane->hooks->openmp.level ? enter_among_teams : enter)(lane, region, name);
}

static int leave_with_hooks(struct jm_lane *lane, struct jm_timer *timer)
{
    if (jm_hooks_synchronise(lane->hooks, lane->thread))
        count_synchronised_edge(timer);
    uint64_t now = jm_lane_now(lane);
    if (timer->logged)
        JM_RELEASE(timer->logged->end, now);
    timer->logged = NULL;
    jm_lane_ascend(lane, timer, now);
    end_any_detour(lane, now);
    end_gauges(lane, timer);
    tell_teams(lane);
    return 0;
}

static int check_can_end(const struct jm_lane *lane, const char *name)
{
    const char *cause = !JM_LOAD(lane->current)->parent ? "this thread has no open region"
                        : jm_lane_attachment(lane) ? "this thread has begun no region since it was "
                                                     "attached. Call jm_thread_detach() first"
                                                   : NULL;
    return !cause ? 0
           : name ? jm_fail(EINVAL, "cannot end \"%s\": %s", name, cause)
                  : jm_fail(EINVAL, "cannot end a region: %s", cause);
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
    if (lane->ranges.count > 0 &&
        (!jm_timer_is_of(timer, region, name) || jm_lane_attachment(lane))) {
        if (lane->untangle(lane, region, name))
            return 0;
        timer = JM_LOAD(lane->current);
    }
    if (check_can_end(lane, region ? region->name : name) != 0)
        return -EINVAL;
    if (!jm_timer_is_of(timer, region, name))
        return jm_fail(EINVAL, "cannot end \"%s\": the innermost open region is \"%s\"",
                       region ? region->name : name, timer->region->name);
    return leave_with_hooks(lane, timer);
}

int jm_lane_pop_slowly(struct jm_lane *lane)
{
    if (lane->refused > 0) {
        lane->refused--;
        return 0;
    }
    if (lane->ranges.count > 0 && lane->untangle(lane, NULL, NULL))
        return 0;
    return check_can_end(lane, NULL) == 0 ? leave_with_hooks(lane, JM_LOAD(lane->current))
                                          : -EINVAL;
}

uint32_t jm_lane_path(const struct jm_lane *lane)
{
    return jm_lane_innermost(lane)->path;
}

jm_place jm_lane_place(struct jm_lane *lane)
{
    const struct jm_attachment *attachment = jm_lane_attachment(lane);
    struct jm_timer *timer = JM_LOAD(lane->current);
    return attachment      ? attachment->place
           : timer->parent ? jm_spans_place_of(lane, timer)
                           : place_of_team(lane);
}

int jm_lane_timer_at(struct jm_lane *lane, jm_place place, struct jm_timer **timer)
{
    *timer = jm_lane_innermost(lane);
    jm_place team = place == JM_HERE ? place_of_team(lane) : JM_TOP;
    place = team != JM_TOP ? team : place;
    return place == JM_HERE
               ? 0
               : jm_lane_stand_in(lane, 1, jm_place_path(place, lane->spans->tag), timer);
}

int jm_lane_attach(struct jm_lane *lane, jm_place place)
{
    struct jm_timer *base = JM_LOAD(lane->current);
    if (lane->attachments.count == JM_MAX_DEPTH)
        return jm_fail(EOVERFLOW, "cannot attach this thread: attachments nest at most %d deep",
                       JM_MAX_DEPTH);
    place = place == JM_HERE ? jm_lane_place(lane) : place;
    const struct jm_timer_extras *extras = JM_LOAD(base->extras);
    bool is_own = base->parent ? extras && extras->place != 0 && extras->place == place
                               : jm_place_path(place, lane->spans->tag) == 0;
    lane->slow |= JM_SLOW_WHILE_ATTACHED;
    int status =
        add_attachment(lane, (struct jm_attachment){.place = place, .base = base}, !is_own);
    tell_teams(lane);
    return status;
}

int jm_lane_detach(struct jm_lane *lane)
{
    if (lane->attachments.count == 0 || JM_END(lane->attachments)[-1].is_for_one_call)
        return jm_fail(EINVAL, "cannot detach this thread: it is not attached");
    if (!jm_lane_attachment(lane))
        return jm_fail(EBUSY, "cannot detach this thread while \"%s\" is open",
                       JM_LOAD(lane->current)->region->name);
    drop_attachment(lane);
    tell_teams(lane);
    return 0;
}

int jm_lane_lift(struct jm_lane *lane, jm_span *span)
{
    struct jm_timer *timer = JM_LOAD(lane->current);
    *span = 0;
    if (lane->refused > 0)
        return jm_fail(EINVAL, "cannot turn a region into a span: its begin was refused");
    if (check_can_end(lane, NULL) != 0)
        return -EINVAL;
    jm_place parent = timer->parent->is_stand_in ? JM_END(lane->attachments)[-1].place
                                                 : jm_spans_place_of(lane, timer->parent);
    struct jm_timer_extras *extras = jm_lane_extras(lane, timer);
    uint64_t now;
    int status = extras ? jm_spans_continue(lane, span, timer, parent, &now) : -ENOMEM;
    if (status != 0)
        return status;
    JM_STORE(extras->was_lifted, true);
    timer->logged = NULL;
    jm_lane_move(lane, timer, timer->parent, now);
    end_any_detour(lane, now);
    end_gauges(lane, timer);
    tell_teams(lane);
    return 0;
}
