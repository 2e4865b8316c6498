/* Watts for each channel, interval by interval, for as long as one likes. */
#ifndef JM_CLI_WATCH_MONITOR_H
#define JM_CLI_WATCH_MONITOR_H

#include "cli/watch/row.h"
#include "session/session.h"

struct jm_monitor;

/* `about` was filled by jm_session_describe(), and must outlive it. Waits for the first updates. */
int jm_monitor_new(struct jm_monitor **monitor, struct jm_session *session,
                   const struct jm_result *about, double interval);
void jm_monitor_free(struct jm_monitor *monitor);

/* When the next row is due. Rows that were missed are skipped, so that the schedule holds. */
double jm_monitor_due(const struct jm_monitor *monitor);

/* Ends an interval now. The row is borrowed until the next. */
const struct jm_row *jm_monitor_next(struct jm_monitor *monitor);

#endif
