/*
 * A variant is one way in which a sensor's filter may differ from its model, with a prior
 * probability. Within a variant two numbers are still free: the delay, and the scale, which is a
 * factor on the window or lag.
 */
#ifndef JM_SENSOR_VARIANTS_H
#define JM_SENSOR_VARIANTS_H

#include "sensor/model.h"

enum jm_variant_kind {
    JM_AS_MODELLED,
    JM_OTHER_LENGTH, /* a long lag or gapless window, usually exact, is far from the table */
    JM_OTHER_DELAY,  /* a driver is a little late, but a log's clock can be off either way */
    JM_ONE_FEWER_AVERAGED,
    JM_ONE_MORE_AVERAGED,
    JM_OTHER_FILTER, /* a lag for a window, or the reverse, with the same mean delay */
    JM_OTHER_AVERAGING,
    JM_OTHER_DUTY, /* part-time for a gapless window, or the reverse */
    JM_INSTANTANEOUS,
    JM_LONG_LAG,
    JM_FREE_RUNNING, /* it seemed to be read on demand, but keeps a like rhythm of its own */
    JM_FREE_INSTANTANEOUS,
    JM_VARIANTS
};

struct jm_variant {
    struct jm_filter filter;
    double log_odds; /* against the model; minus infinity if this sensor cannot be so */
    double delay_centre, delay_sigma; /* seconds, beyond the filter's */
    double scale_sigma;               /* of the logarithm of its window or lag */
};

struct jm_variant jm_variant_of(const struct jm_filter *model, enum jm_variant_kind kind);

/* The model, adapted to a measured period. 0 leaves it as it is. */
struct jm_filter jm_filter_with_period(struct jm_filter filter, double period);

#endif
