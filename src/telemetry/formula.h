/* Computes a metric from perf's counts at two moments. */
#ifndef JM_TELEMETRY_FORMULA_H
#define JM_TELEMETRY_FORMULA_H

#include "telemetry/figures.h"

/* `before` and `after` are all the readings of two snapshots. Sets the figure's value or reason. */
void jm_formula_apply(const struct jm_counters *counters, const struct jm_placement *placement,
                      const struct jm_perf_reading *before, const struct jm_perf_reading *after,
                      struct jm_result_counter *figure);

#endif
