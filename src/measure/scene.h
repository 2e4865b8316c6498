/*
 * One timeline of regions, played against the polls of some channels. It joins the sampler to the
 * attribution. Its owner does the locking.
 */
#ifndef JM_MEASURE_SCENE_H
#define JM_MEASURE_SCENE_H

#include "attribute/attribution.h"
#include "measure/rig.h"

struct jm_scene;

/* Enough of the past to know the sensor's rhythm, and the power that it still remembers. */
#define JM_LEAD_IN 1.5

struct jm_scene_options {
    jm_channel_set channels;

    double hindsight;   /* the last seconds stay unsettled, so that the span may end in them */
    bool is_experiment; /* it warms the device up first, and the past is kept out of it */
    bool keeps_history;
    size_t epoch_updates;         /* see struct jm_fit_options */
    struct jm_recorder *recorder; /* may be NULL */
    struct jm_fit_sink sink;      /* for the settled pieces of every channel, without those two */
};

/* The scene begins now, and takes in the polls of the last JM_LEAD_IN seconds. */
int jm_scene_new(struct jm_scene **scene, struct jm_rig *rig,
                 const struct jm_scene_options *options);
void jm_scene_free(struct jm_scene *scene);

const struct jm_timeline *jm_scene_timeline(const struct jm_scene *scene);

/* See jm_timeline_add_path(). */
int jm_scene_add_path(struct jm_scene *scene, uint32_t parent, uint64_t name);

/* Takes the intervals up to `until`, then the polls. A failure shows when a figure is asked for. */
void jm_scene_advance(struct jm_scene *scene, const jm_intervals *intervals, double until);

/* See jm_fit_watch(). */
void jm_scene_watch(struct jm_scene *scene, int place, double begin, double end);

/* The time before this is settled on every channel that is still there. */
double jm_scene_position(const struct jm_scene *scene);

/* Reads the fast counters, for a span that is about to end. */
void jm_scene_mark_end(struct jm_scene *scene);

/* Ends the measured span at `end` for the time being. An infinite end lets it go on. */
void jm_scene_hold(struct jm_scene *scene, double end);

/* Waits for these of its channels to show the time up to `end`. This alone needs no lock. */
void jm_scene_wait(const struct jm_scene *scene, jm_channel_set channels, double end);

/* Fills in the energies of a result that jm_rig_describe() began. Sets the question's functions. */
int jm_scene_conclude(struct jm_scene *scene, struct jm_attribution_question question,
                      struct jm_result *result);

#endif
