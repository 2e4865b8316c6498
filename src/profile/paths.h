/* The paths of a profile: each region under each parent, numbered as they first occur. */
#ifndef JM_PROFILE_PATHS_H
#define JM_PROFILE_PATHS_H

#include "base/array.h"
#include "base/index.h"
#include "profile/region.h"

#include <pthread.h>
#include <stdatomic.h>

struct jm_region_path {
    const struct jm_region *region;
    uint32_t parent;
};

/* Path 0 is the top level. */
struct jm_paths {
    pthread_mutex_t lock; /* also guards the list of a profile's lanes, and their lists of timers */
    JM_ARRAY(struct jm_region_path) list;
    struct jm_index index;
    atomic_bool too_deep; /* a thread has nested regions beyond the limit */
};

/* They must be all zero before. */
int jm_paths_init(struct jm_paths *paths);
void jm_paths_free(struct jm_paths *paths);

/* Finds or adds a path, and returns its number. Needs the lock. */
int jm_paths_add(struct jm_paths *paths, uint32_t parent, const struct jm_region *region);

#endif
