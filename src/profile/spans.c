#include "profile/spans.h"

#include "base/guard.h"
#include "profile/place.h"

struct jm_tally {
    const struct jm_region *region;
    uint32_t parent, path;
    jm_channel_set channels;
    struct jm_span_figures figures;
    struct jm_timer_extras *published;
    struct jm_track_use use;
};

struct jm_branch {
    jm_place place; /* 0 while it is free */
    uint32_t children;
    uint32_t next_free;
    uint16_t use;
    bool is_open;

    /* Of a thread's timer, until that thread has exited. */
    struct jm_lane *lane;
    struct jm_timer *timer;

    /* Of a span. */
    bool is_running; /* open, and not paused */
    struct jm_tally *tally;
    jm_place parent;
    uint32_t held; /* the parent's branch, while this one is running or has children */
    uint64_t started_at, earlier_ticks;
    struct jm_logged_call *logged;
    uint32_t row_plus_one; /* of its recorded calls, which never overlap */
};

void jm_spans_init(struct jm_spans *spans, uint64_t profile_id)
{
    spans->tag = jm_place_tag(profile_id);
    pthread_mutex_init(&spans->lock, NULL);
}

void jm_spans_free(struct jm_spans *spans)
{
    jm_tracks_free(&spans->tracks);
}

/* Threads read the clock before or after they wait for the lock, but edges must come in order. */
static uint64_t in_order(struct jm_spans *spans, uint64_t now)
{
    return spans->last_edge = now > spans->last_edge ? now : spans->last_edge;
}

/* ---- Tallies ---- */

static void publish(const struct jm_tally *tally)
{
    struct jm_timer_extras *extras = tally->published;
    uint64_t words[JM_FIGURE_WORDS], sequence = JM_LOAD(extras->sequence);
    memcpy(words, &tally->figures, sizeof words);
    JM_STORE(extras->sequence, sequence + 1);
    for (size_t i = 0; i < JM_FIGURE_WORDS; i++)
        JM_RELEASE(extras->figures[i], words[i]);
    JM_RELEASE(extras->sequence, sequence + 2);
}

static void count(struct jm_spans *spans, struct jm_tally *tally, int running, int leaves,
                  uint64_t now)
{
    struct jm_span_figures *figures = &tally->figures;
    jm_span_figures_advance(figures, now);
    figures->running += (uint32_t)running;
    figures->leaves += (uint32_t)leaves;
    if (figures->running > figures->most_running)
        figures->most_running = figures->running;
    if (leaves != 0 && !jm_tracks_show(&spans->tracks, &tally->use, tally->path, tally->channels,
                                       figures->leaves, now))
        figures->problems |= JM_NO_TRACK;
    publish(tally);
    JM_STORE(spans->tracks.figures.lane->last_edge, now);
}

static int refuse_depth(const struct jm_region *region)
{
    return jm_fail(EOVERFLOW, "cannot begin \"%s\": regions nest at most %d deep", region->name,
                   JM_MAX_DEPTH);
}

/* Tallies of one path differ by their channels, and each needs a timer, so a tree, of its own. */
static int add_tally(struct jm_spans *spans, struct jm_tally tally, uint32_t namesakes)
{
    struct jm_pool *pool = &spans->tracks.pool;
    struct jm_lane *lane = jm_tracks_figures(&spans->tracks);
    struct jm_timer *timer;
    if (!lane || jm_lane_stand_in(lane, 1, tally.parent, &timer) != 0)
        return -ENOMEM;
    if (timer->depth == JM_MAX_DEPTH) {
        lane->problems |= JM_TOO_DEEP;
        return refuse_depth(tally.region);
    }
    /* A place that was made up has led to the top level. */
    if (timer->path != tally.parent)
        return jm_fail(EINVAL,
                       "cannot begin \"%s\": its parent is not a place. Give JM_TOP, JM_HERE, a "
                       "span, or what jm_thread_place() returned",
                       tally.region->name);
    pthread_mutex_lock(&lane->paths->lock);
    int path = jm_paths_add(lane->paths, timer->path, tally.region, 0);
    pthread_mutex_unlock(&lane->paths->lock);
    if (path < 0)
        return path;
    tally.path = (uint32_t)path;
    struct jm_tally *kept;
    if (jm_lane_stand_in(lane, 1 + namesakes, tally.path, &timer) != 0 ||
        !(tally.published = jm_lane_extras(lane, timer)) ||
        JM_POOL_RESERVE(pool, spans->tallies, spans->tallies.count + 1) != 0 ||
        !(kept = jm_pool_take(pool, sizeof *kept)) ||
        jm_pool_index_add(pool, &spans->by_path, jm_hash_under(tally.region->hash, tally.parent),
                          spans->tallies.count) != 0)
        return -ENOMEM;
    *kept = tally;
    spans->tallies.at[spans->tallies.count] = kept;
    return (int)spans->tallies.count++;
}

