/* Merges the results of a job's ranks, in O(log ranks) steps, with each device counted once. */
#ifndef JM_JOB_JOB_H
#define JM_JOB_JOB_H

#include "job/inventory.h"
#include "job/relay.h"

/*
 * Every rank calls this, also after a failure, which it notes in the relay first. At rank 0 it
 * fills the empty `job` if the relay's status stays 0. jm_relay_conclude() must follow.
 */
void jm_job_gather(struct jm_relay *relay, const struct jm_result *own, struct jm_node_name node,
                   struct jm_result *job);

/* The steps of that, which merge.h takes too. */

struct jm_job_part {
    const struct jm_result *own;
    uint32_t rank;
    const jm_inventory_places *places;
    bool has_start; /* only then is the course of its regions kept */
    double start;   /* in the job's time */
};

/* Adds a rank's regions, kernels, work and warnings. The inventory is settled, or answered. */
int jm_job_add(struct jm_result *job, const struct jm_inventory *inventory,
               const struct jm_job_part *part);

/* After the last. `own` is any rank's result, for the details of the machine. */
int jm_job_finish(struct jm_result *job, const struct jm_result *own);

#endif
