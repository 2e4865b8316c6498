/* The part of a report that compares commands. */
#ifndef JM_REPORT_BENCHMARKS_H
#define JM_REPORT_BENCHMARKS_H

#include "report/page.h"
#include "report/writer.h"

void jm_benchmarks_write(const struct jm_result *result, const struct jm_report_options *options,
                         struct jm_page *page);

#endif
