/* The columns that the table can show for each region. */
#ifndef JM_REPORT_COLUMNS_H
#define JM_REPORT_COLUMNS_H

#include "report/layout.h"
#include "result/result.h"

/* Whether a list such as "calls,time%,gpu:0" could be shown for some result. */
int jm_columns_check(const char *list);

/*
 * Adds the regions, with these columns. NULL or "" chooses those that suit the result and the room.
 */
int jm_columns_lay_out(const struct jm_result *result, const char *list, bool is_wide,
                       struct jm_layout *layout);

/* Energy over time, with the energy's relative uncertainty. */
struct jm_quantity jm_mean_power(struct jm_quantity energy, double seconds);

#endif
