#include "measure/scene.h"

#include "base/number.h"
#include "measure/track.h"

#include <stdlib.h>

/* How long after an edge the next is expected. */
static const double DETAIL_SECONDS = 2;

struct jm_scene {
    struct jm_rig *rig;
    jm_channel_set channels;
    double hindsight;
    struct jm_attribution *attribution;
    double asked_until;
    size_t count;
    struct jm_track tracks[]; /* one for each of the attribution's channels */
};

static int open_track(struct jm_scene *scene, size_t channel,
                      const struct jm_scene_options *options)
{
    struct jm_track *track = &scene->tracks[scene->count++];
    track->feed = jm_sampler_feed(scene->rig->sampler, channel);
    track->at_begin = jm_feed_state(track->feed);
    track->cursor = jm_feed_seek(track->feed, scene->attribution->timeline.begin -
                                                  (options->is_experiment ? 0 : JM_LEAD_IN));
    return jm_attribution_add_channel(scene->attribution, track->feed->channel->name,
                                      &track->feed->channel->model, JM_CHANNEL_BIT(channel));
}

int jm_scene_new(struct jm_scene **created, struct jm_rig *rig,
                 const struct jm_scene_options *options)
{
    jm_channel_set channels = options->channels & jm_rig_channels(rig);
    size_t count = (size_t)__builtin_popcountll(channels);
    struct jm_scene *scene = calloc(1, sizeof *scene + count * sizeof(struct jm_track));
    if (!scene)
        return jm_out_of_memory();
    scene->rig = rig;
    scene->channels = channels;
    scene->hindsight = options->hindsight;
    jm_rig_poll_fast(rig, channels);
    double begin = rig->clock->now();
    int status = jm_attribution_new(
        &scene->attribution, &(struct jm_attribution_options){
                                 begin, count, options->keeps_history, options->recorder, begin,
                                 options->sink, options->epoch_updates, options->is_experiment});
    JM_FOR_EACH_CHANNEL (c, channels)
        status = status == 0 ? open_track(scene, c, options) : status;
    if (status != 0)
        jm_scene_free(scene);
    *created = status == 0 ? scene : NULL;
    return status;
}

void jm_scene_free(struct jm_scene *scene)
{
    if (scene)
        jm_attribution_free(scene->attribution);
    free(scene);
}

const struct jm_timeline *jm_scene_timeline(const struct jm_scene *scene)
{
    return &scene->attribution->timeline;
}

int jm_scene_add_path(struct jm_scene *scene, uint32_t parent, uint64_t name)
{
    return jm_timeline_add_path(&scene->attribution->timeline, parent, name);
}

void jm_scene_advance(struct jm_scene *scene, const jm_intervals *intervals, double until)
{
    const struct jm_timeline *timeline = &scene->attribution->timeline;
    bool has_edges = false;
    for (const struct jm_interval *interval = intervals->at; interval < JM_END(*intervals);
         interval++)
        has_edges |= interval->begin > timeline->watermark || interval->end < until ||
                     interval->fraction < 1;
    jm_attribution_advance(scene->attribution, intervals->at, intervals->count, until);
    double limit = jm_min(timeline->end, scene->rig->paused_at);
    if (scene->hindsight > 0)
        limit = jm_min(limit, until - scene->hindsight);
    for (size_t i = 0; i < scene->count; i++) {
        if (has_edges)
            scene->tracks[i].feed->detailed_until = until + DETAIL_SECONDS;
        jm_track_advance(&scene->tracks[i], scene->attribution, i, limit);
    }
}

void jm_scene_watch(struct jm_scene *scene, int place, double begin, double end)
{
    for (size_t i = 0; i < scene->count; i++)
        jm_fit_watch(scene->attribution->channels[i].fit, place, begin, end);
}

double jm_scene_position(const struct jm_scene *scene)
{
    double position = INFINITY;
    for (size_t i = 0; i < scene->count; i++) {
        const struct jm_attributed_channel *channel = &scene->attribution->channels[i];
        if (!channel->failed && !jm_feed_state(scene->tracks[i].feed).gone)
            position = jm_min(position, jm_fit_position(channel->fit));
    }
    return position;
}

void jm_scene_mark_end(struct jm_scene *scene)
{
    jm_rig_poll_fast(scene->rig, scene->channels);
    for (size_t i = 0; i < scene->count; i++)
        scene->tracks[i].at_end = jm_feed_state(scene->tracks[i].feed);
}

void jm_scene_hold(struct jm_scene *scene, double end)
{
    scene->attribution->timeline.end = end;
}

void jm_scene_wait(const struct jm_scene *scene, jm_channel_set channels, double end)
{
    if (!jm_rig_is_paused(scene->rig))
        jm_sampler_wait(scene->rig->sampler, scene->channels & channels, end);
}

static bool count_directly(void *arg, size_t channel, struct jm_quantity *counted)
{
    const struct jm_scene *scene = arg;
    return jm_track_count(&scene->tracks[channel], &scene->attribution->timeline, counted);
}

static int judge(void *arg, size_t channel, struct jm_result *result, size_t index,
                 struct jm_trouble *trouble)
{
    const struct jm_scene *scene = arg;
    return jm_track_diagnose(&scene->tracks[channel], scene->asked_until, result, index, trouble);
}

int jm_scene_conclude(struct jm_scene *scene, struct jm_attribution_question question,
                      struct jm_result *result)
{
    scene->asked_until = question.until;
    question.arg = scene;
    question.count = count_directly;
    question.judge = judge;
    return jm_attribution_conclude(scene->attribution, &question, result);
}