/* Spans are charged for the channels of the thread that begins them. */
static int find_tally(const struct jm_lane *lane, uint32_t parent, const struct jm_region *region,
                      struct jm_tally **found)
{
    struct jm_spans *spans = lane->spans;
    jm_channel_set channels = JM_LOAD(lane->thread->state.channels);
    uint32_t item, namesakes = 0;
    for (size_t cursor = 0;
         jm_index_next(&spans->by_path, jm_hash_under(region->hash, parent), &cursor, &item);) {
        *found = spans->tallies.at[item];
        if ((*found)->region != region || (*found)->parent != parent)
            continue;
        if ((*found)->channels == channels)
            return 0;
        namesakes++;
    }
    int added = add_tally(
        spans, (struct jm_tally){.region = region, .parent = parent, .channels = channels},
        namesakes);
    *found = added >= 0 ? spans->tallies.at[added] : NULL;
    return added >= 0 ? 0 : added;
}

/* ---- Branches ---- */

static uint32_t branch_at(const struct jm_spans *spans, jm_place place)
{
    uint32_t number = jm_place_branch(place);
    return number < spans->branches.count && spans->branches.at[number].place == place ? number : 0;
}

static int take_branch(struct jm_spans *spans, uint32_t path)
{
    if (spans->first_free == 0) {
        size_t count = spans->branches.count > 0 ? spans->branches.count : 1;
        if (count == 1U << JM_BRANCH_BITS)
            return jm_fail(
                ENOSPC,
                "no room for another span: %zu are open. See that each is ended with jm_span_end()",
                count - 1);
        if (JM_POOL_RESERVE(&spans->tracks.pool, spans->branches, count + 1) != 0)
            return -ENOMEM;
        spans->branches.count = count + 1;
        spans->first_free = (uint32_t)count;
    }
    uint32_t number = spans->first_free;
    struct jm_branch *branch = &spans->branches.at[number];
    spans->first_free = branch->next_free;
    branch->place = jm_place_make(spans->tag, path, number, ++branch->use);
    branch->is_open = true;
    return (int)number;
}

static void free_if_done(struct jm_spans *spans, uint32_t number)
{
    struct jm_branch *branch = &spans->branches.at[number];
    if (branch->is_open || branch->children > 0)
        return;
    *branch = (struct jm_branch){
        .next_free = spans->first_free, .use = branch->use, .row_plus_one = branch->row_plus_one};
    spans->first_free = number;
}

/*
 * Begins or ends a loan (loans.h), as the timer has its first child or loses its last. `lent` is a
 * balance on the clock of the timer's own ticks, which any thread can read.
 */
static void toggle_loan(const struct jm_branch *branch, uint64_t now)
{
    struct jm_timer_extras *extras = JM_LOAD(branch->timer->extras);
    uint64_t start = jm_balance_start(jm_timer_own_ticks(branch->timer, now));
    JM_STORE(extras->lent, JM_LOAD(extras->lent) + (branch->children > 0 ? start : -start));
    if (!JM_LOAD(branch->lane->has_lent))
        JM_STORE(branch->lane->has_lent, true);
}

/* Counts a child of the place, and returns its branch. A paused span passes that on upwards. */
static uint32_t hold(struct jm_spans *spans, jm_place place, uint64_t now)
{
    uint32_t first = branch_at(spans, place);
    for (uint32_t number = first; number > 0 && spans->branches.at[number].children++ == 0;) {
        struct jm_branch *branch = &spans->branches.at[number];
        number = 0;
        if (branch->timer)
            toggle_loan(branch, now);
        else if (branch->is_running)
            count(spans, branch->tally, 0, -1, now);
        else
            number = branch->held = branch_at(spans, branch->parent);
    }
    return first;
}

static void release(struct jm_spans *spans, uint32_t number, uint64_t now)
{
    while (number > 0 && --spans->branches.at[number].children == 0) {
        struct jm_branch *branch = &spans->branches.at[number];
        uint32_t next = 0;
        if (branch->timer)
            toggle_loan(branch, now);
        else if (branch->is_running)
            count(spans, branch->tally, 0, 1, now);
        else
            next = branch->held;
        free_if_done(spans, number);
        number = next;
    }
}

/* Here and in stop(), one leaf leaves its track before the other looks for one. */
static void start(struct jm_spans *spans, struct jm_branch *branch, uint64_t now)
{
    if (branch->children == 0)
        branch->held = hold(spans, branch->parent, now);
    branch->is_running = true;
    branch->started_at = now;
    count(spans, branch->tally, 1, branch->children == 0, now);
}

