/* The columns that the table can show for each region. */
#ifndef JM_REPORT_COLUMNS_H
#define JM_REPORT_COLUMNS_H

#include "report/layout.h"
#include "report/writer.h"
#include "result/derived.h"

/* Whether a list such as "calls,time%,gpu:0" could be shown for some result. */
int jm_columns_check(const char *list);

/*
 * Adds the regions, and the time outside them. If the options name no columns, it chooses those
 * that suit the result and the room.
 */
int jm_columns_lay_out(const struct jm_derived *derived, const struct jm_report_options *options,
                       bool is_wide, struct jm_layout *layout);

/* Energy over time, with the energy's relative uncertainty. */
struct jm_quantity jm_mean_power(struct jm_quantity energy, double seconds);

#endif
