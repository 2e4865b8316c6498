#include "api/lanes.h"

struct jm_lane *jm_api_lane(jm_profile *given)
{
    struct jm_lane *lane = jm_api_known_lane(given);
    if (lane)
        return lane;
    struct jm_profile *profile = jm_runtime_profile(given);
    lane = profile ? jm_profile_lane(profile) : NULL;
    if (!given) {
        jm_global_lane = lane;
        jm_runtime_note_regions();
    }
    return lane;
}
