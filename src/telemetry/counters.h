/* The power-management counters of processors and GPUs, as differences between snapshots. */
#ifndef JM_TELEMETRY_COUNTERS_H
#define JM_TELEMETRY_COUNTERS_H

#include "result/counter.h"
#include "sampler/sampler.h"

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

/* The threshold that a request comes to. */
double jm_band_hertz(const double *requested, int band);

/* Refuses anything but groups, and thresholds that the hardware cannot hold. */
int jm_counters_check(const char *groups, const double *band_hertz);

/* Counters that cannot be had are no failure: each says why. Release with jm_counters_close(). */
int jm_counters_new(struct jm_counters **counters, const struct jm_counters_request *request);

/* Reads the levels, such as temperatures. A comparison gives the mean of all that were read. */
void jm_counters_sample(struct jm_counters *counters);

/* Replaces `figures`. The same counters come each time, in the same order. */
int jm_snapshot_subtract(const struct jm_snapshot *before, const struct jm_snapshot *after,
                         jm_result_counters *figures);

double jm_snapshot_time(const struct jm_snapshot *snapshot);

/* Such as "BDX", or "" for a processor without these uncore units. */
const char *jm_generation_key(const struct jm_machine *machine);

#endif
