#include "profile/laps.h"

#include "base/number.h"
#include "result/merge.h"

#include <stdlib.h>

int jm_laps_keep(jm_laps *laps, uint32_t path, struct jm_result *result)
{
    for (size_t i = 0; i < laps->count; i++) {
        if (laps->at[i].path == path)
            return jm_result_merge(&laps->at[i].result, JM_TOP_LEVEL, result, 0);
    }
    if (JM_APPEND(*laps, (struct jm_lap){path, *result}) != 0)
        return -ENOMEM;
    jm_result_init(result, JM_RESULT_PROFILE);
    return 0;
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
    for (size_t c = 0; c < result->channels.count; c++) {
        int same = jm_result_find_channel(lap, result->channels.at[c].name);
        struct jm_quantity *own = &parent->energy[c].of[JM_EXCLUSIVE];
        struct jm_quantity used = same >= 0 ? child->energy[same].of[JM_INCLUSIVE] : JM_MISSING;
        if (jm_is_missing(*own) || jm_is_missing(used))
            continue;
        own->value = jm_max(0, own->value - used.value);
        own->uncertainty += used.uncertainty;
        own->flags |= jm_is_unresolved(*own) ? JM_BELOW_RESOLUTION : 0;
    }
}

/* By name, since another process may have numbered the result's regions. */
static uint32_t find_region(const struct jm_paths *paths, uint32_t path,
                            const struct jm_result *result)
{
    uint32_t region = JM_TOP_LEVEL;
    for (uint32_t found = 0; found != path;) {
        uint32_t next = path;
        while (paths->list.at[next].parent != found)
            next = paths->list.at[next].parent;
        const struct jm_result_region *child =
            jm_result_find_region(result, region, paths->list.at[next].region->name);
        if (!child)
            return JM_TOP_LEVEL;
        region = (uint32_t)(child - result->regions.at);
        found = next;
    }
    return region;
}

int jm_laps_add_to(const jm_laps *laps, struct jm_paths *paths, struct jm_result *result)
{
    for (const struct jm_lap *lap = laps->at; lap < JM_END(*laps); lap++) {
        pthread_mutex_lock(&paths->lock);
        uint32_t parent = find_region(paths, lap->path, result);
        pthread_mutex_unlock(&paths->lock);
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

void jm_laps_free(jm_laps *laps)
{
    for (size_t i = 0; i < laps->count; i++)
        jm_result_free(&laps->at[i].result);
    free(laps->at);
    *laps = (jm_laps){0};
}
