/*
 * A readout's power between one question and the next, in constant memory. A counter is read from
 * update to update, so the rows need not keep step with the sensor.
 */
#ifndef JM_SENSOR_RATE_H
#define JM_SENSOR_RATE_H

#include "sensor/updates.h"
#include "stats/quantity.h"

enum { JM_RATE_PLATEAUS = 48 };

/* All zero is a readout that has not been read. */
struct jm_rate {
    struct jm_plateau plateaus[JM_RATE_PLATEAUS];
    size_t count;
    bool has_mark;
    struct jm_update mark;  /* a counter's update at which the last answer ended */
    double joules, seconds; /* of power readings, since the last answer */
};

void jm_rate_add(struct jm_rate *rate, const struct jm_poll *poll);

struct jm_rate_answer {
    struct jm_quantity watts; /* missing until the readout has shown enough */
    double joules;            /* since the last answer, with nothing counted twice */
};

struct jm_rate_answer jm_rate_take(struct jm_rate *rate, const struct jm_filter *filter);

#endif
