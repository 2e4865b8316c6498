#include "estimate/sweep.h"

#include "base/number.h"

#include <stdlib.h>

/* With more running than this, edges are no longer followed one by one. */
enum { FEW_INTERVALS = 8 };

/* A cell keeps this many kinds of overlap apart. Beyond that, some share an element. */
enum { OVERLAPS = 251 };

/* An interval that the sweep is in, or a gap between them. */
struct call {
    double begin, end, fraction;
    uint32_t activity, lane;
    uint32_t waiter;          /* the activity that is charged for this idle time, or 0 */
    uint32_t number, stretch; /* of its effect, which is renewed every JM_CALL_CELLS */
    float others, size;
};

struct overlap_member {
    uint32_t element;
    struct jm_member member;
    double seconds;
};

struct sweep {
    struct jm_mesh *mesh;
    struct jm_cell *cell;
    size_t next;                   /* of the timeline's intervals */
    JM_ARRAY(struct call) running; /* by lane */
    struct call gap;
    double worked_until; /* the latest end of an interval that is not waiting */
    /* These hold an element, plus 1. One from an earlier cell counts as none. */
    uint32_t *element_of, overlaps[OVERLAPS];
    JM_ARRAY(struct overlap_member) overlap_members;
    int status;
};

static double next_begin(struct sweep *sweep)
{
    const struct jm_mesh *mesh = sweep->mesh;
    const struct jm_interval *intervals = mesh->epoch->timeline->intervals.at;
    while (sweep->next < mesh->end_interval && !jm_mesh_includes(mesh, &intervals[sweep->next]))
        sweep->next++;
    return sweep->next < mesh->end_interval ? intervals[sweep->next].begin : INFINITY;
}

static void admit(struct sweep *sweep)
{
    const struct jm_interval *interval = &sweep->mesh->epoch->timeline->intervals.at[sweep->next++];
    struct call call = {
        interval->begin,        interval->end,
        interval->fraction,     sweep->mesh->epoch->ledger->paths.at[interval->path].activity,
        .lane = interval->lane, .others = interval->others};
    if (jm_timeline_is_waiting(sweep->mesh->epoch->timeline, call.lane)) {
        call.waiter = call.activity;
        call.activity = JM_IDLE;
    } else {
        sweep->worked_until = jm_max(sweep->worked_until, call.end);
        if (sweep->mesh->activities.at[call.activity].size_column > 0)
            call.size = sweep->mesh->sizes[sweep->next - 1 - sweep->mesh->first_interval];
    }
    size_t place = sweep->running.count;
    if (JM_APPEND(sweep->running, call) != 0) {
        sweep->status = -ENOMEM;
        return;
    }
    for (; place > 0 && sweep->running.at[place - 1].lane > call.lane; place--)
        sweep->running.at[place] = sweep->running.at[place - 1];
    sweep->running.at[place] = call;
}

/* A waiting lane sees only its own part of a gap, so the time since the last work must tell. */
static void choose_idle_levels(struct sweep *sweep, double now)
{
    uint32_t activity =
        now - sweep->worked_until < sweep->mesh->epoch->spacing ? JM_PAUSE : JM_IDLE;
    for (struct call *call = sweep->running.at; call < JM_END(sweep->running); call++) {
        if (call->waiter && call->activity != activity) {
            call->activity = activity;
            call->number = 0;
        }
    }
}

static struct jm_member member_of(const struct call *call, uint32_t level, float weight)
{
    return (struct jm_member){
        call->activity, level,        call->lane, call->waiter ? call->waiter : call->activity,
        weight,         call->others, call->size};
}

static void dismiss(struct sweep *sweep, double now)
{
    size_t kept = 0;
    for (size_t i = 0; i < sweep->running.count; i++) {
        if (sweep->running.at[i].end > now)
            sweep->running.at[kept++] = sweep->running.at[i];
        else
            sweep->gap = (struct call){.begin = now};
    }
    sweep->running.count = kept;
}

