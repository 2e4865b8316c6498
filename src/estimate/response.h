/* What a sensor would have read, given a history of power. */
#ifndef JM_ESTIMATE_RESPONSE_H
#define JM_ESTIMATE_RESPONSE_H

#include "estimate/model.h"

#include <stdint.h>

/* One update, as watts. For a counter, the mean since the update at `begin`. */
struct jm_observation {
    double begin, end;
    double begin_jitter, end_jitter;
    double watts;
    int stream;
};

/* A rectangle of power that belongs to one column of the response. */
struct jm_pulse {
    double begin, end;
    float height;
    uint32_t column;
};

/*
 * Adds to response[column * count + k] what observation k of `stream` sees of that column's
 * pulses. Observations are in order of time, and pulses in order of both begin and end.
 */
void jm_respond(const struct jm_filter *filter, int stream,
                const struct jm_observation *observations, size_t count,
                const struct jm_pulse *pulses, size_t pulse_count, double *response,
                size_t columns);

#endif
