#include "measure/scene.h"

#include "base/number.h"
#include "measure/track.h"
#include "result/activity.h"

#include <stdlib.h>

/* How long after an edge the next is expected. */
static const double DETAIL_SECONDS = 2;

struct jm_scene {
    struct jm_rig *rig;
    jm_channel_set channels;
    double hindsight;
    struct jm_timeline timeline;
    bool keeps_history;
    struct jm_activity activity;
    struct jm_stays chosen; /* scratch, for the stays of one channel */
    size_t count;
    struct jm_track tracks[];
};

int jm_stays_add(struct jm_stays *stays, struct jm_stay stay, jm_channel_set channels)
{
    if (JM_RESERVE(stays->channels, stays->list.count + 1) != 0 ||
        JM_APPEND(stays->list, stay) != 0)
        return -ENOMEM;
    stays->channels.at[stays->list.count - 1] = channels;
    return 0;
}

void jm_stays_free(struct jm_stays *stays)
{
    free(stays->list.at);
    free(stays->channels.at);
    *stays = (struct jm_stays){0};
}

static int open_track(struct jm_scene *scene, size_t channel,
                      const struct jm_scene_options *options)
{
    struct jm_track *track = &scene->tracks[scene->count++];
    double begin = scene->timeline.begin;
    track->feed = jm_sampler_feed(scene->rig->sampler, channel);
    track->timeline = &scene->timeline;
    track->at_begin = jm_feed_state(track->feed);
    track->cursor = jm_feed_seek(track->feed, begin - (options->is_experiment ? 0 : JM_LEAD_IN));
    const struct jm_channel *source = track->feed->channel;
    track->tap = (struct jm_tap){options->recorder,
                                 source->name,
                                 &source->model,
                                 begin,
                                 begin,
                                 {.history = options->keeps_history ? &track->history : NULL,
                                  .channels = (size_t)__builtin_popcountll(scene->channels),
                                  .until = INFINITY}};
    struct jm_fit_sink sink =
        options->recorder || options->keeps_history ? jm_tap_sink(&track->tap) : options->sink;
    struct jm_model model = source->model;
    model.shuffled = options->is_experiment;
    return jm_fit_new(&track->fit, &model, &sink);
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
    scene->keeps_history = options->keeps_history;
    jm_rig_poll_fast(rig, channels);
    int status = jm_timeline_init(&scene->timeline, rig->clock->now());
    JM_FOR_EACH_CHANNEL (c, channels)
        status = status == 0 ? open_track(scene, c, options) : status;
    if (status != 0)
        jm_scene_free(scene);
    *created = status == 0 ? scene : NULL;
    return status;
}

void jm_scene_free(struct jm_scene *scene)
{
    if (!scene)
        return;
    for (size_t i = 0; i < scene->count; i++) {
        jm_fit_free(scene->tracks[i].fit);
        jm_history_free(&scene->tracks[i].history);
        jm_timeline_free(&scene->tracks[i].own_timeline);
        free(scene->tracks[i].left_out.at);
    }
    jm_timeline_free(&scene->timeline);
    jm_activity_free(&scene->activity);
    jm_stays_free(&scene->chosen);
    free(scene);
}

const struct jm_timeline *jm_scene_timeline(const struct jm_scene *scene)
{
    return &scene->timeline;
}

static bool has_own_timeline(const struct jm_track *track)
{
    return track->timeline == &track->own_timeline;
}

int jm_scene_add_node(struct jm_scene *scene, uint32_t parent)
{
    if (JM_APPEND(scene->timeline.parents, parent) != 0)
        return -ENOMEM;
    for (struct jm_track *track = scene->tracks; track < scene->tracks + scene->count; track++) {
        if (has_own_timeline(track))
            track->failed |= JM_APPEND(track->own_timeline.parents, parent) != 0;
    }
    return 0;
}

static int leave_out(struct jm_track *track, uint32_t node)
{
    const struct jm_timeline *timeline = track->timeline;
    if (JM_EXTEND(track->left_out, timeline->parents.count) != 0)
        return -ENOMEM;
    for (; node > 0 && !track->left_out.at[node]; node = timeline->parents.at[node])
        track->left_out.at[node] = true;
    return 0;
}

