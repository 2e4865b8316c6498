#include "api/ranges.h"

#include "api/entry.h"
#include "api/lanes.h"
#include "profile/ranges.h"
#include "timeline/fold.h"

static struct jm_folder folder;

static void configure(void)
{
    jm_folder_configure(&folder);
}

struct jm_name *jm_api_range_name(const char *text)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, configure);
    return jm_fold(&folder, text && *text ? text : "[unnamed range]");
}

static struct jm_lane *make_lane(void)
{
    JM_ENTRY_OR_RETURN(NULL);
    return jm_api_lane(NULL);
}

static const struct jm_region *intern(struct jm_name *name)
{
    JM_GUARD;
    const struct jm_region *region = NULL;
    if (jm_region_intern(name->text, &region) == 0)
        name->value = (void *)region;
    return name->value;
}

static const struct jm_region *region_of(struct jm_lane *lane, struct jm_name *name)
{
    if (!name)
        return NULL;
    if (jm_name_is_overflow(name) && !(JM_LOAD(lane->problems) & JM_TOO_MANY_NAMES))
        lane->problems |= JM_TOO_MANY_NAMES;
    const struct jm_region *region = JM_ACQUIRE(name->value);
    return region ? region : intern(name);
}

/* What a driver marks while it serves the library is not the program's, and may find locks held. */
static struct jm_lane *lane_for_ranges(void)
{
    return jm_is_inside_library() ? NULL : jm_global_lane ? jm_global_lane : make_lane();
}

int jm_api_range_push(const void *stack, struct jm_name *name)
{
    struct jm_lane *lane = lane_for_ranges();
    return lane ? jm_ranges_push(lane, stack, region_of(lane, name)) : 0;
}

int jm_api_range_pop(const void *stack)
{
    struct jm_lane *lane = lane_for_ranges();
    return lane ? jm_ranges_pop(lane, stack) : 0;
}

uint64_t jm_api_range_start(struct jm_name *name)
{
    struct jm_lane *lane = lane_for_ranges();
    const struct jm_region *region = lane ? region_of(lane, name) : NULL;
    JM_GUARD;
    return region ? jm_ranges_start(lane, region, JM_HERE) : 0;
}

void jm_api_range_end(uint64_t range)
{
    struct jm_lane *lane = range != 0 ? lane_for_ranges() : NULL;
    JM_GUARD;
    if (lane)
        jm_spans_end(lane, range);
}
