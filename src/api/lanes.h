/* The calling thread's lane in a profile, or for NULL in the global one. */
#ifndef JM_API_LANES_H
#define JM_API_LANES_H

#include "api/runtime.h"

/* NULL unless it is at hand. This needs no guard. */
static inline struct jm_lane *jm_api_known_lane(const jm_profile *given)
{
    return given ? jm_profile_known_lane(given) : jm_global_lane;
}

/* Makes it if need be, behind the caller's guard. NULL without memory. */
struct jm_lane *jm_api_lane(jm_profile *given);

#endif
