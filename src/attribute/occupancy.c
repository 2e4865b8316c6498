#include "attribute/occupancy.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>

/* Each of the first two levels has its own room, so that a late phase is not crowded out. */
enum { REGIONS_PER_LEVEL = JM_MOST_REGION_CURVES / 3, DEEPEST_CURVE = 8 };

/* Paths are added in the order of their numbers, so a parent has had its turn. */
static int add_path(struct jm_occupancy *occupancy, const struct jm_path *paths)
{
    uint32_t path = (uint32_t)occupancy->paths.count;
    if (path == 0)
        return JM_EXTEND(occupancy->paths, 1);
    struct jm_occupied_path entry = occupancy->paths.at[paths[path].parent];
    struct jm_history *history = &occupancy->history;
    uint16_t *taken = &occupancy->at_depth[entry.depth < 2 ? entry.depth : 2];
    bool parent_has_curve =
        paths[path].parent == 0 ||
        (entry.curve_plus_one &&
         history->curves.at[entry.curve_plus_one - 1].subject == paths[path].parent);
    if (++entry.depth <= DEEPEST_CURVE && parent_has_curve && *taken < REGIONS_PER_LEVEL &&
        jm_history_curve(history, JM_CURVE_REGION, path)) {
        entry.curve_plus_one = (uint16_t)history->curves.count;
        ++*taken;
    } else {
        history->lacks_regions = true;
    }
    return JM_APPEND(occupancy->paths, entry);
}

void jm_occupancy_add(struct jm_occupancy *occupancy, const struct jm_timeline *timeline,
                      struct jm_interval interval)
{
    struct jm_history *history = &occupancy->history;
    while (occupancy->paths.count <= interval.path && !history->lacks_memory)
        history->lacks_memory = add_path(occupancy, timeline->paths.at) != 0;
    if (history->lacks_memory)
        return;
    double begin = jm_max(interval.begin - timeline->begin, 0),
           end = interval.end - timeline->begin;
    struct jm_span span = {begin, end, (float)(interval.fraction * (end - begin)),
                           .uncertainty = NAN};
    for (size_t place = occupancy->paths.at[interval.path].curve_plus_one; place > 0;) {
        struct jm_curve *curve = &history->curves.at[place - 1];
        history->lacks_memory |= jm_curve_add(curve, span, jm_history_region_room(history)) != 0;
        place = occupancy->paths.at[timeline->paths.at[curve->subject].parent].curve_plus_one;
    }
}

void jm_occupancy_free(struct jm_occupancy *occupancy)
{
    jm_history_free(&occupancy->history);
    free(occupancy->paths.at);
    *occupancy = (struct jm_occupancy){0};
}
