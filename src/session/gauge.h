/* Levels that can be read at once, and whose change over a call is of interest. */
#ifndef JM_SESSION_GAUGE_H
#define JM_SESSION_GAUGE_H

#include "joulemark.h"

#include <stdbool.h>

struct jm_gauge {
    const char *name, *unit;
    jm_gauge_fn read; /* NaN on failure */
    void *arg;
    bool is_hosts;
};

/* Call it behind a guard, and with no lock held. */
double jm_gauge_read(const struct jm_gauge *gauge);

/* "cpu-time" is the calling thread's if `per_thread`, else the process's. False if unknown. */
bool jm_gauge_find(const char *name, bool per_thread, struct jm_gauge *gauge);

#endif
