/* Saves the readings, the updates and the reconstructed power, as three CSV files. */
#ifndef JM_REPORT_SERIES_H
#define JM_REPORT_SERIES_H

#include "attribute/recorder.h"
#include "report/row_file.h"

enum { JM_SERIES_FILES = 3 };

struct jm_series {
    struct jm_recorder recorder;
    struct jm_row_file files[JM_SERIES_FILES];
};

/*
 * Creates PREFIX.readings.csv, PREFIX.updates.csv and PREFIX.power.csv. Close it also on failure.
 */
int jm_series_open(struct jm_series *series, const char *prefix);

/* Returns the first failure to write. Later rows are dropped. Accepts one that is all zero. */
int jm_series_close(struct jm_series *series);

#endif
