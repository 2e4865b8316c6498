/* From a profile, which may be in use, to a result. */
#ifndef JM_PROFILE_COLLECT_H
#define JM_PROFILE_COLLECT_H

#include "profile/profile.h"

struct jm_collection {
    bool last; /* the recorder gets the rest of its series */
    double
        earlier_by; /* the span ends this long ago: within the holdback, but not before an edge */
};

/* Fills an empty result. */
int jm_profile_collect(struct jm_profile *profile, struct jm_collection how,
                       struct jm_result *result);

/* Keeps what `lap` has measured so far, under the region that is open in `into`. */
int jm_profile_add_lap(struct jm_profile *into, struct jm_profile *lap);

#endif
