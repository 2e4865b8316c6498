/* Merges the saved results of a job's ranks in one process, with each device counted once. */
#ifndef JM_JOB_MERGE_H
#define JM_JOB_MERGE_H

#include "result/result.h"

struct jm_rank_files {
    const jm_strings *paths; /* at least one */
    /* Fills an empty result. In a large job each file is loaded twice, to save memory. */
    int (*load)(struct jm_result *own, const char *path, void *arg);
    void *arg;
};

/* Fills the empty `job`, and notes the ranks that have no file. */
int jm_job_merge(struct jm_result *job, const struct jm_rank_files *files);

#endif
