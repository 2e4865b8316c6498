/*
 * Tracks are lanes on which a profile's spans show the drain what ran when (spans.h). A track holds
 * one path at a time, however many calls of it are open. A path takes the first that is free, so
 * spans that do not overlap share one, just as a thread's regions do. The spans' lock guards them.
 */
#ifndef JM_PROFILE_TRACKS_H
#define JM_PROFILE_TRACKS_H

#include "profile/lane.h"

/* The fit's work grows with the lanes that are busy at once. This is that of a large machine. */
enum { JM_MAX_TRACKS = 256 };

struct jm_track {
    struct jm_lane *lane;
    struct jm_thread thread; /* that its lane belongs to. It never exits */
};

struct jm_tracks {
    /* Makes a lane of the profile, with a ring unless it is for figures. NULL without memory. */
    struct jm_lane *(*add_lane)(void *arg, struct jm_thread *thread, bool holds_figures);
    void *arg;
    struct jm_pool pool;
    JM_ARRAY(struct jm_track *) list;
    struct jm_track figures; /* its lane is NULL until the first span */
};

/* A path's use of the tracks. All zero is none. */
struct jm_track_use {
    struct jm_track *track; /* the last one that it had */
    struct jm_timer *timer; /* on that */
    bool is_on_it;
};

void jm_tracks_free(struct jm_tracks *tracks);

/* The lane whose timers hold the figures of spans. NULL without memory. */
struct jm_lane *jm_tracks_figures(struct jm_tracks *tracks);

/* From `now` on, this many calls of the path are running. False if they find no track. */
bool jm_tracks_show(struct jm_tracks *tracks, struct jm_track_use *use, uint32_t path,
                    jm_channel_set channels, uint32_t calls, uint64_t now);

#endif
