/* The paths of a profile: each region under each parent, numbered as they first occur. */
#ifndef JM_PROFILE_PATHS_H
#define JM_PROFILE_PATHS_H

#include "base/array.h"
#include "base/pool.h"
#include "profile/region.h"

#include <pthread.h>
#include <stdatomic.h>

/* Bounds the memory that made-up names can take. A path must also fit into a place: see place.h. */
enum { JM_MAX_PATHS = 1 << 20 };

struct jm_region_path {
    const struct jm_region *region;
    uint32_t parent;
    uint32_t resets; /* by the processes that it is imported from: see JM_MOST_SHARED_RESETS */
    const char *shared_name; /* a copy in the shared pool, once a timer has needed one */
};

/* Path 0 is the top level. */
struct jm_paths {
    /*
     * It also guards the pools, and a profile's lists of lanes and timers. Drains and reports do
     * not call malloc() while they hold it: a signal handler that has interrupted malloc() may be
     * waiting for it.
     */
    pthread_mutex_t lock;
    struct jm_pool pool;
    struct jm_pool *shared; /* for what the readers of lanes see: `pool`, or one in a segment */
    JM_ARRAY(struct jm_region_path) list;
    struct jm_index index;
    atomic_bool is_crowded; /* ranges may add no more. This needs no lock */
};

/* They must be all zero before. */
int jm_paths_init(struct jm_paths *paths);
void jm_paths_free(struct jm_paths *paths);

/* The number of a path, or -1. Needs the lock. */
int jm_paths_find(const struct jm_paths *paths, uint32_t parent, const struct jm_region *region,
                  uint32_t resets);

/* Finds or adds a path, and returns its number. Needs the lock. */
int jm_paths_add(struct jm_paths *paths, uint32_t parent, const struct jm_region *region,
                 uint32_t resets);

#endif
