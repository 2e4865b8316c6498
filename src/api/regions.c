/* The edges of regions. What is not inlined here is off the usual path. */
#include "api/entry.h"
#include "api/lanes.h"
#include "base/notes.h"

JM_NOTE(JM_NOTE_HOST, jm_host);

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

static int make_lane(jm_profile *given, struct jm_lane **lane)
{
    JM_ENTRY;
    return (*lane = jm_api_lane(given)) ? 0 : -ENOMEM;
}

/* An edge has no guard of its own, for speed. The lane guards whatever in it needs one. */
static int find_lane(jm_profile *given, struct jm_lane **lane)
{
    *lane = jm_api_known_lane(given);
    return *lane ? 0 : make_lane(given, lane);
}

jm_region *jm_region_get(const char *name)
{
    JM_ENTRY_OR_RETURN(NULL);
    const struct jm_region *region;
    return jm_region_intern(name, &region) == 0 ? (jm_region *)region : NULL;
}

int jm_profile_begin(jm_profile *profile, const char *name)
{
    struct jm_lane *lane;
    int status = find_lane(profile, &lane);
    return status == 0 ? jm_lane_begin(lane, name) : status;
}

int jm_profile_end(jm_profile *profile, const char *name)
{
    struct jm_lane *lane;
    int status = find_lane(profile, &lane);
    return status == 0 ? jm_lane_end(lane, name) : status;
}

int jm_profile_enter(jm_profile *profile, jm_region *region)
{
    struct jm_lane *lane;
    int status = find_lane(profile, &lane);
    return status == 0 ? jm_lane_enter(lane, region) : status;
}

int jm_profile_leave(jm_profile *profile, jm_region *region)
{
    struct jm_lane *lane;
    int status = find_lane(profile, &lane);
    return status == 0 ? jm_lane_leave(lane, region) : status;
}

int jm_profile_pop(jm_profile *profile)
{
    struct jm_lane *lane;
    int status = find_lane(profile, &lane);
    return status == 0 ? jm_lane_pop(lane) : status;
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

int jm_pop(void)
{
    struct jm_lane *lane = jm_global_lane;
    return UNLIKELY(!lane) ? jm_profile_pop(NULL) : jm_lane_pop(lane);
}

int jm_thread_channels(const char *channels)
{
    JM_ENTRY;
    const struct jm_session *session = jm_runtime_sensors();
    struct jm_thread *thread = jm_thread_self();
    jm_channel_set set;
    if (!channels || !thread || !jm_process.inbox.page ||
        session->generation == jm_fork_generation())
        return jm_thread_choose_channels(session, channels);
    /* A fork cannot read its parent's sensors, but `run` reads them for it. */
    int status = jm_machine_resolve(&session->machine, channels, &set);
    if (status == 0)
        jm_thread_set_channels(thread, jm_machine_with_parts(&session->machine, set));
    return status;
}

int jm_thread_stream(void *stream)
{
    JM_ENTRY;
    struct jm_thread *thread = jm_thread_self();
    return thread ? jm_stream_name(&thread->named, stream) : -ENOMEM;
}
