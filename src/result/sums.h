/* Figures that follow from a result's regions. They are worked out when it is written. */
#ifndef JM_RESULT_SUMS_H
#define JM_RESULT_SUMS_H

#include "result/result.h"

/*
 * The time in which any thread was inside. Where only bounds are known, as for several threads
 * without a sensor, the ± spans them.
 */
struct jm_quantity jm_region_wall_seconds(const struct jm_result *result,
                                          const struct jm_result_region *region);

/* The time of its calls in another run, with a ± from their scatter in this one. */
struct jm_quantity jm_region_expected_seconds(const struct jm_result_region *region);

/* A region's part of the total, which adds up with that of others even where they overlap. */
struct jm_quantity jm_region_own_part(const struct jm_result *result,
                                      const struct jm_result_region *region);

#define JM_OUTSIDE_NAME "[outside regions]"

/* The time in which no region was open. Missing if it is unknown. */
struct jm_quantity jm_outside_seconds(const struct jm_result *result);
/* Sets it from the top-level regions, for a caller who knows that they never overlapped. */
void jm_outside_seconds_deduce(struct jm_result *result);
/* What the top-level regions leave of each channel. For free(); NULL without memory. */
struct jm_energies *jm_outside_energies(const struct jm_result *result);

/* All the regions of one name, wherever they are in the tree. Recursion counts once. */
struct jm_name_sum {
    const char *name; /* borrowed from the result */
    uint64_t places, calls;
    double seconds;
    struct jm_energies *energy; /* one for each channel, as JM_SHARE */
};

typedef JM_ARRAY(struct jm_name_sum) jm_name_sums;

/* For each name that is in several places, the longest first. Free them also on failure. */
int jm_name_sums_make(jm_name_sums *sums, const struct jm_result *result);
void jm_name_sums_free(jm_name_sums *sums);

#endif
