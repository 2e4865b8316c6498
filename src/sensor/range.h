/* The power that a channel's device can draw. A reading outside it is a fault of the sensor. */
#ifndef JM_SENSOR_RANGE_H
#define JM_SENSOR_RANGE_H

#include "sensor/kind.h"

struct jm_range {
    double most_watts;
    bool is_never_zero;
};

/* The most that any laptop's GPU is allowed. */
#define JM_LAPTOP_GPU_WATTS 175.0

/* `limit_watts` is what the device states, or 0. `product` is its name, or "". */
struct jm_range jm_range_of(enum jm_kind kind, double limit_watts, const char *product);

#endif
