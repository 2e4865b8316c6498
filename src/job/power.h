/* A job's curves of power, put together from those of its ranks. */
#ifndef JM_JOB_POWER_H
#define JM_JOB_POWER_H

#include "result/result.h"

/* NULL if the result has none. */
const struct jm_curve *jm_result_curve(const struct jm_result *result, enum jm_curve_kind kind,
                                       size_t subject);

/* A part of a rank's time, and what to add to that time to get the job's. */
struct jm_rank_stretch {
    double begin, end, shift;
};

/* Adds the watts of that stretch to the job's channel, which may be a sum over nodes. */
void jm_job_add_power(struct jm_result *job, uint32_t channel, const struct jm_curve *power,
                      struct jm_rank_stretch stretch);

/* The part of a channel's energy that falls into the stretch. */
struct jm_quantity jm_energy_within(const struct jm_result *result, size_t channel,
                                    struct jm_rank_stretch stretch);

#endif
