/* The lanes of one process, as a profile reads them. Every call needs the paths locked. */
#ifndef JM_PROFILE_LANE_SET_H
#define JM_PROFILE_LANE_SET_H

#include "profile/drain.h"
#include "profile/totals.h"

typedef JM_ARRAY(struct jm_totals) jm_path_totals;

struct jm_lane_set {
    struct jm_lane_source source;
    JM_ARRAY(struct jm_lane_reader) readers;
    jm_path_totals retired; /* of the threads that have exited */
    uint64_t last_edge;     /* of any lane, as of the last update */
};

int jm_lane_set_add(struct jm_lane_set *set, struct jm_lane *lane,
                    const struct jm_thread_state *thread, uint32_t number);
void jm_lane_set_free(struct jm_lane_set *set);

/* Takes in new timers. The calls below know only those. */
int jm_lane_set_update(struct jm_lane_set *set);

/* Whether any lane has had an edge after this tick. */
bool jm_lane_set_has_moved(const struct jm_lane_set *set, uint64_t since);

/* Adds the lanes' visits to a round. If it `steers`, it also sets which ones they list. */
int jm_lane_set_drain(struct jm_lane_set *set, struct jm_drain *drain, bool steers);

/*
 * Keeps only the totals of the threads that exited before `until`, so that memory does not depend
 * on how many have come and gone. `retired` is told of each such lane.
 */
void jm_lane_set_retire(struct jm_lane_set *set, uint64_t until,
                        void (*retired)(struct jm_lane *lane, void *arg), void *arg);

/* Adds all of its threads as they stand at `now`. `totals` has one for each path. */
void jm_lane_set_sum(struct jm_lane_set *set, uint64_t now, struct jm_totals *totals);

/* Makes room for the totals of every path. */
int jm_path_totals_extend(jm_path_totals *totals, struct jm_paths *paths);

#endif
