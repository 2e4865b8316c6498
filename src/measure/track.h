/* One channel's part of a scene. */
#ifndef JM_MEASURE_TRACK_H
#define JM_MEASURE_TRACK_H

#include "measure/scene.h"

struct jm_track {
    struct jm_feed *feed;
    struct jm_fit *fit;
    struct jm_tap tap;
    struct jm_history history;
    uint64_t cursor;
    struct jm_timeline *timeline; /* the scene's, or its own once a thread has left it out */
    struct jm_timeline own_timeline;
    JM_ARRAY(uint8_t) left_out; /* per node: a thread that was in it did not want this channel */
    struct jm_feed_state at_begin, at_end;

    bool failed; /* for lack of memory */
};

/* Takes in the polls up to the end of the timeline, and settles what ends before `limit`. */
void jm_track_advance(struct jm_track *track, double limit);

/* Does jm_scene_conclude()'s work for the channel of the result at `index`. */
int jm_track_conclude(struct jm_track *track, const struct jm_scene_question *question,
                      struct jm_result *result, size_t index);

#endif
