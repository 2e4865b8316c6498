/* The part of a report that compares commands. */
#ifndef JM_REPORT_BENCHMARKS_H
#define JM_REPORT_BENCHMARKS_H

#include "report/page.h"

void jm_benchmarks_write(const struct jm_result *result, struct jm_page *page);

#endif
