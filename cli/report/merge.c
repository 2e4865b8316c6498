#include "cli/report/merge.h"

#include "cli/common/outputs.h"
#include "cli/common/status.h"
#include "cli/report/load.h"
#include "job/merge.h"
#include "result/labels.h"

#include <string.h>

/* The options replace each rank's labels, so that those no longer differ. */
static int load_rank(struct jm_result *own, const char *path, void *arg)
{
    const struct cli_options *options = arg;
    int status = cli_check_input_is_kept(options, path) == 0 ? cli_result_load(own, path) : -EINVAL;
    return status == 0 ? jm_labels_merge(&own->labels, &options->labels) : status;
}

int cli_report_merge(const struct cli_options *options, char *const *paths, size_t count)
{
    jm_strings sorted = {0};
    struct jm_result job;
    if (count == 0)
        return cli_fail(CLI_BAD_INPUT,
                        "nothing to merge. Try `joulemark report --merge rank*.json`.");
    int status = cli_check_outputs(options);
    for (size_t i = 0; i < count && status == 0; i++)
        status = jm_strings_add(&sorted, strdup(paths[i]));
    /* So that the nodes are listed in the order of their ranks. */
    jm_strings_sort_by_number(&sorted);
    jm_result_init(&job, JM_RESULT_JOB);
    if (status == 0)
        status = jm_job_merge(&job, &(struct jm_rank_files){&sorted, load_rank, (void *)options});
    status = status != 0                                     ? cli_pass_on(CLI_BAD_INPUT)
             : cli_write_outputs(options, &job, stdout) != 0 ? CLI_BAD_INPUT
                                                             : 0;
    jm_result_free(&job);
    jm_strings_free(&sorted);
    return status;
}