/* Returns the call's level at `now`, and lowers `until` to when that changes. */
static uint32_t level_at(const struct jm_mesh *mesh, const struct call *call, double now,
                         double *until)
{
    const struct jm_mesh_activity *activity = &mesh->activities.at[call->activity];
    double middle = (call->begin + call->end) / 2, change = call->end;
    double length = call->fraction == 1 ? activity->zones.longest : 0;
    uint32_t zone = 0;
    for (uint32_t i = 0; i < activity->zones.count && length > 0; i++) {
        double start_ends = jm_min(call->begin + length, middle);
        double end_starts = jm_max(call->end - length, middle);
        zone = now < start_ends ? 1 + i : now >= end_starts ? 1 + activity->zones.count + i : zone;
        change = jm_min(change, now < start_ends   ? start_ends
                                : now < end_starts ? end_starts
                                                   : change);
        length *= activity->zones.ratio;
    }
    *until = jm_min(*until, change);
    return activity->level + zone;
}

static void close_slice(struct sweep *sweep, double end)
{
    struct jm_mesh *mesh = sweep->mesh;
    struct jm_slice last = mesh->slices.at[mesh->slices.count - 1];
    if (end == last.begin)
        return;
    for (size_t p = last.first_part; p < mesh->parts.count; p++)
        mesh->parts.at[p].fraction = (float)(mesh->parts.at[p].fraction / (end - last.begin));
    if (JM_APPEND(mesh->slices, (struct jm_slice){end, (uint32_t)mesh->parts.count}) != 0)
        sweep->status = -ENOMEM;
}

/* Makes sure that `known` holds an element of this cell and call. Says whether that is a new one.
 */
static bool renew(struct sweep *sweep, uint32_t *known, uint32_t call)
{
    struct jm_mesh *mesh = sweep->mesh;
    if (*known > sweep->cell->first_element && mesh->elements.at[*known - 1].call == call)
        return false;
    struct jm_element element = {.cell = (uint32_t)(sweep->cell - mesh->cells.at), .call = call};
    if (JM_APPEND(mesh->elements, element) != 0)
        sweep->status = -ENOMEM;
    *known = (uint32_t)mesh->elements.count;
    return sweep->status == 0;
}

/* Until its slice is closed, a part's fraction holds its seconds. */
static void add_time(struct sweep *sweep, uint32_t element, double seconds)
{
    struct jm_mesh *mesh = sweep->mesh;
    uint32_t *part = &mesh->elements.at[element].last_part;
    mesh->elements.at[element].seconds += seconds;
    if (*part > mesh->slices.at[mesh->slices.count - 1].first_part)
        mesh->parts.at[*part - 1].fraction += (float)seconds;
    else if (JM_APPEND(mesh->parts, (struct jm_part){element, (float)seconds}) == 0)
        *part = (uint32_t)mesh->parts.count;
    else
        sweep->status = -ENOMEM;
}

static void add_alone(struct sweep *sweep, struct call *call, uint32_t level, double seconds)
{
    struct jm_mesh *mesh = sweep->mesh;
    double length = call->fraction * (call->end - call->begin);
    bool is_long = call->fraction == 1 && length * JM_CELLS_PER_UPDATE > mesh->epoch->spacing;
    if (is_long && (call->number == 0 || call->stretch != sweep->cell->step / JM_CALL_CELLS)) {
        sweep->status |= JM_APPEND(mesh->calls, (uint32_t)mesh->elements.count);
        call->number = (uint32_t)mesh->calls.count;
        call->stretch = sweep->cell->step / JM_CALL_CELLS;
    }
    const struct jm_mesh_activity *activity = &mesh->activities.at[call->activity];
    size_t place = call->waiter ? mesh->activities.count + call->waiter : call->activity;
    uint32_t *known =
        &sweep->element_of[level > activity->level ? level : mesh->levels.count + place];
    if (renew(sweep, known, call->number)) {
        mesh->elements.at[*known - 1].first_member = (uint32_t)mesh->members.count;
        mesh->elements.at[*known - 1].members = 1;
        if (is_long && activity->zones.longest > 0)
            mesh->elements.at[*known - 1].overrun =
                (float)jm_clamp(length / activity->zones.usual_call - 1, -jm_tuning.most_overrun,
                                jm_tuning.most_overrun);
        sweep->status |= JM_APPEND(mesh->members, member_of(call, level, 1));
    }
    if (sweep->status != 0)
        return;
    struct jm_element *element = &mesh->elements.at[*known - 1];
    struct jm_member *member = &mesh->members.at[element->first_member];
    add_time(sweep, *known - 1, seconds);
    element->call_squares += is_long ? 0 : seconds * length;
    if (call->others > 0)
        member->others = call->others;
    if (seconds > 0)
        member->size += (call->size - member->size) * (float)(seconds / element->seconds);
}

