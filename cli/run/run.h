/* One measured run of a program. `joulemark run` is no more than this, and `profile` adds to it. */
#ifndef JM_CLI_RUN_RUN_H
#define JM_CLI_RUN_RUN_H

#include "base/ticker.h"
#include "cli/common/child.h"
#include "cli/common/load.h"
#include "cli/common/telemetry.h"
#include "cli/run/collector.h"
#include "cli/run/rank.h"
#include "cli/run/receiver.h"
#include "report/series.h"

/* The run's end is moved back by the child's last wait, so a fit must leave that much open. */
#define CLI_RUN_HOLDBACK (JM_LONGEST_FINAL_WAIT + 1)

/* All zero at first. It must come first in a command's settings, for the options below. */
struct cli_measured_run {
    struct cli_options options;
    const char *every_text; /* --every, or NULL */

    /* Steps that a command adds. Any may be NULL. */
    int (*start)(struct cli_measured_run *run);    /* the sensors are ready, and the child waits */
    void (*await)(struct cli_measured_run *run);   /* in place of waiting for the child's end */
    int (*conclude)(struct cli_measured_run *run); /* the result is complete, and not yet written */
    void (*close)(struct cli_measured_run *run);   /* also after a failure */
    char *const *subject;                          /* the result's words, if not the child's */

    struct cli_rank rank;
    struct cli_collector collector;
    struct cli_receiver receiver;
    struct cli_child child;
    struct cli_telemetry telemetry;
    struct jm_series series;
    struct jm_session session;
    struct jm_profile *profile;
    struct jm_result result;
    struct cli_load load; /* at the start */
    double every;
    struct jm_ticker ticker;
};

/* clang-format off */
#define CLI_RUN_OPTIONS \
    CLI_SENSORS, \
    CLI_COUNTERS, \
    CLI_HEADING("The report:"), \
    CLI_REPORT_OUTPUT, \
    {"every", 0, "TIME", \
     "Rewrite the files of -o at this interval, such as 10m, so that little is lost if the " \
     "run is killed.", \
     cli_take_text, .field = offsetof(struct cli_measured_run, every_text)}, \
    CLI_QUIET("Print no table."), \
    CLI_COLUMNS("Choose the columns for regions, such as calls,time%,energy,gpu:0."), \
    CLI_DEPTH, \
    CLI_TOP, \
    CLI_LABELS, \
    CLI_SERIES
/* clang-format on */

/*
 * Runs the program, writes the reports and returns the exit status. Without a program, `await` must
 * wait for the end and give the child its times.
 */
int cli_measure_run(struct cli_measured_run *run, char **argv);

#endif
