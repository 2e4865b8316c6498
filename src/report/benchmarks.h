/* The part of a report that compares commands. */
#ifndef JM_REPORT_BENCHMARKS_H
#define JM_REPORT_BENCHMARKS_H

#include "report/emitter.h"
#include "report/page.h"

void jm_benchmarks_write(const struct jm_result *result, struct jm_page *page);
void jm_benchmarks_emit(const struct jm_result *result, bool with_runs, struct jm_emitter *json);

#endif
