#include "profile/region.h"

#include "base/array.h"
#include "base/error.h"
#include "base/index.h"
#include "session/thread.h"

#include <string.h>

static JM_ARRAY(struct jm_region *) regions;
static struct jm_index by_name;

static int find_or_add(const char *name, const struct jm_region **found)
{
    uint32_t hash = jm_hash_string(name), item;
    for (size_t cursor = 0; jm_index_next(&by_name, hash, &cursor, &item);) {
        *found = regions.at[item];
        if (strcmp(regions.at[item]->name, name) == 0)
            return 0;
    }
    if (regions.count == JM_MAX_REGIONS)
        return jm_fail(ENOSPC,
                       "no room for the region \"%s\": a process can have %d names. Leave ids and "
                       "counters out of them",
                       name, JM_MAX_REGIONS);
    size_t size = strlen(name) + 1;
    struct jm_pool *pool = &jm_process_pool;
    struct jm_region *region = jm_pool_take(pool, sizeof *region + size);
    if (!region || JM_POOL_RESERVE(pool, regions, regions.count + 1) != 0 ||
        jm_pool_index_add(pool, &by_name, hash, regions.count) != 0)
        return -ENOMEM;
    region->hash = hash;
    memcpy(region->name, name, size);
    *found = regions.at[regions.count++] = region;
    return 0;
}

int jm_region_intern(const char *name, const struct jm_region **region)
{
    if (!name)
        return jm_fail(EINVAL, "a region's name is NULL");
    jm_process_lock();
    int status = find_or_add(name, region);
    jm_process_unlock();
    return status;
}
