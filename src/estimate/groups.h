/*
 * Where the readings cannot tell some paths apart, their errors offset each other, so that their
 * sum is known though its parts are not. This finds such groups.
 */
#ifndef JM_ESTIMATE_GROUPS_H
#define JM_ESTIMATE_GROUPS_H

#include "estimate/estimate.h"
#include "timeline/timeline.h"

/* Paths under one parent whose sum is known far better than they are. */
struct jm_path_group {
    uint32_t paths[JM_MOST_GROUP_MEMBERS]; /* in ascending order */
    size_t count;
};

/* Returns how many it found, the widest members' first, or -ENOMEM. */
int jm_estimate_find_groups(const struct jm_estimate *estimate, const struct jm_timeline *timeline,
                            struct jm_path_group groups[JM_MOST_GROUPS]);

#endif
