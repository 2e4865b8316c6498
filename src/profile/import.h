/* The lanes of another process, read from its segment (export.h). Calls need the paths locked. */
#ifndef JM_PROFILE_IMPORT_H
#define JM_PROFILE_IMPORT_H

#include "profile/export.h"
#include "profile/kernel_reader.h"
#include "profile/lane_set.h"

struct jm_import {
    struct jm_segment segment;
    struct jm_export_root *root;
    enum jm_export_reader reader;
    struct jm_lane_set lanes;
    struct jm_kernel_reader kernels;
    JM_ARRAY(struct jm_import_place {
        struct jm_exported_lane *lane;
        uint32_t serial; /* of the thread that was last taken from it */
    })
    places;
    uint32_t gauge_count, unit_count, channel_count; /* that have been taken in */
    uint64_t seen_at; /* the last tick at which the process was alive */
    double next_cuda_check, cuda_check_interval;
    uint32_t resets; /* the count that has been acted on */
    bool has_ended, forgets_exited;
    bool has_loaded_cuda, lacks_gauges, lacks_units;
    bool has_had_last_round; /* for the profile: it was drained once after it ended */
};

/* For jm_import_free(). It needs no lock. */
int jm_import_open(struct jm_import **import, const char *path, enum jm_export_reader reader);

/* Tells the process that this reader has gone. Accepts NULL. */
void jm_import_free(struct jm_import *import);

/* The session's channels that the process is charged for. It needs no lock. */
jm_channel_set jm_import_channels(const struct jm_import *import, const struct jm_session *session);

/*
 * Takes in the threads, timers, gauges and channels that are new, and notices if the process has
 * ended. Its lanes get the numbers from `*lanes_made` on.
 */
int jm_import_update(struct jm_import *import, struct jm_paths *paths, struct jm_hooks *hooks,
                     struct jm_instant now, uint32_t *lanes_made);

static inline bool jm_import_was_reset(const struct jm_import *import)
{
    return import->root->resets != import->resets;
}

/* Forgets what it has read, and gives the process new paths. */
void jm_import_reset(struct jm_import *import);

/* jm_lane_set_retire(), after which the process may reuse those lanes. */
void jm_import_retire(struct jm_import *import, uint64_t until);

/* Adds the process as it stands at `now`. `totals` has one for each path. */
int jm_import_sum(struct jm_import *import, uint64_t now, struct jm_totals *totals);

/* Instead, for a process that has withdrawn or reset: adds only the time that the timeline was
 * given. */
void jm_import_sum_withdrawn(const struct jm_import *import, struct jm_totals *totals);

/* Adds its recorded calls, with the reader's paths as their regions, and times since `origin`. */
void jm_import_calls(struct jm_import *import, double origin, struct jm_instant end,
                     struct jm_history *calls);

#endif
