/*
 * How ranks that began and ended at different times share one device. Each has measured all that
 * the device drew while it ran, so its figures must be divided before they are added up.
 */
#ifndef JM_JOB_SHARING_H
#define JM_JOB_SHARING_H

#include "job/power.h"

/* One rank's measurement of the device. Times are the job's. */
struct jm_device_use {
    double begin, end;
    bool has_energy; /* of the whole span */
    bool is_charged; /* its regions are */
    double busy;     /* the part of that energy which its own code was found to use; 1 if unknown */
};

/* The begin or the end of a rank that is charged. */
struct jm_sharing_step {
    double time;
    double integral; /* so far, of 1 / (the number of such ranks) */
    int change;      /* of that number */
};

/* All zero is a device that no rank has seen. */
struct jm_sharing {
    JM_ARRAY(struct jm_device_use) uses;
    JM_ARRAY(struct jm_sharing_step) steps;
    int most_ranks; /* at one time */
};

void jm_sharing_free(struct jm_sharing *sharing);

/* Call it after adding all the uses, and before the functions below. */
int jm_sharing_settle(struct jm_sharing *sharing);

/*
 * The stretch in which this use counts for the device: the part that no longer use covers. So the
 * stretches of all cover each moment once. It is in the rank's own time, and may be empty.
 */
struct jm_rank_stretch jm_sharing_stretch(const struct jm_sharing *sharing, size_t use);

/*
 * The part of a region's energy that is this rank's: at each moment, an equal part with the other
 * ranks that were running. The region's curve, which may be NULL, tells when it was open.
 */
struct jm_quantity jm_sharing_region_part(const struct jm_sharing *sharing, size_t use,
                                          const struct jm_curve *curve, double seconds);

/* The same for its functions, which share the device only with ranks that are not idle. */
struct jm_quantity jm_sharing_code_part(const struct jm_sharing *sharing, size_t use);

/* An energy times such a part. */
struct jm_quantity jm_sharing_apply(struct jm_quantity energy, struct jm_quantity part);

#endif
