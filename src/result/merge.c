#include "result/merge.h"

#include "base/number.h"
#include "result/kernel_merge.h"
#include "result/sums.h"

#include <stdlib.h>
#include <string.h>

static double wall_seconds_of(const struct jm_result_region *region)
{
    return region->threads <= 1 ? region->seconds : region->wall_seconds;
}

int jm_result_region_add(struct jm_result_region *sum, const struct jm_result_region *added,
                         const int *gauges, size_t gauge_count, bool concurrent)
{
    for (size_t g = 0; g < gauge_count; g++) {
        if (gauges[g] < 0)
            continue;
        struct jm_gauge_change *change = &sum->gauges[gauges[g]];
        change->inclusive = jm_add_known(change->inclusive, added->gauges[g].inclusive);
        change->exclusive = jm_add_known(change->exclusive, added->gauges[g].exclusive);
    }
    /* The ranks of a job run side by side. Of other processes, only the lifetimes overlap. */
    double before = wall_seconds_of(sum), more = wall_seconds_of(added);
    double wall_seconds = sum->calls == 0                        ? more
                          : !concurrent                          ? before + more
                          : sum->across && !isnan(before + more) ? jm_max(before, more)
                                                                 : NAN;
    JM_FOR_EACH_FIELD (field, jm_region_fields)
        jm_field_merge(field, sum, added, concurrent);
    sum->wall_seconds = wall_seconds;
    return jm_work_merge(&sum->work, &added->work);
}

static int merge_region(const struct jm_result *into, struct jm_result_region *sum,
                        const struct jm_result *from, const struct jm_result_region *added,
                        uint32_t flags)
{
    for (size_t c = 0; c < into->channels.count; c++) {
        int other = jm_result_find_channel(from, into->channels.at[c].name);
        for (int kind = 0; kind < JM_ENERGY_KINDS; kind++) {
            struct jm_quantity energy = other >= 0 ? added->energy[other].of[kind] : JM_MISSING;
            energy.flags |= jm_is_missing(energy) ? 0 : flags;
            sum->energy[c].of[kind] =
                jm_energy_add(sum->energy[c].of[kind], energy, sum->calls == 0);
        }
    }
    int gauges[JM_MAX_GAUGES];
    for (size_t g = 0; g < from->gauges.count; g++)
        gauges[g] = jm_result_find_gauge(into, from->gauges.at[g].name);
    return jm_result_region_add(sum, added, gauges, from->gauges.count, flags & JM_SHARED);
}

static int merge_group(struct jm_result *into, const struct jm_result *from,
                       const struct jm_result_group *added, const uint32_t *places, uint32_t flags)
{
    uint32_t regions[JM_MOST_GROUP_MEMBERS] = {0};
    for (size_t i = 0; i < added->count; i++)
        regions[i] = places[added->regions[i]];
    struct jm_result_group *group = jm_result_add_group(into, regions, added->count),
                           *same = into->groups.at;
    if (!group)
        return -ENOMEM;
    group->sum.calls = 0;
    while (same->count != group->count ||
           memcmp(same->regions, group->regions, sizeof regions) != 0)
        same++;
    return merge_region(into, &same->sum, from, &added->sum, flags);
}

/* A group's sum holds only as long as it has all the calls of its members. */
static void drop_incomplete_groups(struct jm_result *result)
{
    size_t kept = 0;
    for (size_t g = 0; g < result->groups.count; g++) {
        struct jm_result_group group = result->groups.at[g];
        uint64_t calls = 0;
        for (size_t i = 0; i < group.count; i++)
            calls += result->regions.at[group.regions[i]].calls;
        if (calls == group.sum.calls)
            result->groups.at[kept++] = group;
        else
            free(group.sum.energy);
    }
    result->groups.count = kept;
}

static double unclamped_outside(const struct jm_result *result)
{
    return isnan(result->outside_seconds) ? jm_outside_seconds(result).value
                                          : result->outside_seconds;
}

/*
 * Before its regions are added at the top level. Laps are merged into the first of them, whose span
 * does not grow, so there the time outside can be below 0 and must be taken as it is.
 */
static void deduct_from_outside(struct jm_result *into, const struct jm_result *from, bool overlaps)
{
    double outside = into->regions.count == 0 ? into->seconds : unclamped_outside(into);
    into->outside_seconds = overlaps ? NAN : outside - (from->seconds - unclamped_outside(from));
}

static int merge_kernels(struct jm_result *into, uint32_t parent, const struct jm_result *from,
                         const uint32_t *places, uint32_t flags)
{
    int status = jm_kernels_merge(
        &into->kernels, &from->kernels,
        &(struct jm_kernel_mapping){.regions = places, .parent = parent, .flags = flags});
    jm_streams_merge(&into->streams, &from->streams, from->begin - into->begin, INFINITY);
    if (status == 0 && from->kernels.lists[JM_KERNELS].count > 0)
        jm_kernels_balance(into);
    return status;
}

int jm_result_merge(struct jm_result *into, uint32_t parent, const struct jm_result *from,
                    uint32_t flags)
{
    int status = 0;
    for (size_t g = 0; g < from->gauges.count && status >= 0; g++)
        status = jm_result_gauge(into, from->gauges.at[g].name, from->gauges.at[g].unit);
    if (status < 0)
        return status;
    uint32_t *places = calloc(from->regions.count + 1, sizeof *places);
    if (!places)
        return jm_out_of_memory();
    if (parent == JM_TOP_LEVEL && from->regions.count > 0)
        deduct_from_outside(into, from, flags & JM_SHARED);
    for (size_t i = 0; i < from->regions.count && status >= 0; i++) {
        const struct jm_result_region *added = &from->regions.at[i];
        status = jm_result_region(
            into, added->parent == JM_TOP_LEVEL ? parent : places[added->parent], added->name);
        places[i] = (uint32_t)status;
        if (status >= 0)
            status = merge_region(into, &into->regions.at[status], from, added, flags);
    }
    for (size_t g = 0; g < from->groups.count && status >= 0; g++)
        status = merge_group(into, from, &from->groups.at[g], places, flags);
    drop_incomplete_groups(into);
    if (status >= 0 && from->forecast.uncertainty > into->forecast.uncertainty) {
        into->forecast = from->forecast;
        into->forecast.region = places[from->forecast.region];
    }
    if (status >= 0)
        jm_history_merge(&into->history, &from->history,
                         &(struct jm_history_mapping){.regions = places,
                                                      .region_count = from->regions.count,
                                                      .shift = from->begin - into->begin,
                                                      .until = INFINITY,
                                                      .new_threads = into->kind == JM_RESULT_RUN});
    if (status >= 0)
        status = merge_kernels(into, parent, from, places, flags);
    if (status >= 0)
        status = jm_work_merge(
            parent == JM_TOP_LEVEL ? &into->work : &into->regions.at[parent].work, &from->work);
    free(places);
    for (size_t i = 0; i < from->warnings.count && status >= 0; i++)
        status = jm_result_warn(into, "%s", from->warnings.at[i]);
    return status < 0 ? status : 0;
}
