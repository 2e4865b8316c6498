/* Published watts for one hardware thread of a processor, for estimates where no sensor is. */
#ifndef JM_SOURCES_THREAD_POWER_H
#define JM_SOURCES_THREAD_POWER_H

#include <stdint.h>

struct jm_thread_power {
    const char *name; /* of the processors that the figures are for; NULL for an unknown one */
    double idle_watts, busy_watts;
    uint32_t flags; /* JM_OWN_MODEL or JM_BORROWED_MODEL */
};

/* For the processor in root/proc/cpuinfo. It goes by numbers, since hypervisors mask the name. */
struct jm_thread_power jm_thread_power_find(const char *root);

#endif
