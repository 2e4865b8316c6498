/* All the open counters, read at one moment. Figures come from the difference of two snapshots. */
#ifndef JM_TELEMETRY_SNAPSHOT_H
#define JM_TELEMETRY_SNAPSHOT_H

#include "result/counter.h"

struct jm_counters;
struct jm_snapshot;

/* The counters must outlive it. Release it with jm_snapshot_destroy(), which accepts NULL. */
int jm_snapshot_new(struct jm_snapshot **snapshot, struct jm_counters *counters);
void jm_snapshot_destroy(struct jm_snapshot *snapshot);

double jm_snapshot_time(const struct jm_snapshot *snapshot);

/*
 * Reads the levels, such as temperatures, between two snapshots. A level's figure is the mean of
 * all its readings after the first snapshot, up to and including the second.
 */
void jm_counters_sample(struct jm_counters *counters);

/* Replaces `figures`. The same counters come each time, in the same order. */
int jm_snapshot_subtract(const struct jm_snapshot *before, const struct jm_snapshot *after,
                         jm_result_counters *figures);

#endif
