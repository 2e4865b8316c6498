/* Takes the regions and the work of one run of a benchmark, as `joulemark run` does. */
#ifndef JM_CLI_BENCH_REGIONS_H
#define JM_CLI_BENCH_REGIONS_H

#include "cli/common/environment.h"
#include "cli/run/collector.h"
#include "cli/run/receiver.h"

struct cli_run_regions {
    struct cli_collector collector;
    struct cli_receiver receiver;
    struct jm_profile *profile;
};

/* Just before the run, whose `environment` it extends. Close them also when this fails. */
int cli_run_regions_open(struct cli_run_regions *regions, const struct cli_options *options,
                         struct jm_session *session, cli_environment *environment);

/*
 * Just after it. Returns 0 at once if no process used the library. Otherwise it waits for the
 * sensors, fills the empty result and returns 1.
 */
int cli_run_regions_collect(struct cli_run_regions *regions, struct jm_result *result);

void cli_run_regions_close(struct cli_run_regions *regions);

#endif
