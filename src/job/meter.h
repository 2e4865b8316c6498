/* One meter's cycles over all the ranks of a job. */
#ifndef JM_JOB_METER_H
#define JM_JOB_METER_H

#include "job/job.h"

/* What a rank's meter has measured. */
struct jm_job_meter {
    const char *unit;
    struct jm_moments cycles;
    double uncertainty;          /* of their total */
    struct jm_quantity unshared; /* the part of that total which is no device's energy */
};

/*
 * Every rank calls this, as it would jm_job_gather(). `devices` has the channels of an energy
 * meter, each with the energy of its cycles, and gets a region. Rank 0 fills in `all`, where a
 * device that several ranks measured counts once.
 */
void jm_job_gather_meter(struct jm_relay *relay, const struct jm_job_meter *own,
                         struct jm_result *devices, struct jm_node_name node, jm_job_stats *all);

#endif
