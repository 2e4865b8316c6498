/* The part of a report that shows units of work, such as tokens. */
#ifndef JM_RT_WORK_H
#define JM_RT_WORK_H

#include "report/page.h"
#include "report/writer.h"
#include "result/derived.h"

/* Such as "1.50 J/token" and "409.6 tokens/s". */
struct jm_figure jm_figure_per_unit(struct jm_quantity joules, const char *unit);
struct jm_figure jm_figure_rate(struct jm_quantity per_second, const char *unit);

/* The table of joules per unit of work, if any was counted. */
int jm_work_write(const struct jm_derived *derived, const struct jm_report_options *options,
                  struct jm_page *page);

#endif
