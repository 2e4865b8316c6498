/* The part of a report that shows power-management counters. */
#ifndef JM_REPORT_COUNTERS_H
#define JM_REPORT_COUNTERS_H

#include "report/page.h"
#include "result/counter.h"

/* Tables of those that are being read. */
void jm_counters_write(const jm_result_counters *counters, struct jm_page *page);

/*
 * Names the rest, with a paragraph for each reason. With `all`, also those that only lack a value.
 */
void jm_counters_explain(const jm_result_counters *counters, bool all, struct jm_page *page);

#endif
