#include "profile/collect.h"

#include "base/number.h"
#include "result/merge.h"
#include "sources/cuda.h"

#include <stdlib.h>

/* The profile's paths at one instant. */
struct snapshot {
    struct jm_collection how;
    double begin;
    struct jm_instant end;
    size_t count;
    struct jm_region_path *paths;
    struct jm_totals *totals;
    uint32_t *regions; /* of each path in the result */
};

/* After a pause with no edge since, the measured span ends where the readings do. */
static struct jm_instant end_of_span(const struct jm_profile *profile, struct jm_instant now)
{
    struct jm_instant paused = {.time = profile->session->paused_at,
                                .seconds_per_tick = now.seconds_per_tick};
    if (!profile->measurement || paused.time > now.time || paused.time < profile->begin)
        return now;
    paused.ticks = now.ticks - (uint64_t)((now.time - paused.time) / now.seconds_per_tick);
    for (size_t i = 0; i < profile->lanes.count; i++) {
        if (JM_LOAD(profile->lanes.at[i]->last_edge) > paused.ticks)
            return now;
    }
    return paused;
}

static int take_snapshot(struct jm_profile *profile, struct snapshot *snapshot)
{
    snapshot->end = end_of_span(profile, jm_profile_drain(profile));
    snapshot->end.time -= snapshot->how.earlier_by;
    snapshot->end.ticks -= (uint64_t)(snapshot->how.earlier_by / snapshot->end.seconds_per_tick);
    snapshot->begin = profile->begin;
    size_t count = snapshot->count = profile->paths.list.count;
    snapshot->paths = calloc(count, sizeof *snapshot->paths);
    snapshot->totals = calloc(count, sizeof *snapshot->totals);
    snapshot->regions = calloc(count, sizeof *snapshot->regions);
    if (!snapshot->paths || !snapshot->totals || !snapshot->regions)
        return jm_out_of_memory();
    memcpy(snapshot->paths, profile->paths.list.at, count * sizeof *snapshot->paths);
    for (size_t p = 0; p < profile->retired.count; p++)
        snapshot->totals[p] = profile->retired.at[p];
    for (size_t i = 0; i < profile->lanes.count; i++) {
        if (jm_totals_add_lane(snapshot->totals, profile->lanes.at[i], snapshot->end.ticks) != 0)
            return -ENOMEM;
    }
    return 0;
}

static int freeze(struct jm_profile *profile, struct snapshot *snapshot)
{
    pthread_mutex_lock(&profile->estimating);
    if (profile->measurement)
        jm_measurement_mark_end(profile->measurement);
    pthread_mutex_lock(&profile->paths.lock);
    int status = take_snapshot(profile, snapshot);
    pthread_mutex_unlock(&profile->paths.lock);
    if (profile->measurement)
        jm_measurement_hold(profile->measurement, snapshot->end.time);
    jm_profile_estimate(profile);
    pthread_mutex_unlock(&profile->estimating);
    return status;
}

static int add_gauges(const struct jm_profile *profile, struct jm_result *result)
{
    int status = 0;
    for (size_t g = 0; g < profile->hooks.gauge_count && status >= 0; g++) {
        status =
            jm_result_gauge(result, profile->hooks.gauges[g].name, profile->hooks.gauges[g].unit);
        if (status >= 0 && profile->hooks.gauge_failed[g])
            status = jm_result_warn(
                result, "the gauge %s gave no number for some calls, which its figures leave out.",
                profile->hooks.gauges[g].name);
    }
    return status < 0 ? status : 0;
}

static int add_regions(struct snapshot *snapshot, struct jm_result *result)
{
    const struct jm_result_region *open = NULL;
    snapshot->regions[0] = JM_TOP_LEVEL;
    for (size_t p = 1; p < snapshot->count; p++) {
        const struct jm_region_path *path = &snapshot->paths[p];
        uint32_t parent = snapshot->regions[path->parent];
        snapshot->regions[p] = JM_TOP_LEVEL;
        if (snapshot->totals[p].calls == 0 || (path->parent > 0 && parent == JM_TOP_LEVEL))
            continue;
        int index = jm_result_region(result, parent, path->region->name);
        if (index < 0)
            return index;
        snapshot->regions[p] = (uint32_t)index;
        jm_totals_to_region(&snapshot->totals[p], snapshot->end.seconds_per_tick,
                            &result->regions.at[index]);
    }
    for (size_t i = 0; i < result->regions.count; i++)
        open = result->regions.at[i].open_calls > 0 ? &result->regions.at[i] : open;
    return open ? jm_result_warn(result,
                                 "\"%.60s\" was still open. Open calls count up to the report, or "
                                 "to the end of their thread.",
                                 open->name)
                : 0;
}

