/* How hot the devices are, and whether they are being held back. */
#ifndef JM_SOURCES_CONDITION_H
#define JM_SOURCES_CONDITION_H

#include "sources/machine.h"

struct jm_condition {
    double celsius;           /* the highest; NaN if none is known */
    bool throttled;           /* a GPU is held back now, for its power or its heat */
    uint64_t throttle_events; /* of the processor, since boot */
};

struct jm_condition jm_machine_condition(const struct jm_machine *machine, jm_channel_set channels);

#endif
