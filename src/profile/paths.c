#include "profile/paths.h"

#include "base/error.h"

int jm_paths_init(struct jm_paths *paths)
{
    pthread_mutex_init(&paths->lock, NULL);
    paths->shared = &paths->pool;
    int status = JM_POOL_RESERVE(&paths->pool, paths->list, 1);
    paths->list.count = status == 0;
    return status;
}

void jm_paths_free(struct jm_paths *paths)
{
    jm_pool_free(&paths->pool);
}

int jm_paths_find(const struct jm_paths *paths, uint32_t parent, const struct jm_region *region,
                  uint32_t resets)
{
    uint32_t hash = jm_hash_under(region->hash, parent), item;
    for (size_t cursor = 0; jm_index_next(&paths->index, hash, &cursor, &item);) {
        if (paths->list.at[item].parent == parent && paths->list.at[item].region == region &&
            paths->list.at[item].resets == resets)
            return (int)item;
    }
    return -1;
}

int jm_paths_add(struct jm_paths *paths, uint32_t parent, const struct jm_region *region,
                 uint32_t resets)
{
    int known = jm_paths_find(paths, parent, region, resets);
    size_t count = paths->list.count;
    if (known >= 0)
        return known;
    if (count > JM_MAX_PATHS)
        return jm_fail(ENOSPC,
                       "no room for the region \"%s\": a profile can have %d different paths. "
                       "Leave ids and counters out of the names",
                       region->name, JM_MAX_PATHS);
    if (JM_POOL_RESERVE(&paths->pool, paths->list, count + 1) != 0 ||
        jm_pool_index_add(&paths->pool, &paths->index, jm_hash_under(region->hash, parent),
                          count) != 0)
        return -ENOMEM;
    paths->list.at[paths->list.count++] = (struct jm_region_path){region, parent, resets, NULL};
    return (int)count;
}
