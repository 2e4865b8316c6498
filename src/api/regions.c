/* The edges of regions. What is not inlined here is off the usual path. */
#include "api/runtime.h"

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

static struct jm_lane *find_lane(jm_profile *given)
{
    struct jm_profile *profile = jm_runtime_profile(given);
    struct jm_lane *lane = profile ? jm_profile_lane(profile) : NULL;
    if (!given)
        jm_global_lane = lane;
    return lane;
}

jm_region *jm_region_get(const char *name)
{
    const struct jm_region *region;
    return jm_region_intern(name, &region) == 0 ? (jm_region *)region : NULL;
}

int jm_profile_begin(jm_profile *profile, const char *name)
{
    struct jm_lane *lane = find_lane(profile);
    return lane ? jm_lane_begin(lane, name) : -ENOMEM;
}

int jm_profile_end(jm_profile *profile, const char *name)
{
    struct jm_lane *lane = find_lane(profile);
    return lane ? jm_lane_end(lane, name) : -ENOMEM;
}

int jm_profile_enter(jm_profile *profile, jm_region *region)
{
    struct jm_lane *lane = find_lane(profile);
    return lane ? jm_lane_enter(lane, region) : -ENOMEM;
}

int jm_profile_leave(jm_profile *profile, jm_region *region)
{
    struct jm_lane *lane = find_lane(profile);
    return lane ? jm_lane_leave(lane, region) : -ENOMEM;
}

int jm_begin(const char *name)
{
    struct jm_lane *lane = jm_global_lane;
    return UNLIKELY(!lane) ? jm_profile_begin(NULL, name) : jm_lane_begin(lane, name);
}

int jm_end(const char *name)
{
    struct jm_lane *lane = jm_global_lane;
    return UNLIKELY(!lane) ? jm_profile_end(NULL, name) : jm_lane_end(lane, name);
}

int jm_enter(jm_region *region)
{
    struct jm_lane *lane = jm_global_lane;
    return UNLIKELY(!lane) ? jm_profile_enter(NULL, region) : jm_lane_enter(lane, region);
}

int jm_leave(jm_region *region)
{
    struct jm_lane *lane = jm_global_lane;
    return UNLIKELY(!lane) ? jm_profile_leave(NULL, region) : jm_lane_leave(lane, region);
}

int jm_thread_channels(const char *channels)
{
    return jm_thread_choose_channels(jm_runtime_session(), channels);
}

int jm_thread_stream(void *stream)
{
    struct jm_thread *thread = jm_thread_self();
    if (!thread)
        return -ENOMEM;
    thread->stream = stream;
    return 0;
}
