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

#endif