static uint32_t vacant_activity(const struct sweep *sweep, bool is_short)
{
    const struct jm_timeline *timeline = sweep->mesh->epoch->timeline;
    return sweep->cell->begin < timeline->begin ? JM_BEFORE
           : sweep->cell->end > timeline->end   ? JM_AFTER
           : is_short                           ? JM_PAUSE
                                                : JM_IDLE;
}

static double seconds_of(const struct call *call, double now, double until)
{
    return call->fraction * jm_overlap(call->begin, call->end, now, until);
}

/* One lane, whose intervals may share the time as fractions. */
static void add_serial(struct sweep *sweep, double now, double until)
{
    double vacant = until - now, unused = until;
    for (size_t i = 0; i < sweep->running.count; i++) {
        struct call *call = &sweep->running.at[i];
        add_alone(sweep, call, level_at(sweep->mesh, call, now, &unused),
                  seconds_of(call, now, until));
        vacant -= seconds_of(call, now, until);
    }
    if (vacant <= 1e-6 * (until - now))
        return;
    struct call between = {now, until, vacant / (until - now),
                           .activity = vacant_activity(sweep, true)};
    struct call *gap = sweep->running.count > 0 ? &between : &sweep->gap;
    if (gap == &sweep->gap) {
        gap->end = next_begin(sweep);
        gap->fraction = 1;
        uint32_t activity =
            vacant_activity(sweep, gap->end - gap->begin < sweep->mesh->epoch->spacing);
        gap->number = activity == gap->activity ? gap->number : 0;
        gap->activity = activity;
    }
    add_alone(sweep, gap, sweep->mesh->activities.at[gap->activity].level, vacant);
}

static void add_member(struct sweep *sweep, uint32_t element, struct jm_member member,
                       double seconds)
{
    if (seconds != 0)
        sweep->status |=
            JM_APPEND(sweep->overlap_members, (struct overlap_member){element, member, seconds});
}

/* Where the edges are not known, lanes are taken to be independent of each other. */
static void add_overlap(struct sweep *sweep, double now, double until)
{
    const struct jm_mesh_activity *activities = sweep->mesh->activities.at;
    const struct call *running = sweep->running.at;
    double length = until - now, vacancy = 1, of_lane = 0, busy = 0, waited = 0, unused = until;
    uint32_t hash = 0;
    for (size_t i = 0; i < sweep->running.count; i++)
        hash = (hash + running[i].activity + running[i].waiter + (running[i].lane << 20)) *
               0x9E3779B1U;
    uint32_t *known = &sweep->overlaps[hash % OVERLAPS];
    renew(sweep, known, 0);
    if (sweep->status != 0)
        return;
    for (size_t i = 0; i < sweep->running.count; i++) {
        double seconds = seconds_of(&running[i], now, until);
        add_member(sweep, *known - 1,
                   member_of(&running[i], level_at(sweep->mesh, &running[i], now, &unused), 0),
                   seconds);
        busy += seconds;
        waited += running[i].waiter ? seconds : 0;
        of_lane += seconds;
        if (i + 1 == sweep->running.count || running[i + 1].lane != running[i].lane) {
            vacancy *= jm_max(0, 1 - of_lane / length);
            of_lane = 0;
        }
    }
    uint32_t vacant = vacant_activity(sweep, true);
    add_member(sweep, *known - 1,
               (struct jm_member){vacant, activities[vacant].level, UINT32_MAX, .owner = vacant},
               vacancy * length);
    /* An idle device draws no more for having many lanes wait, so their levels are taken back. */
    double extra = jm_max(0, busy - (1 - vacancy) * length), extra_waits = jm_min(extra, waited);
    uint32_t idle = running[sweep->running.count - 1].activity;
    add_member(
        sweep, *known - 1,
        (struct jm_member){idle, activities[idle].level, UINT32_MAX, .owner = JM_EXTRA_LANES},
        -extra_waits);
    add_member(sweep, *known - 1,
               (struct jm_member){JM_EXTRA_LANES, activities[JM_EXTRA_LANES].level, UINT32_MAX,
                                  .owner = JM_EXTRA_LANES},
               extra - extra_waits);
    add_time(sweep, *known - 1, length);
}