static int flag_unsynchronised(const struct snapshot *snapshot, struct jm_result *result)
{
    bool flagged = false;
    for (size_t p = 1; p < snapshot->count; p++) {
        if (snapshot->regions[p] == JM_TOP_LEVEL || snapshot->totals[p].unsynchronised_edges == 0)
            continue;
        struct jm_energies *energy = result->regions.at[snapshot->regions[p]].energy;
        for (size_t c = 0; c < result->channels.count; c++) {
            if (!jm_kind_may_hold_gpu(result->channels.at[c].kind) ||
                jm_is_missing(energy[c].of[JM_INCLUSIVE]))
                continue;
            flagged = true;
            for (int kind = 0; kind < JM_ENERGY_KINDS; kind++)
                energy[c].of[kind].flags |= JM_UNSYNCHRONISED;
        }
    }
    for (struct jm_result_group *group = result->groups.at; group < JM_END(result->groups);
         group++) {
        for (size_t i = 0; i < group->count * result->channels.count; i++) {
            const struct jm_result_region *member =
                &result->regions.at[group->regions[i % group->count]];
            group->sum.energy[i / group->count].of[JM_INCLUSIVE].flags |=
                member->energy[i / group->count].of[JM_INCLUSIVE].flags & JM_UNSYNCHRONISED;
        }
    }
    return flagged ? jm_result_warn(result,
                                    "unsynchronised: GPU work may have run after the region that "
                                    "launched it had ended. Set JOULEMARK_SYNC=1, or call "
                                    "jm_profile_synchronise(), to wait for the GPU at each edge.")
                   : 0;
}

static int add_energy(struct jm_profile *profile, const struct snapshot *snapshot,
                      struct jm_result *result)
{
    double began = profile->session->clock->now();
    jm_channel_set chosen = profile->measurement_options.channels;
    jm_measurement_wait(profile->measurement,
                        chosen == JM_ALL_CHANNELS ? jm_session_awaited(profile->session) : chosen,
                        snapshot->end.time);
    result->waited_seconds = profile->session->clock->now() - began;
    pthread_mutex_lock(&profile->estimating);
    pthread_mutex_lock(&profile->paths.lock);
    jm_profile_drain(profile);
    pthread_mutex_unlock(&profile->paths.lock);
    jm_profile_estimate(profile);
    struct jm_attribution_question question = {.until = snapshot->end.time,
                                               .regions = snapshot->regions,
                                               .paths = snapshot->count,
                                               .last = snapshot->how.last};
    int status =
        profile->lost_energy
            ? jm_result_warn(result,
                             "energy is missing, because memory ran out while it was estimated.")
            : jm_measurement_conclude(profile->measurement, question, result);
    pthread_mutex_unlock(&profile->estimating);
    return status == 0 && jm_cuda_in_use() ? flag_unsynchronised(snapshot, result) : status;
}

/* A lap ran inside its parent, and what it used is no longer the parent's own. */
static void deduct(const struct jm_result *result, struct jm_result_region *parent,
                   const struct jm_result *lap, const struct jm_result_region *child)
{
    parent->exclusive_seconds = jm_max(0, parent->exclusive_seconds - child->seconds);
    for (size_t g = 0; g < lap->gauges.count; g++) {
        if (!isnan(child->gauges[g].inclusive))
            parent->gauges[jm_result_find_gauge(result, lap->gauges.at[g].name)].exclusive -=
                child->gauges[g].inclusive;
    }
    for (size_t c = 0; c < result->channels.count && c < lap->channels.count; c++) {
        struct jm_quantity *own = &parent->energy[c].of[JM_EXCLUSIVE];
        struct jm_quantity used = child->energy[c].of[JM_INCLUSIVE];
        if (jm_is_missing(*own) || jm_is_missing(used))
            continue;
        own->value = jm_max(0, own->value - used.value);
        own->uncertainty += used.uncertainty;
        own->flags |= jm_is_unresolved(*own) ? JM_BELOW_RESOLUTION : 0;
    }
}

