#include "result/sums.h"

#include "base/number.h"
#include "stats/interval.h"

#include <stdlib.h>
#include <string.h>

struct jm_quantity jm_region_wall_seconds(const struct jm_result *result,
                                          const struct jm_result_region *region)
{
    if (region->threads <= 1)
        return jm_exactly(region->seconds);
    double least = region->longest_thread_seconds,
           most = jm_max(least, jm_min(region->seconds, result->seconds));
    if (region->wall_seconds > 0)
        return jm_exactly(jm_clamp(region->wall_seconds, least, most));
    return (struct jm_quantity){(least + most) / 2, (most - least) / 2, 0};
}

struct jm_quantity jm_region_expected_seconds(const struct jm_result_region *region)
{
    const struct jm_moments *calls = &region->call_seconds;
    return (struct jm_quantity){
        region->seconds,
        calls->count > 1 ? jm_mean_of(calls).uncertainty * (double)calls->count : 0, 0};
}

/* Without overlap a share is the whole, and a file that another tool wrote may have only that. */
static struct jm_quantity own_part_of(const struct jm_energies *energy)
{
    return energy->of[energy->of[JM_INCLUSIVE].flags & JM_SHARED ? JM_SHARE : JM_INCLUSIVE];
}

struct jm_quantity jm_region_own_part(const struct jm_result *result,
                                      const struct jm_result_region *region)
{
    struct jm_quantity energy = jm_result_total(result, region, JM_INCLUSIVE);
    if (!(energy.flags & JM_SHARED))
        return energy;
    energy = jm_result_total(result, region, JM_SHARE);
    energy.flags |= jm_is_missing(energy) ? 0 : JM_SHARED;
    return energy;
}

struct jm_quantity jm_outside_seconds(const struct jm_result *result)
{
    if (!isnan(result->outside_seconds))
        return jm_exactly(jm_max(0, result->outside_seconds));
    const struct jm_result_region *only = NULL;
    for (size_t i = 0; i < result->regions.count; i++) {
        const struct jm_result_region *region = &result->regions.at[i];
        if (region->parent == JM_TOP_LEVEL && (only || region->threads > 1))
            return JM_MISSING;
        only = region->parent == JM_TOP_LEVEL ? region : only;
    }
    return jm_exactly(jm_max(0, result->seconds - (only ? only->seconds : 0)));
}

void jm_outside_seconds_deduce(struct jm_result *result)
{
    result->outside_seconds = result->seconds;
    for (const struct jm_result_region *region = result->regions.at;
         region < JM_END(result->regions); region++)
        result->outside_seconds -= region->parent == JM_TOP_LEVEL ? region->seconds : 0;
}

/*
 * The value is a difference, so that the rows add up even after a merge. The fit's own figure
 * usually has a far narrower ±.
 */
static struct jm_quantity outside_on(const struct jm_result *result, size_t c)
{
    const struct jm_result_channel *channel = &result->channels.at[c];
    struct jm_quantity inside = jm_exactly(0);
    for (size_t i = 0; i < result->regions.count; i++) {
        struct jm_quantity part = own_part_of(&result->regions.at[i].energy[c]);
        if (result->regions.at[i].parent != JM_TOP_LEVEL || part.flags & JM_NOT_CHARGED)
            continue;
        if (jm_is_missing(part))
            return JM_MISSING;
        inside = jm_quantity_sum(inside, part);
    }
    struct jm_quantity rest = jm_quantity_judged(jm_quantity_rest(channel->energy, inside));
    return channel->outside.uncertainty > 0 ? jm_quantity_narrowed(rest, channel->outside) : rest;
}

struct jm_energies *jm_outside_energies(const struct jm_result *result)
{
    struct jm_energies *energy = calloc(result->channels.count + 1, sizeof *energy);
    for (size_t c = 0; energy && c < result->channels.count; c++) {
        struct jm_quantity outside = outside_on(result, c);
        energy[c] = (struct jm_energies){{outside, outside, outside}};
    }
    return energy;
}

struct ordering {
    const struct jm_result_region *regions;
    const uint32_t *places;
};

/* Namesakes go in the order of the tree, so that a sum is rounded alike once it has been loaded. */
static int compare_names(const void *first, const void *second, void *arg)
{
    const struct ordering *by = arg;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    int order = strcmp(by->regions[a].name, by->regions[b].name);
    return order != 0 ? order : (by->places[a] > by->places[b]) - (by->places[a] < by->places[b]);
}

static int compare_sums(const void *first, const void *second)
{
    const struct jm_name_sum *a = first, *b = second;
    int order = (a->seconds < b->seconds) - (a->seconds > b->seconds);
    return order != 0 ? order : strcmp(a->name, b->name);
}

static bool is_inside_namesake(const struct jm_result_region *regions, uint32_t region)
{
    for (uint32_t at = regions[region].parent; at != JM_TOP_LEVEL; at = regions[at].parent) {
        if (strcmp(regions[at].name, regions[region].name) == 0)
            return true;
    }
    return false;
}

static int add_name_sum(jm_name_sums *sums, const struct jm_result *result, const uint32_t *members,
                        size_t count)
{
    struct jm_name_sum sum = {result->regions.at[members[0]].name, count,
                              .energy = calloc(result->channels.count + 1, sizeof *sum.energy)};
    for (size_t i = 0; sum.energy && i < count; i++) {
        const struct jm_result_region *region = &result->regions.at[members[i]];
        sum.calls += region->calls;
        if (is_inside_namesake(result->regions.at, members[i]))
            continue;
        sum.seconds += region->seconds;
        for (size_t c = 0; c < result->channels.count; c++)
            sum.energy[c].of[JM_SHARE] =
                jm_energy_add(sum.energy[c].of[JM_SHARE], own_part_of(&region->energy[c]), i == 0);
    }
    if (sum.energy && JM_APPEND(*sums, sum) == 0)
        return 0;
    free(sum.energy);
    return jm_out_of_memory();
}

int jm_name_sums_make(jm_name_sums *sums, const struct jm_result *result)
{
    const struct jm_result_region *regions = result->regions.at;
    size_t count = result->regions.count;
    uint32_t *order = calloc(count + 1, sizeof *order), *places = jm_result_places(result);
    int status = order && places ? 0 : jm_out_of_memory();
    *sums = (jm_name_sums){0};
    for (uint32_t i = 0; i < count && status == 0; i++)
        order[i] = i;
    if (status == 0)
        qsort_r(order, count, sizeof *order, compare_names, &(struct ordering){regions, places});
    free(places);
    for (size_t first = 0, end = 0; first < count && status == 0; first = end) {
        while (end < count && strcmp(regions[order[end]].name, regions[order[first]].name) == 0)
            end++;
        status = end - first > 1 ? add_name_sum(sums, result, &order[first], end - first) : 0;
    }
    free(order);
    if (sums->count > 0)
        qsort(sums->at, sums->count, sizeof *sums->at, compare_sums);
    return status;
}

void jm_name_sums_free(jm_name_sums *sums)
{
    for (size_t i = 0; i < sums->count; i++)
        free(sums->at[i].energy);
    free(sums->at);
}
