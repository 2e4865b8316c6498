/* When the regions of a timeline were open, as curves whose subjects are its paths. */
#ifndef JM_RESULT_ACTIVITY_H
#define JM_RESULT_ACTIVITY_H

#include "result/history.h"
#include "timeline/timeline.h"

struct jm_followed {
    uint16_t curve_plus_one; /* its own, or an ancestor's */
    uint16_t depth;
};

/* All zero is an empty one. */
struct jm_activity {
    struct jm_history history;
    JM_ARRAY(struct jm_followed) paths;
    uint16_t at_depth[3];
};

/* The history's times are those since the timeline's begin. */
void jm_activity_add(struct jm_activity *activity, const struct jm_timeline *timeline,
                     struct jm_interval interval);
void jm_activity_free(struct jm_activity *activity);

#endif