static void stop(struct jm_spans *spans, struct jm_branch *branch, uint64_t now)
{
    branch->is_running = false;
    count(spans, branch->tally, -1, -(branch->children == 0), now);
    if (branch->children == 0)
        release(spans, branch->held, now);
}

static uint64_t ticks_of(const struct jm_branch *branch, uint64_t now)
{
    return branch->earlier_ticks + (branch->is_running ? now - branch->started_at : 0);
}

/* ---- Spans ---- */

static int open_span(struct jm_lane *lane, const struct jm_region *region, jm_place parent,
                     struct jm_branch **opened)
{
    struct jm_spans *spans = lane->spans;
    struct jm_tally *tally;
    int status = find_tally(lane, jm_place_path(parent, spans->tag), region, &tally);
    if (status != 0 || (status = take_branch(spans, tally->path)) < 0)
        return status;
    *opened = &spans->branches.at[status];
    (*opened)->tally = tally;
    (*opened)->parent = parent;
    tally->figures.open++;
    return 0;
}

static void log_call(struct jm_lane *lane, struct jm_branch *branch, uint64_t now)
{
    /* Pairs with the store in jm_hooks_log_calls(), which follows the log's allocation. */
    struct jm_call_log *log = JM_ACQUIRE(lane->hooks->calls);
    if (!log)
        return;
    if (branch->row_plus_one == 0)
        branch->row_plus_one = 1 + lane->spans->take_row(lane->spans->tracks.arg);
    branch->logged = jm_call_log_take(log, branch->tally->path, branch->row_plus_one - 1);
    if (branch->logged)
        JM_RELEASE(branch->logged->begin, now);
}

/* The host's own hook runs as the host, and may mark regions. */
static bool synchronise(struct jm_lane *lane)
{
    if (!JM_LOAD(lane->hooks->synchroniser))
        return false;
    JM_AS_HOST;
    return jm_hooks_synchronise(lane->hooks, lane->thread);
}

int jm_spans_begin(struct jm_lane *lane, jm_span *span, const struct jm_region *region,
                   jm_place parent)
{
    struct jm_spans *spans = lane->spans;
    struct jm_branch *branch = NULL;
    bool synchronised = synchronise(lane);
    pthread_mutex_lock(&spans->lock);
    int status = open_span(lane, region, parent, &branch);
    if (branch) {
        uint64_t now = in_order(spans, jm_lane_now(lane));
        branch->tally->figures.synchronised_edges += synchronised;
        log_call(lane, branch, now);
        start(spans, branch, now);
        *span = branch->place;
    }
    pthread_mutex_unlock(&spans->lock);
    return status;
}

int jm_spans_continue(struct jm_lane *lane, jm_span *span, const struct jm_timer *timer,
                      jm_place parent, uint64_t *now)
{
    struct jm_spans *spans = lane->spans;
    struct jm_branch *branch = NULL;
    pthread_mutex_lock(&spans->lock);
    int status = open_span(lane, timer->region, parent, &branch);
    if (branch) {
        *now = in_order(spans, jm_lane_now(lane));
        branch->earlier_ticks = *now - timer->entered;
        branch->logged = timer->logged;
        start(spans, branch, *now);
        *span = branch->place;
    }
    pthread_mutex_unlock(&spans->lock);
    return status;
}

static struct jm_branch *open_branch(const struct jm_spans *spans, jm_span span)
{
    uint32_t number = branch_at(spans, span);
    struct jm_branch *branch = number > 0 ? &spans->branches.at[number] : NULL;
    return branch && branch->is_open && branch->tally ? branch : NULL;
}

static void close_span(struct jm_spans *spans, struct jm_branch *branch, uint64_t now)
{
    struct jm_tally *tally = branch->tally;
    tally->figures.open--;
    jm_moments_add(&tally->figures.finished, (double)ticks_of(branch, now));
    if (branch->logged)
        JM_RELEASE(branch->logged->end, now);
    if (branch->is_running)
        stop(spans, branch, now);
    else
        publish(tally);
    branch->is_open = false;
    free_if_done(spans, jm_place_branch(branch->place));
}

int jm_spans_end(struct jm_lane *lane, jm_span span)
{
    struct jm_spans *spans = lane->spans;
    bool synchronised = synchronise(lane);
    pthread_mutex_lock(&spans->lock);
    struct jm_branch *branch = open_branch(spans, span);
    if (branch) {
        branch->tally->figures.synchronised_edges += synchronised;
        close_span(spans, branch, in_order(spans, jm_lane_now(lane)));
    }
    pthread_mutex_unlock(&spans->lock);
    return branch ? 0
                  : jm_fail(EINVAL, "cannot end the span: it is not open. It has ended already, or "
                                    "began in another profile or before a fork");
}

