/*
 * A sampling oscilloscope: the power inside a repeated call, by time since it began. Updates that
 * fell at many phases of the call are solved for together, which undoes the sensor's filter.
 */
#ifndef JM_ESTIMATE_WAVEFORM_H
#define JM_ESTIMATE_WAVEFORM_H

#include "sensor/updates.h"
#include "timeline/timeline.h"

enum { JM_MAX_WAVEFORM_BINS = 160 };

struct jm_waveform {
    size_t bins; /* 0 for none */
    double bin_seconds;
    double resolution; /* the shortest stretch whose mean the readings fix to 10 %; or the whole */
    double watts[JM_MAX_WAVEFORM_BINS], uncertainty[JM_MAX_WAVEFORM_BINS];
};

/* Calls in order of time, none overlapping. Path 1 is folded, and all others share one level. */
struct jm_calls_to_fold {
    const struct jm_interval *intervals;
    size_t count;
};

/* Sets the bins, all at 0 W, for the calls' lengths and the sensor's period. */
int jm_waveform_plan(struct jm_waveform *waveform, struct jm_calls_to_fold calls, double period);

/* Fills in a planned waveform. -ENODATA if too few updates fell among the calls. */
int jm_waveform_solve(struct jm_waveform *waveform, struct jm_calls_to_fold calls,
                      const jm_plateaus *plateaus, const struct jm_filter *model);

double jm_waveform_mean(const struct jm_waveform *waveform);

#endif
