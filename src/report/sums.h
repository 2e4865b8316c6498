/* The parts of a report that are worked out from its regions and labels. */
#ifndef JM_REPORT_SUMS_H
#define JM_REPORT_SUMS_H

#include "report/page.h"
#include "result/derived.h"

/* The table of the names that occur in several places of the tree, each with its sum. */
void jm_name_sums_write(const struct jm_derived *derived, size_t top, struct jm_page *page);

/* Notes on the idle power that was taken off, and on the date and the tags. */
void jm_idle_explain(const struct jm_derived *derived, struct jm_page *page);
void jm_labels_explain(const struct jm_result *result, struct jm_page *page);

#endif
