/* Other profiles that were merged into one. */
#ifndef JM_PROFILE_LAPS_H
#define JM_PROFILE_LAPS_H

#include "profile/paths.h"
#include "result/result.h"

/* A lap is another profile that was merged into this one. Those under one path are summed. */
struct jm_lap {
    uint32_t path;
    struct jm_result result;
};

typedef JM_ARRAY(struct jm_lap) jm_laps;

/* Takes the result over, unless it fails. */
int jm_laps_keep(jm_laps *laps, uint32_t path, struct jm_result *result);

/* Adds them to the result of the profile that has these paths. */
int jm_laps_add_to(const jm_laps *laps, struct jm_paths *paths, struct jm_result *result);

/* Leaves the list empty, for further use. */
void jm_laps_free(jm_laps *laps);

#endif
