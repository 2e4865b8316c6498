/* The power-management counters of processors and GPUs, as differences between snapshots. */
#ifndef JM_TELEMETRY_COUNTERS_H
#define JM_TELEMETRY_COUNTERS_H

#include "telemetry/request.h"
#include "telemetry/snapshot.h"

/*
 * Opens the counters that are requested. One that cannot be read is no failure: its figure says
 * why. Release them with jm_counters_free(), which accepts NULL.
 */
int jm_counters_new(struct jm_counters **counters, const struct jm_counters_request *request);
void jm_counters_free(struct jm_counters *counters);

/* Such as "BDX", or "" for a processor whose uncore units are not in the catalogue. */
const char *jm_generation_key(const struct jm_machine *machine);

#endif
