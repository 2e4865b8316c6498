/* Power-management counters for a command: one interval after another. */
#ifndef JM_CLI_COMMON_TELEMETRY_H
#define JM_CLI_COMMON_TELEMETRY_H

#include "cli/common/child.h"
#include "session/session.h"

/* All zero is one that counts nothing, for which every call does nothing. */
struct cli_telemetry {
    jm_counters *counters;
    jm_snapshot *last;
};

/* Opens the counters, and begins the first interval. Any child must have been forked before. */
int cli_telemetry_open(struct cli_telemetry *telemetry, struct jm_session *session,
                       const struct jm_counters_request *request);

/* Ends an interval, and begins the next. */
int cli_telemetry_next(struct cli_telemetry *telemetry, jm_result_counters *figures);

/* cli_child_wait(), which also samples the counters that are levels, such as temperatures. */
bool cli_telemetry_wait(const struct cli_telemetry *telemetry, struct cli_child *child,
                        double deadline);

void cli_telemetry_close(struct cli_telemetry *telemetry);

#endif
