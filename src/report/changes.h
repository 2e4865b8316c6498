/* The part of a report that compares two results. */
#ifndef JM_REPORT_CHANGES_H
#define JM_REPORT_CHANGES_H

#include "report/page.h"
#include "report/writer.h"

void jm_changes_write(const struct jm_result *result, const struct jm_report_options *options,
                      struct jm_page *page);
/* Two cells: the change, and a word if it exceeds its uncertainty, or else `unclear`. */
void jm_change_lay_out(struct jm_layout *layout, struct jm_quantity change, enum jm_metric metric,
                       const char *unclear);
#endif
