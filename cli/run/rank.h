/*
 * A run as one rank of a job. Each rank that ends brings the job's report up to date, and the last
 * prints it. None waits for another's program: a launcher learns of a failure from our exit, and
 * only then stops the ranks that are blocked on the one that failed.
 */
#ifndef JM_CLI_RUN_RANK_H
#define JM_CLI_RUN_RANK_H

#include "cli/common/environment.h"
#include "cli/run/meeting.h"

/* All zero at first. A run that is no rank has only outputs of its own. */
struct cli_rank {
    jm_strings own_outputs, job_outputs; /* with %r and %p expanded */
    char *series;                        /* likewise; NULL without --series */
    struct cli_meeting meeting;          /* without a folder if there is nothing to merge */
    double joined_at;
    bool has_ended;
};

/* Checks the outputs, and joins the job if there is one. Close it also when this fails. */
int cli_rank_open(struct cli_rank *rank, const struct cli_options *options,
                  cli_environment *environment);

/* Adds the advice to a result, final or interim, and writes all that is this run's to write. */
int cli_rank_report(struct cli_rank *rank, const struct cli_options *options,
                    struct jm_result *result);

void cli_rank_close(struct cli_rank *rank);

#endif
