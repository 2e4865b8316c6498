/* From polled readings to the instants at which the sensor really updated. */
#ifndef JM_SENSOR_UPDATES_H
#define JM_SENSOR_UPDATES_H

#include "sensor/grid.h"

struct jm_update {
    double time;
    double jitter; /* the true instant is uniform within this of `time` */
    double value;
    bool repeated; /* it left the reading as it was, and may never have come */
};

typedef JM_ARRAY(struct jm_update) jm_updates;

/*
 * The update that a plateau's first poll saw. `previous` is the time of the one before, or
 * -infinity. `end` is that of the plateaus.
 */
struct jm_update jm_plateau_first_update(const struct jm_plateau *plateau,
                                         const struct jm_plateau *end, const struct jm_grid *grid,
                                         double previous);

/* A readout's updates over some time, and what they show of its grid. */
struct jm_update_list {
    jm_updates updates;
    double period;      /* 0 if too few changes were seen to measure it */
    double spacing;     /* between the updates that were seen */
    double phase_sigma; /* error common to neighbouring updates */
};

/*
 * Lists at most `limit` updates from `from` on, those that repeat a value included. `period` is
 * one that was measured earlier, or 0. Free the list's array also when this fails.
 */
int jm_updates_list(struct jm_update_list *list, const jm_plateaus *plateaus,
                    const struct jm_filter *model, double period, double from, size_t limit);

#endif
