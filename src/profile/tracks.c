#include "profile/tracks.h"

void jm_tracks_free(struct jm_tracks *tracks)
{
    jm_pool_free(&tracks->pool);
}

static struct jm_lane *open_track(struct jm_tracks *tracks, struct jm_track *track,
                                  jm_channel_set channels)
{
    track->thread.references = 1;
    track->thread.state.channels = channels;
    return track->lane = tracks->add_lane(tracks->arg, &track->thread, track == &tracks->figures);
}

struct jm_lane *jm_tracks_figures(struct jm_tracks *tracks)
{
    return tracks->figures.lane ? tracks->figures.lane
                                : open_track(tracks, &tracks->figures, JM_ALL_CHANNELS);
}

static struct jm_track *free_track(struct jm_tracks *tracks, jm_channel_set channels)
{
    for (size_t i = 0; i < tracks->list.count; i++) {
        struct jm_track *track = tracks->list.at[i];
        if (JM_LOAD(track->lane->current) == track->lane->root &&
            JM_LOAD(track->thread.state.channels) == channels)
            return track;
    }
    if (tracks->list.count == JM_MAX_TRACKS ||
        JM_POOL_RESERVE(&tracks->pool, tracks->list, tracks->list.count + 1) != 0)
        return NULL;
    struct jm_track *track = jm_pool_take(&tracks->pool, sizeof *track);
    if (track && open_track(tracks, track, channels))
        return tracks->list.at[tracks->list.count++] = track;
    jm_pool_give_back(&tracks->pool, track, sizeof *track);
    return NULL;
}

static bool take_track(struct jm_tracks *tracks, struct jm_track_use *use, uint32_t path,
                       jm_channel_set channels)
{
    struct jm_track *track = free_track(tracks, channels);
    struct jm_timer *timer = use->timer;
    if (!track || (track != use->track && (jm_lane_stand_in(track->lane, 1, path, &timer) != 0 ||
                                           !jm_lane_extras(track->lane, timer))))
        return false;
    *use = (struct jm_track_use){track, timer, true};
    return true;
}

/* A visit that goes into the ring takes its number of calls along. */
static void add_if_brief(const struct jm_lane *lane, struct jm_timer *timer, uint64_t now)
{
    struct jm_timer_extras *extras = JM_LOAD(timer->extras);
    uint64_t ticks = now - JM_LOAD(lane->last_edge);
    if ((int64_t)ticks > JM_LOAD(lane->shortest_listed))
        return;
    JM_STORE(extras->brief_ticks, JM_LOAD(extras->brief_ticks) + ticks);
    JM_STORE(extras->brief_others, JM_LOAD(extras->brief_others) + ticks * JM_LOAD(lane->others));
}

bool jm_tracks_show(struct jm_tracks *tracks, struct jm_track_use *use, uint32_t path,
                    jm_channel_set channels, uint32_t calls, uint64_t now)
{
    if (use->is_on_it)
        add_if_brief(use->track->lane, use->timer, now);
    else if (calls == 0 || !take_track(tracks, use, path, channels))
        return calls == 0;
    struct jm_lane *lane = use->track->lane;
    /* A new track began a moment after the clock was read. */
    now = now > JM_LOAD(lane->last_edge) ? now : JM_LOAD(lane->last_edge);
    jm_lane_move(lane, JM_LOAD(lane->current), calls > 0 ? use->timer : lane->root, now);
    JM_STORE(lane->others, calls > 0 ? calls - 1 : 0);
    use->is_on_it = calls > 0;
    return true;
}
