/* Watts for each channel, interval by interval, for as long as one likes. */
#ifndef JM_MEASURE_MONITOR_H
#define JM_MEASURE_MONITOR_H

#include "measure/rig.h"
#include "result/row.h"

struct jm_monitor;

/* `about` was filled by jm_rig_describe(), and must outlive it. Waits for the first updates. */
int jm_monitor_new(struct jm_monitor **monitor, struct jm_rig *rig, const struct jm_result *about,
                   double interval);
void jm_monitor_free(struct jm_monitor *monitor);

/* When the next row is due. Rows that were missed are skipped, so that the schedule holds. */
double jm_monitor_due(const struct jm_monitor *monitor);

/* Ends an interval now. The row is borrowed until the next. */
const struct jm_row *jm_monitor_next(struct jm_monitor *monitor);

#endif