static int by_member(const void *left, const void *right)
{
    const struct overlap_member *a = left, *b = right;
    const uint32_t first[] = {a->element, a->member.lane, a->member.owner, a->member.level};
    const uint32_t second[] = {b->element, b->member.lane, b->member.owner, b->member.level};
    for (size_t i = 0; i < JM_COUNT_OF(first); i++) {
        if (first[i] != second[i])
            return first[i] < second[i] ? -1 : 1;
    }
    return 0;
}

static void sum_overlap_members(struct sweep *sweep)
{
    struct jm_mesh *mesh = sweep->mesh;
    struct overlap_member *list = sweep->overlap_members.at;
    size_t count = sweep->overlap_members.count;
    if (count > 0)
        qsort(list, count, sizeof *list, by_member);
    for (size_t i = 0; i < count; i++) {
        struct jm_element *element = &mesh->elements.at[list[i].element];
        if (i + 1 < count && by_member(&list[i], &list[i + 1]) == 0) {
            list[i + 1].seconds += list[i].seconds;
            struct jm_member *sum = &list[i + 1].member;
            float part = (float)(list[i].seconds / list[i + 1].seconds);
            sum->others += (list[i].member.others - sum->others) * part;
            sum->size += (list[i].member.size - sum->size) * part;
            continue;
        }
        if (element->members++ == 0)
            element->first_member = (uint32_t)mesh->members.count;
        list[i].member.weight = (float)(list[i].seconds / element->seconds);
        sweep->status |= JM_APPEND(mesh->members, list[i].member);
    }
    sweep->overlap_members.count = 0;
}

static bool overlaps(const struct sweep *sweep)
{
    const struct call *running = sweep->running.at;
    size_t count = sweep->running.count;
    return count > 1 && (running[0].lane != running[count - 1].lane ||
                         running[0].fraction + running[count - 1].fraction > 1.5);
}

/* Adds the time from `now` to the next edge, and returns that. */
static double step(struct sweep *sweep, double now)
{
    dismiss(sweep, now);
    while (next_begin(sweep) <= now)
        admit(sweep);
    double until = jm_min(sweep->cell->end, next_begin(sweep));
    for (size_t i = 0; i < sweep->running.count; i++)
        level_at(sweep->mesh, &sweep->running.at[i], now, &until);
    if (sweep->running.count > FEW_INTERVALS && overlaps(sweep)) {
        until = jm_clamp(now + (double)sweep->running.count * jm_tuning.seconds_per_lane, until,
                         sweep->cell->end);
        while (next_begin(sweep) < until)
            admit(sweep);
    }
    choose_idle_levels(sweep, now);
    if (until - now >= jm_tuning.finest_slice)
        close_slice(sweep, now);
    if (overlaps(sweep))
        add_overlap(sweep, now, until);
    else
        add_serial(sweep, now, until);
    const struct jm_slice *slice = &sweep->mesh->slices.at[sweep->mesh->slices.count - 1];
    if (until - slice->begin >= jm_tuning.finest_slice || until == sweep->cell->end)
        close_slice(sweep, until);
    return until;
}

int jm_mesh_sweep(struct jm_mesh *mesh)
{
    struct sweep sweep = {.mesh = mesh,
                          .next = mesh->first_interval,
                          .gap = {.begin = -INFINITY},
                          .worked_until = -INFINITY};
    JM_TAKE(&mesh->arena, sweep.element_of, mesh->levels.count + 2 * mesh->activities.count);
    sweep.status = mesh->arena.failed
                       ? -ENOMEM
                       : JM_APPEND(mesh->slices, (struct jm_slice){mesh->cells.at[0].begin, 0});
    for (size_t c = 0; c < mesh->cells.count && sweep.status == 0; c++) {
        sweep.cell = &mesh->cells.at[c];
        sweep.cell->first_slice = (uint32_t)mesh->slices.count - 1;
        sweep.cell->first_element = (uint32_t)mesh->elements.count;
        for (double now = sweep.cell->begin;
             c < jm_mesh_cells(mesh) && now < sweep.cell->end && sweep.status == 0;)
            now = step(&sweep, now);
        if (sweep.status == 0)
            sum_overlap_members(&sweep);
    }
    free(sweep.running.at);
    free(sweep.overlap_members.at);
    return sweep.status != 0 ? -ENOMEM : 0;
}
