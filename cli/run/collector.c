#include "cli/run/collector.h"

#include "cli/run/scratch.h"
#include "format/wire.h"

#include <stdlib.h>
#include <string.h>

void cli_collector_open(struct cli_collector *collector)
{
    *collector = (struct cli_collector){.directory = cli_scratch_make(CLI_SCRATCH_ANYWHERE)};
    if (!collector->directory)
        collector->failure = strdup("no temporary directory could be made");
}

static int read_profile(struct cli_collector *collector, const char *path)
{
    struct jm_result profile;
    jm_result_init(&profile, JM_RESULT_PROFILE);
    int status = jm_wire_load(&profile, path);
    if (status != 0 || (status = JM_APPEND(collector->processes, profile)) != 0)
        jm_result_free(&profile);
    return status;
}

void cli_collector_read(struct cli_collector *collector)
{
    jm_strings paths = {0};
    if (!collector->directory)
        return;
    jm_processes_free(&collector->processes);
    int status = jm_sysfs_list(collector->directory, JM_COLLECT_PREFIX, &paths);
    jm_result_set(&collector->failure,
                  status != 0 ? "the temporary directory that holds them cannot be read" : NULL);
    for (size_t i = 0; i < paths.count; i++) {
        if (read_profile(collector, paths.at[i]) != 0)
            jm_result_set(&collector->failure, jm_last_error());
    }
    jm_processes_sort(&collector->processes);
    jm_strings_free(&paths);
}

int cli_collector_merge(const struct cli_collector *collector, double deducted_wait,
                        struct jm_lifetimes others, struct jm_result *result)
{
    int status = jm_processes_merge(&collector->processes, deducted_wait, others, result);
    if (status == 0 && collector->failure)
        status = jm_result_warn(result, "the regions of a process may be missing: %s.",
                                collector->failure);
    return status;
}

void cli_collector_close(struct cli_collector *collector)
{
    cli_scratch_remove(collector->directory);
    jm_processes_free(&collector->processes);
    free(collector->failure);
}
