/* A job's functions, processes and stacks, from those of its ranks. */
#ifndef JM_JOB_ROWS_H
#define JM_JOB_ROWS_H

#include "result/result.h"

/* Where the rows' energy on one of a rank's channels goes, and which part of it is that rank's. */
struct jm_row_column {
    uint32_t column;
    struct jm_quantity part;
};

/* The part of a channel's energy that is not in the row for idle time; 1 without that row. */
double jm_rank_busy_part(const struct jm_result *own, size_t channel);

/* Adds up rows of one name. Groups are left out, since each rank finds its own. */
int jm_job_add_rows(struct jm_result *job, const struct jm_result *own,
                    const struct jm_row_column *columns);

/* Gives the idle rows what the others leave of each channel. */
void jm_job_balance_rows(struct jm_result *job);

#endif
