/* Polls of one readout, stored compactly: consecutive polls that gave one value are a plateau. */
#ifndef JM_SENSOR_PLATEAU_H
#define JM_SENSOR_PLATEAU_H

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

/* One call to a sensor. A counter's value is in joules and already unwrapped. */
struct jm_poll {
    double before, after;
    double value;
    bool resumed; /* nothing is known of the time since the previous poll */
};

/* Successive polls that gave one value. The sensor changed to it between `since` and `seen`. */
struct jm_plateau {
    double since; /* start of the last poll of the previous value; NaN if there was none */
    double first; /* start of the first poll */
    double seen;  /* end of the first poll */
    double last;  /* start of the last poll */
    double value;
    uint64_t polls;
};

typedef JM_ARRAY(struct jm_plateau) jm_plateaus;

/* Extends the last plateau, or appends one. */
int jm_plateaus_add(jm_plateaus *plateaus, const struct jm_poll *poll);

/* The same in fixed memory, from which the oldest is dropped. Says whether it appended one. */
bool jm_plateaus_keep_latest(struct jm_plateau *plateaus, size_t *count, size_t room,
                             const struct jm_poll *poll);

/* What the values of successive plateaus are like. All zero at first. */
struct jm_levels_seen {
    double values[8]; /* the different ones, as long as they are few */
    size_t count;
    bool has_returned;
    double last, last_change;
    size_t added, equal_changes; /* the second have the size of the one before */
};

void jm_levels_seen_add(struct jm_levels_seen *levels, double value);

/*
 * Whether a power only switches between a few exact values, or moves in equal steps as whole watts
 * do on a ramp. Its changes then show the rhythm of the load, and not that of the sensor's updates,
 * which would differ each time.
 */
bool jm_levels_follow_load(const struct jm_levels_seen *levels);

#endif
