/* Which power-management counters are asked for, and on which machine. */
#ifndef JM_TELEMETRY_REQUEST_H
#define JM_TELEMETRY_REQUEST_H

#include "sampler/sampler.h"

#include <math.h>

/* A band is a frequency threshold: the hardware counts the time spent at or above it. */
enum { JM_BANDS = 3 };

#define JM_COUNTER_GROUPS                                                                          \
    "energy,frequency,bands,cstates,limits,transitions,thermal,memory,links,gpu"

struct jm_counters_request {
    const struct jm_machine *machine; /* these three must outlive the counters */
    struct jm_sampler *sampler;       /* may be NULL */
    const struct jm_time_source *clock;
    const char *list;            /* of groups and names of counters, or "all" */
    unsigned ranks;              /* a bit for each rank of memory; 0 for all */
    double band_hertz[JM_BANDS]; /* NaN for the default */
};

#define JM_DEFAULT_BANDS                                                                           \
    {                                                                                              \
        NAN, NAN, NAN                                                                              \
    }

/* A band's threshold: the one that was requested, or else the default. */
double jm_band_hertz(const double *requested, int band);

/* -EINVAL for a word that names no group, or for a threshold that the hardware cannot hold. */
int jm_counters_check(const char *groups, const double *band_hertz);

/* Whether the request's list has this group, this name or "all". */
bool jm_counters_requested(const struct jm_counters_request *request, const char *group,
                           const char *name);

#endif
