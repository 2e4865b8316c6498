/* When the regions of a timeline were open, as curves whose subjects are its nodes. */
#ifndef JM_RESULT_ACTIVITY_H
#define JM_RESULT_ACTIVITY_H

#include "estimate/timeline.h"
#include "result/history.h"

struct jm_followed {
    uint16_t curve_plus_one; /* its own, or an ancestor's */
    uint16_t depth;
};

/* All zero is an empty one. */
struct jm_activity {
    struct jm_history history;
    JM_ARRAY(struct jm_followed) nodes;
    uint16_t at_depth[3];
};

/* The stay's times are on the history's axis. */
void jm_activity_add(struct jm_activity *activity, const uint32_t *parents, struct jm_stay stay);
void jm_activity_free(struct jm_activity *activity);

#endif
