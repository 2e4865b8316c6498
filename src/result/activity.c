#include "result/activity.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>

/* Each of the first two levels has its own room, so that a late phase is not crowded out. */
enum { REGIONS_PER_LEVEL = JM_MOST_REGION_CURVES / 3, DEEPEST_FOLLOWED = 8 };

/* Nodes are met in the order of their numbers, so a parent has had its turn. */
static int meet_node(struct jm_activity *activity, const uint32_t *parents)
{
    uint32_t node = (uint32_t)activity->nodes.count;
    if (node == 0)
        return JM_EXTEND(activity->nodes, 1);
    struct jm_followed followed = activity->nodes.at[parents[node]];
    struct jm_history *history = &activity->history;
    uint16_t *taken = &activity->at_depth[followed.depth < 2 ? followed.depth : 2];
    bool parent_is_followed =
        parents[node] == 0 ||
        (followed.curve_plus_one &&
         history->curves.at[followed.curve_plus_one - 1].subject == parents[node]);
    if (++followed.depth <= DEEPEST_FOLLOWED && parent_is_followed && *taken < REGIONS_PER_LEVEL &&
        jm_history_curve(history, JM_CURVE_REGION, node)) {
        followed.curve_plus_one = (uint16_t)history->curves.count;
        ++*taken;
    } else {
        history->lacks_regions = true;
    }
    return JM_APPEND(activity->nodes, followed);
}

void jm_activity_add(struct jm_activity *activity, const uint32_t *parents, struct jm_stay stay)
{
    struct jm_history *history = &activity->history;
    while (activity->nodes.count <= stay.node && !history->lacks_memory)
        history->lacks_memory = meet_node(activity, parents) != 0;
    if (history->lacks_memory)
        return;
    double begin = jm_max(stay.begin, 0);
    struct jm_span span = {begin, stay.end, (float)(stay.fraction * (stay.end - begin)),
                           .uncertainty = NAN};
    for (size_t place = activity->nodes.at[stay.node].curve_plus_one; place > 0;) {
        struct jm_curve *curve = &history->curves.at[place - 1];
        history->lacks_memory |= jm_curve_add(curve, span, jm_history_region_room(history)) != 0;
        place = activity->nodes.at[parents[curve->subject]].curve_plus_one;
    }
}

void jm_activity_free(struct jm_activity *activity)
{
    jm_history_free(&activity->history);
    free(activity->nodes.at);
    *activity = (struct jm_activity){0};
}