int jm_spans_pause(struct jm_lane *lane, jm_span span, bool pauses)
{
    struct jm_spans *spans = lane->spans;
    synchronise(lane);
    pthread_mutex_lock(&spans->lock);
    struct jm_branch *branch = open_branch(spans, span);
    if (branch && branch->is_running == pauses) {
        uint64_t now = in_order(spans, jm_lane_now(lane));
        branch->earlier_ticks = ticks_of(branch, now);
        (pauses ? stop : start)(spans, branch, now);
    }
    pthread_mutex_unlock(&spans->lock);
    return branch ? 0 : jm_fail(EINVAL, "cannot pause or resume the span: it is not open");
}

const char *jm_spans_any_open(const struct jm_spans *spans)
{
    for (size_t i = 0; i < spans->tallies.count; i++) {
        if (spans->tallies.at[i]->figures.open > 0)
            return spans->tallies.at[i]->region->name;
    }
    return NULL;
}

void jm_spans_clear(struct jm_spans *spans)
{
    for (size_t i = 0; i < spans->tallies.count; i++)
        spans->tallies.at[i]->figures = (struct jm_span_figures){0};
}

/* ---- Threads ---- */

jm_place jm_spans_place_of(struct jm_lane *lane, struct jm_timer *timer)
{
    struct jm_spans *spans = lane->spans;
    if (!timer->parent)
        return JM_TOP;
    struct jm_timer_extras *extras = jm_lane_extras(lane, timer);
    if (extras && extras->place == 0) {
        pthread_mutex_lock(&spans->lock);
        int number = take_branch(spans, timer->path);
        if (number > 0) {
            spans->branches.at[number].lane = lane;
            spans->branches.at[number].timer = timer;
            extras->place = spans->branches.at[number].place;
            JM_STORE(lane->is_tied, true);
        }
        pthread_mutex_unlock(&spans->lock);
    }
    return extras && extras->place != 0 ? extras->place
                                        : jm_place_make(spans->tag, timer->path, 0, 0);
}

static bool leaves_base_behind(const struct jm_attachment *attachment)
{
    const struct jm_timer *above = attachment->stand_in;
    while (above->depth > attachment->base->depth)
        above = above->parent;
    return above->path != attachment->base->path;
}

void jm_spans_begin_detour(struct jm_lane *lane, struct jm_attachment *attachment, uint64_t now)
{
    struct jm_spans *spans = lane->spans;
    const struct jm_timer *base = attachment->base;
    bool keeps_base = base->parent && leaves_base_behind(attachment);
    if (!keeps_base && jm_place_branch(attachment->place) == 0)
        return;
    JM_GUARD;
    pthread_mutex_lock(&spans->lock);
    now = in_order(spans, now);
    JM_STORE(lane->is_tied, true);
    attachment->branch = hold(spans, attachment->place, now);
    if (keeps_base && find_tally(lane, base->parent->path, base->region, &attachment->waiting) == 0)
        count(spans, attachment->waiting, 0, 1, now);
    pthread_mutex_unlock(&spans->lock);
}

static void end_detour(struct jm_spans *spans, struct jm_attachment *attachment, uint64_t now)
{
    if (attachment->waiting)
        count(spans, attachment->waiting, 0, -1, now);
    release(spans, attachment->branch, now);
    attachment->branch = 0;
    attachment->waiting = NULL;
}

void jm_spans_end_detour(struct jm_spans *spans, struct jm_attachment *attachment, uint64_t now)
{
    if (attachment->branch == 0 && !attachment->waiting)
        return;
    JM_GUARD;
    pthread_mutex_lock(&spans->lock);
    end_detour(spans, attachment, in_order(spans, now));
    pthread_mutex_unlock(&spans->lock);
}

void jm_spans_untie(struct jm_spans *spans, struct jm_lane *lane)
{
    uint64_t exited_at = lane->thread->state.exited_at, now = in_order(spans, exited_at);
    for (size_t i = lane->attachments.count; i-- > 0;)
        end_detour(spans, &lane->attachments.at[i], now);
    for (size_t i = 0; i < lane->timers.count; i++) {
        const struct jm_timer_extras *extras = JM_LOAD(lane->timers.at[i]->extras);
        uint32_t number = extras ? branch_at(spans, extras->place) : 0;
        if (number == 0)
            continue;
        spans->branches.at[number].timer = NULL;
        spans->branches.at[number].is_open = false;
        free_if_done(spans, number);
    }
    for (struct jm_lane **link = &spans->starters; *link; link = &(*link)->starter.next) {
        if (*link == lane) {
            *link = lane->starter.next;
            break;
        }
    }
    JM_RELEASE(lane->is_tied, false);
}
