/* What a sensor would have read, given a history of the chip's power. */
#ifndef JM_SENSOR_RESPONSE_H
#define JM_SENSOR_RESPONSE_H

#include "sensor/model.h"

#include <stddef.h>

/* One update, as watts. For a counter, the mean since the update before it. */
struct jm_observation {
    double begin, end; /* the times of the update before, and of this one */
    double begin_jitter, end_jitter;
    double watts;
    int readout;
    bool repeated;
};

/*
 * A reading with a long lag depends on too much history to list, so it is modelled recursively:
 *   reading = kept * previous reading + response to the power since the previous reading.
 * Returns `kept`, which is 0 for other filters.
 */
double jm_response_kept(const struct jm_filter *filter, const struct jm_observation *observation);

/* The observation responds only to the power in this time. */
struct jm_reach {
    double from, until;
};

struct jm_reach jm_response_reach(const struct jm_filter *filter,
                                  const struct jm_observation *observation);

/* The time, if any, in which the response to a step falls evenly. It is cheap to follow there. */
struct jm_even_response {
    double from, until;
    double per_second;
};

struct jm_even_response jm_response_even(const struct jm_filter *filter,
                                         const struct jm_observation *observation);

/*
 * The response to one watt that begins at `time` and stays, on average over the updates' jitter.
 * The response to a pulse is the difference of two of these.
 */
double jm_response_to_step(const struct jm_filter *filter, const struct jm_observation *observation,
                           double time);

#endif
