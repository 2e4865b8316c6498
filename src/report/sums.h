/* The parts of a report that are worked out from its regions and labels. */
#ifndef JM_REPORT_SUMS_H
#define JM_REPORT_SUMS_H

#include "report/page.h"
#include "report/writer.h"
#include "result/derived.h"

/* Such as "4096 tokens", "1.50 J/token" and "409.6 tokens/s". */
struct jm_figure jm_figure_amount(double amount, const char *unit);
struct jm_figure jm_figure_per_unit(struct jm_quantity joules, const char *unit);
struct jm_figure jm_figure_rate(struct jm_quantity per_second, const char *unit);

/* The table of joules per unit of work, if any was counted. */
int jm_work_write(const struct jm_derived *derived, const struct jm_report_options *options,
                  struct jm_page *page);

void jm_name_sums_write(const struct jm_derived *derived, size_t top, struct jm_page *page);

/* Notes on the idle power that was taken off, and on the date and the tags. */
void jm_idle_explain(const struct jm_derived *derived, struct jm_page *page);
void jm_labels_explain(const struct jm_result *result, struct jm_page *page);

#endif
