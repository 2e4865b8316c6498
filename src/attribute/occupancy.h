/*
 * Occupancy is how much of each stretch of time a region was open. This keeps it as one curve for
 * each of a timeline's upper paths.
 */
#ifndef JM_ATTRIBUTE_OCCUPANCY_H
#define JM_ATTRIBUTE_OCCUPANCY_H

#include "result/history.h"
#include "timeline/timeline.h"

struct jm_occupied_path {
    uint16_t curve_plus_one; /* its own, or an ancestor's */
    uint16_t depth;
};

/* All zero is an empty one. */
struct jm_occupancy {
    struct jm_history history;
    JM_ARRAY(struct jm_occupied_path) paths;
    uint16_t at_depth[3];
};

/* The history's times are those since the timeline's begin. */
void jm_occupancy_add(struct jm_occupancy *occupancy, const struct jm_timeline *timeline,
                      struct jm_interval interval);
void jm_occupancy_free(struct jm_occupancy *occupancy);

#endif