static int add_laps(const struct jm_profile *profile, const struct snapshot *snapshot,
                    struct jm_result *result)
{
    for (const struct jm_lap *lap = profile->laps.at; lap < JM_END(profile->laps); lap++) {
        uint32_t parent = snapshot->regions[lap->path];
        int status = jm_result_merge(result, parent, &lap->result, 0);
        if (status != 0)
            return status;
        for (size_t i = 0; i < lap->result.regions.count && parent != JM_TOP_LEVEL; i++) {
            if (lap->result.regions.at[i].parent == JM_TOP_LEVEL)
                deduct(result, &result->regions.at[parent], &lap->result,
                       &lap->result.regions.at[i]);
        }
    }
    return 0;
}

/* Without a sensor nothing follows the regions, and then their curves come from the calls. */
static void add_calls(struct jm_profile *profile, const struct snapshot *snapshot,
                      struct jm_result *result)
{
    struct jm_history recorded = {0};
    jm_call_log_read(profile->hooks.calls, snapshot->begin, snapshot->end, &recorded);
    if (!profile->measurement)
        jm_history_draw_calls(&recorded);
    jm_history_merge(&result->history, &recorded,
                     &(struct jm_history_mapping){.regions = snapshot->regions,
                                                  .region_count = snapshot->count,
                                                  .until = result->seconds});
    jm_history_free(&recorded);
}

static int fill(struct jm_profile *profile, struct snapshot *snapshot, struct jm_result *result)
{
    result->begin = snapshot->begin;
    result->seconds = snapshot->end.time - snapshot->begin;
    int status = jm_session_describe(profile->session, result);
    if (status == 0)
        status = add_gauges(profile, result);
    if (status == 0)
        status = add_regions(snapshot, result);
    if (status == 0 && profile->paths.too_deep)
        status = jm_result_warn(result,
                                "regions nested more than %d deep count as the region around them.",
                                JM_MAX_DEPTH);
    if (status == 0 && profile->measurement)
        status = add_energy(profile, snapshot, result);
    if (status == 0 && profile->hooks.calls)
        add_calls(profile, snapshot, result);
    return status == 0 && profile->laps.count > 0 ? add_laps(profile, snapshot, result) : status;
}

int jm_profile_collect(struct jm_profile *profile, struct jm_collection how,
                       struct jm_result *result)
{
    struct snapshot snapshot = {.how = how};
    pthread_mutex_lock(&profile->reporting);
    int status = freeze(profile, &snapshot);
    if (status == 0)
        status = fill(profile, &snapshot, result);
    pthread_mutex_lock(&profile->estimating);
    if (profile->measurement)
        jm_measurement_hold(profile->measurement, INFINITY);
    pthread_mutex_unlock(&profile->estimating);
    pthread_mutex_unlock(&profile->reporting);
    free(snapshot.paths);
    free(snapshot.totals);
    free(snapshot.regions);
    return status;
}

static int note_depth(const struct jm_result_region *region, uint32_t depth, void *arg)
{
    (void)region;
    return depth >= *(const uint32_t *)arg
               ? jm_fail(EOVERFLOW, "cannot merge the lap: regions nest at most %d deep",
                         JM_MAX_DEPTH)
               : 0;
}

/* Takes the result over, unless it fails. */
static int keep_lap(struct jm_profile *into, uint32_t path, struct jm_result *result)
{
    for (size_t i = 0; i < into->laps.count; i++) {
        if (into->laps.at[i].path == path)
            return jm_result_merge(&into->laps.at[i].result, JM_TOP_LEVEL, result, 0);
    }
    if (JM_APPEND(into->laps, (struct jm_lap){path, *result}) != 0)
        return -ENOMEM;
    jm_result_init(result, JM_RESULT_PROFILE);
    return 0;
}

int jm_profile_add_lap(struct jm_profile *into, struct jm_profile *lap)
{
    if (into == lap)
        return jm_fail(EINVAL, "cannot merge a profile into itself");
    struct jm_lane *lane = jm_profile_lane(into);
    if (!lane)
        return -ENOMEM;
    const struct jm_timer *open = JM_LOAD(lane->current);
    uint32_t room = JM_MAX_DEPTH - open->depth;
    struct jm_result result;
    jm_result_init(&result, JM_RESULT_PROFILE);
    int status = jm_profile_collect(lap, (struct jm_collection){0}, &result);
    if (status == 0)
        status = jm_result_walk(&result, note_depth, &room);
    pthread_mutex_lock(&into->reporting);
    if (status == 0)
        status = keep_lap(into, open->path, &result);
    pthread_mutex_unlock(&into->reporting);
    jm_result_free(&result);
    return status;
}
