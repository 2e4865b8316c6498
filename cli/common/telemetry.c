#include "cli/common/telemetry.h"

#include "base/number.h"

#include <sys/resource.h>

static const double SAMPLE_INTERVAL = 0.25;

int cli_telemetry_open(struct cli_telemetry *telemetry, struct jm_session *session,
                       const struct jm_counters_request *request)
{
    struct rlimit files;
    if (!request->list)
        return 0;
    /* Each event of each CPU takes a descriptor. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    int status = jm_session_open_counters(session, *request, &telemetry->counters);
    return status == 0 ? jm_snapshot_take(telemetry->counters, &telemetry->last) : status;
}

int cli_telemetry_next(struct cli_telemetry *telemetry, jm_result_counters *figures)
{
    jm_snapshot *before = telemetry->last;
    if (!before)
        return 0;
    int status = jm_snapshot_take(telemetry->counters, &telemetry->last);
    if (status == 0 && figures)
        status = jm_snapshot_subtract(before, telemetry->last, figures);
    jm_snapshot_free(before);
    return status;
}

bool cli_telemetry_wait(const struct cli_telemetry *telemetry, struct cli_child *child,
                        double deadline)
{
    for (;;) {
        bool samples = telemetry->counters && jm_now() + 1.5 * SAMPLE_INTERVAL < deadline;
        double until = samples ? jm_now() + SAMPLE_INTERVAL : deadline;
        if (cli_child_wait(child, until))
            return true;
        if (!samples)
            return false;
        jm_counters_sample(telemetry->counters);
    }
}

void cli_telemetry_close(struct cli_telemetry *telemetry)
{
    jm_snapshot_free(telemetry->last);
    jm_counters_close(telemetry->counters);
}
