/* The part of a report that compares commands. */
#ifndef JM_REPORT_BENCHMARKS_H
#define JM_REPORT_BENCHMARKS_H

#include "report/emitter.h"
#include "report/figure.h"
#include "result/result.h"

void jm_benchmarks_write(const struct jm_result *result, struct jm_text *out);
void jm_benchmarks_emit(const struct jm_result *result, struct jm_emitter *json);

/* Such as "+6.1 ± 1.0 %". */
struct jm_figure jm_figure_change(struct jm_quantity fraction);

#endif
