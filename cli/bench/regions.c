#include "cli/bench/regions.h"

#include "profile/collect.h"

#include <sys/resource.h>

int cli_run_regions_open(struct cli_run_regions *regions, const struct cli_options *options,
                         struct jm_session *session, cli_environment *environment)
{
    struct rlimit files;
    regions->profile = NULL;
    cli_collector_open(&regions->collector);
    if (cli_receiver_open(&regions->receiver, options, &regions->collector, environment) != 0 ||
        cli_environment_pass_channels(environment, options) != 0 ||
        jm_profile_new(&regions->profile, session,
                       &(struct jm_measurement_options){.channels = JM_ALL_CHANNELS}) != 0)
        return -ENOMEM;
    /* The receiver raises this limit, which the commands must not inherit. */
    bool has_limit = getrlimit(RLIMIT_NOFILE, &files) == 0;
    cli_receiver_start(&regions->receiver, regions->profile);
    if (has_limit)
        setrlimit(RLIMIT_NOFILE, &files);
    return cli_receiver_keep_draining(&regions->receiver);
}

int cli_run_regions_collect(struct cli_run_regions *regions, struct jm_result *result)
{
    const struct jm_inbox_page *page = regions->receiver.inbox.page;
    cli_collector_read(&regions->collector);
    if (regions->collector.processes.count == 0 &&
        (!page || (page->announced == 0 && page->owed == 0)))
        return 0;
    int status = jm_profile_collect(regions->profile, (struct jm_collection){.last = true}, result);
    if (status == 0 && (status = cli_receiver_conclude(&regions->receiver, result)) == 0)
        status = cli_collector_merge(&regions->collector, 0,
                                     cli_receiver_lifetimes(&regions->receiver), result);
    return status == 0 ? 1 : status;
}

void cli_run_regions_close(struct cli_run_regions *regions)
{
    cli_receiver_close(&regions->receiver);
    jm_profile_free(regions->profile);
    cli_collector_close(&regions->collector);
}
