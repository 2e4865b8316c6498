#include "profile/lane_reader.h"

#include <stdlib.h>

static void *locate(const struct jm_lane_reader *reader, void *pointer, size_t size)
{
    struct jm_lane_source *source = reader->source;
    void *here =
        source->segment && pointer ? jm_segment_locate(source->segment, pointer, size) : pointer;
    source->is_incomplete |= pointer && !here;
    return here;
}

/* Paths of different processes are one path here if their names are the same. */
static int import_path(const struct jm_lane_reader *reader, const struct jm_timer *timer,
                       uint32_t parent)
{
    struct jm_lane_source *source = reader->source;
    const struct jm_region *region = NULL;
    size_t theirs = timer->path, depth = 1;
    if (theirs == 0)
        return 0;
    if (theirs > JM_MAX_PATHS || JM_EXTEND(source->imported, theirs + 1) != 0)
        return -EBADMSG;
    if (source->imported.at[theirs] > 0)
        return (int)source->imported.at[theirs];
    uint32_t under = reader->timers.at[parent].path;
    for (uint32_t above = under; above > 0; above = source->paths->list.at[above].parent)
        depth++;
    char *name =
        depth <= JM_MAX_DEPTH ? jm_segment_copy_string(source->segment, timer->shared_name) : NULL;
    int path = name && jm_region_intern(name, &region) == 0
                   ? jm_paths_add(source->paths, under, region, source->resets)
                   : -EBADMSG;
    free(name);
    source->imported.at[theirs] = path > 0 ? (uint32_t)path : 0;
    return path;
}

int jm_lane_reader_update(struct jm_lane_reader *reader)
{
    struct jm_lane_source *source = reader->source;
    for (;;) {
        size_t place = reader->timers.count;
        /* Pairs with the release in add_timer(), which follows the timer's first values. */
        struct jm_timer *timer =
            place > 0 ? JM_ACQUIRE(reader->timers.at[place - 1].timer->next) : reader->lane->root;
        if (!(timer = locate(reader, timer, sizeof *timer)))
            return 0;
        uint32_t parent = timer->parent_place;
        int path = place == 0                                 ? 0
                   : timer->place != place || parent >= place ? -EBADMSG
                   : source->segment                          ? import_path(reader, timer, parent)
                                                              : (int)timer->path;
        if (path < 0) {
            source->is_incomplete = true;
            return 0;
        }
        if (JM_POOL_RESERVE(&source->paths->pool, reader->timers, place + 1) != 0)
            return -ENOMEM;
        reader->timers.at[reader->timers.count++] = (struct jm_timer_view){
            .timer = timer, .path = (uint32_t)path, .parent = place > 0 ? parent : 0};
    }
}

void jm_lane_reader_free(struct jm_lane_reader *reader)
{
    JM_POOL_GIVE_BACK(&reader->source->paths->pool, reader->timers);
}

uint64_t jm_lane_reader_present(const struct jm_lane_reader *reader, uint64_t now)
{
    uint64_t exited_at = reader->thread->exited_at, ended_at = reader->source->ended_at;
    /* A process that was killed is known to have lived until it was last seen, or its last edge. */
    if (ended_at != 0 && ended_at < JM_LOAD(reader->lane->last_edge))
        ended_at = JM_LOAD(reader->lane->last_edge);
    now = ended_at != 0 && ended_at < now ? ended_at : now;
    return exited_at != 0 && exited_at < now ? exited_at : now;
}

/* A timer that is newer than the last update is not known yet. */
static uint32_t if_known(const struct jm_lane_reader *reader, uint32_t place)
{
    return place < reader->timers.count ? place : JM_NO_TIMER;
}

struct jm_stretch jm_lane_reader_open_visit(const struct jm_lane_reader *reader, uint64_t until)
{
    /* Pairs with the release in jm_lane_move(), so `last_edge` and the balances are no older. */
    struct jm_timer *timer = locate(reader, JM_ACQUIRE(reader->lane->current), sizeof *timer);
    return (struct jm_stretch){JM_LOAD(reader->lane->last_edge), until,
                               timer ? if_known(reader, timer->place) : JM_NO_TIMER,
                               JM_LOAD(reader->lane->others)};
}

/*
 * Each acquire pairs with the release of the same field in jm_lane_list_visit(). So a reader that
 * sees any part of a newer visit in this place also sees the `head` that made room for it.
 */
bool jm_lane_reader_peek(struct jm_lane_reader *reader, struct jm_stretch *visit)
{
    struct jm_visit *ring = locate(reader, reader->lane->visits, JM_LANE_VISITS * sizeof *ring);
    uint64_t head = JM_ACQUIRE(reader->lane->head);
    if (!ring || head == reader->cursor)
        return false;
    if (head - reader->cursor >= JM_LANE_VISITS)
        reader->cursor = head - (JM_LANE_VISITS - 1);
    struct jm_visit *place = &ring[reader->cursor % JM_LANE_VISITS];
    *visit =
        (struct jm_stretch){JM_ACQUIRE(place->begin), JM_ACQUIRE(place->end),
                            if_known(reader, JM_ACQUIRE(place->timer)), JM_ACQUIRE(place->others)};
    if (JM_LOAD(reader->lane->head) - reader->cursor >= JM_LANE_VISITS)
        *visit = (struct jm_stretch){.timer = JM_NO_TIMER};
    return true;
}

jm_channel_set jm_lane_reader_channels(const struct jm_lane_reader *reader)
{
    const struct jm_lane_source *source = reader->source;
    jm_channel_set chosen = reader->thread->channels, ours = 0;
    if (!source->segment)
        return chosen;
    if (chosen == JM_ALL_CHANNELS)
        return source->measured;
    JM_FOR_EACH_CHANNEL (c, chosen)
        ours |= source->channels[c];
    return ours;
}

struct jm_timer_gauge *jm_lane_reader_gauges(const struct jm_lane_reader *reader,
                                             struct jm_timer *timer)
{
    /* Pairs with the release in begin_gauges(), which follows their first values. */
    return locate(reader, JM_ACQUIRE(timer->gauges), JM_GAUGES_SIZE);
}

struct jm_timer_work *jm_lane_reader_work(const struct jm_lane_reader *reader,
                                          struct jm_timer *timer)
{
    return locate(reader, JM_ACQUIRE(timer->work), sizeof *timer->work);
}

struct jm_timer_extras *jm_lane_reader_extras(const struct jm_lane_reader *reader,
                                              struct jm_timer *timer)
{
    return locate(reader, JM_ACQUIRE(timer->extras), sizeof *timer->extras);
}

uint64_t jm_lane_reader_lent(const struct jm_lane_reader *reader, struct jm_timer *timer,
                             uint64_t now)
{
    struct jm_timer_extras *extras = jm_lane_reader_extras(reader, timer);
    if (!extras)
        return 0;
    uint64_t own = jm_timer_own_ticks(timer, now);
    uint64_t lent = jm_balance_ticks(JM_LOAD(extras->lent), own);
    return lent < own ? lent : own;
}
