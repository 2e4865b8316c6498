/*
 * A device's idle power, from time in which the program is known to have left it alone. A low
 * stretch of the power curve is not enough, since light work looks the same.
 */
#ifndef JM_RESULT_IDLE_H
#define JM_RESULT_IDLE_H

#include "result/result.h"

struct jm_idle {
    struct jm_quantity watts; /* missing if it was not seen, or not well enough */
    const char *when;         /* a clause such as "while no kernel ran" */
};

/* One for each channel, for free(). *idle is NULL if no channel was seen idle. 0 or -ENOMEM. */
int jm_idle_find(const struct jm_result *result, struct jm_idle **idle);

/*
 * An energy less the idle power for its time. A NULL region is the whole result. It is missing
 * where idle was not seen, and the total is missing unless all its channels were.
 */
struct jm_quantity jm_above_idle(const struct jm_result *result,
                                 const struct jm_result_region *region, const struct jm_idle *idle,
                                 size_t channel);
struct jm_quantity jm_total_above_idle(const struct jm_result *result,
                                       const struct jm_result_region *region,
                                       const struct jm_idle *idle);

#endif
