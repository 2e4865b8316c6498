/* Probes that read files in sysfs. By default each file holds one number, and they are added up. */
#ifndef JM_TELEMETRY_FILE_PROBE_H
#define JM_TELEMETRY_FILE_PROBE_H

#include "telemetry/figures.h"

/* Adds the path to the probe if that file can be read. */
int jm_probe_add_file(struct jm_probe *probe, const char *format, ...) JM_PRINTF(2);

/*
 * As jm_counters_add_probe(), scaled to the mean over the files if `averages`. Without any file the
 * figure is unavailable, for lack of `provider`.
 */
int jm_counters_add_files(struct jm_counters *counters, struct jm_label label,
                          struct jm_probe probe, bool averages, const char *provider);

#endif
