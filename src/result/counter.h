/* A figure from a device's power-management counters, over some interval. */
#ifndef JM_RESULT_COUNTER_H
#define JM_RESULT_COUNTER_H

#include "base/array.h"

#include <stdbool.h>

enum jm_counter_state {
    JM_COUNTER_OPEN,        /* it is being read, though an interval may still lack a value */
    JM_COUNTER_UNAVAILABLE, /* the kernel does not offer it, or not to us */
    JM_COUNTER_UNSUPPORTED, /* the device has no such thing */
    JM_COUNTER_STATES
};

extern const char *const jm_counter_state_names[JM_COUNTER_STATES];

struct jm_result_counter {
    char group[16], name[48], unit[8];
    char device[16]; /* "cpu:0" for a socket, or "gpu:0" */
    char part[32];   /* such as "channel 2 rank 1", or "" */
    enum jm_counter_state state;
    bool had_no_clock; /* so its part is absent, or slept all the while; it is not saved */
    double value;
    double counted;   /* the part of the time for which it had a hardware counter */
    char reason[200]; /* why the value is NaN */
};

typedef JM_ARRAY(struct jm_result_counter) jm_result_counters;

/* NULL if there is none. */
const struct jm_result_counter *jm_result_counters_find(const jm_result_counters *counters,
                                                        const char *device, const char *part,
                                                        const char *name);
bool jm_result_counters_any_open(const jm_result_counters *counters);

#endif