static int add_own_stays(struct jm_scene *scene, struct jm_track *track, jm_channel_set bit,
                         const struct jm_stays *stays, double until)
{
    if (!has_own_timeline(track) && jm_timeline_copy(&track->own_timeline, &scene->timeline) != 0)
        return -ENOMEM;
    track->timeline = &track->own_timeline;
    scene->chosen.list.count = 0;
    for (size_t i = 0; i < stays->list.count; i++) {
        if ((stays->channels.at[i] & bit ? JM_APPEND(scene->chosen.list, stays->list.at[i])
                                         : leave_out(track, stays->list.at[i].node)) != 0)
            return -ENOMEM;
    }
    return jm_timeline_add(track->timeline, scene->chosen.list.at, scene->chosen.list.count, until);
}

static void follow_activity(struct jm_scene *scene, const struct jm_stays *stays)
{
    for (size_t i = 0; i < stays->list.count && scene->keeps_history; i++) {
        struct jm_stay stay = stays->list.at[i];
        stay.begin -= scene->timeline.begin;
        stay.end -= scene->timeline.begin;
        jm_activity_add(&scene->activity, scene->timeline.parents.at, stay);
    }
}

void jm_scene_advance(struct jm_scene *scene, const struct jm_stays *stays, double until)
{
    follow_activity(scene, stays);
    jm_channel_set wanted_by_all = JM_ALL_CHANNELS;
    bool has_edges = false;
    for (size_t i = 0; i < stays->list.count; i++) {
        wanted_by_all &= stays->channels.at[i];
        has_edges |= stays->list.at[i].begin > scene->timeline.known_until ||
                     stays->list.at[i].end < until || stays->list.at[i].fraction < 1;
    }
    struct jm_track *track = scene->tracks;
    JM_FOR_EACH_CHANNEL (c, scene->channels) {
        if (!track->failed && (has_own_timeline(track) || !(wanted_by_all & JM_CHANNEL_BIT(c))))
            track->failed = add_own_stays(scene, track, JM_CHANNEL_BIT(c), stays, until) != 0;
        track++;
    }
    bool failed = jm_timeline_add(&scene->timeline, stays->list.at, stays->list.count, until) != 0;
    double horizon = until, limit = jm_min(scene->timeline.end, scene->rig->paused_at);
    if (scene->hindsight > 0)
        limit = jm_min(limit, until - scene->hindsight);
    for (track = scene->tracks; track < scene->tracks + scene->count; track++) {
        track->failed |= failed;
        if (has_edges)
            track->feed->detailed_until = until + DETAIL_SECONDS;
        jm_track_advance(track, limit);
        if (has_own_timeline(track))
            jm_timeline_forget(track->timeline, jm_fit_horizon(track->fit));
        else if (!track->failed)
            horizon = jm_min(horizon, jm_fit_horizon(track->fit));
    }
    jm_timeline_forget(&scene->timeline, horizon);
}

void jm_scene_watch(struct jm_scene *scene, int place, double begin, double end)
{
    for (size_t i = 0; i < scene->count; i++)
        jm_fit_watch(scene->tracks[i].fit, place, begin, end);
}

double jm_scene_position(const struct jm_scene *scene)
{
    double position = INFINITY;
    for (const struct jm_track *track = scene->tracks; track < scene->tracks + scene->count;
         track++) {
        if (!track->failed && !jm_feed_state(track->feed).gone)
            position = jm_min(position, jm_fit_position(track->fit));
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
    scene->timeline.end = end;
    for (size_t i = 0; i < scene->count; i++)
        scene->tracks[i].timeline->end = end;
}

void jm_scene_wait(const struct jm_scene *scene, jm_channel_set channels, double end)
{
    if (!jm_rig_is_paused(scene->rig))
        jm_sampler_wait(scene->rig->sampler, scene->channels & channels, end);
}

int jm_scene_conclude(struct jm_scene *scene, const struct jm_scene_question *question,
                      struct jm_result *result)
{
    int status = 0;
    for (size_t i = 0; i < scene->count && status == 0; i++) {
        struct jm_track *track = &scene->tracks[i];
        int index = jm_result_find_channel(result, track->feed->channel->name);
        if (index >= 0)
            status = jm_track_conclude(track, question, result, (size_t)index);
    }
    if (question->regions)
        jm_history_merge(
            &result->history, &scene->activity.history,
            &(struct jm_history_mapping){.regions = question->regions,
                                         .region_count = question->nodes,
                                         .until = question->until - scene->timeline.begin});
    return status;
}
