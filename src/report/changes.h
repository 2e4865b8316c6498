/* The part of a report that compares two results. */
#ifndef JM_REPORT_CHANGES_H
#define JM_REPORT_CHANGES_H

#include "report/emitter.h"
#include "report/page.h"

/* In JSON: before, after and the change. */
extern const char *const jm_change_keys[JM_METRICS][3];

void jm_changes_write(const struct jm_result *result, struct jm_page *page);
void jm_changes_emit(const struct jm_result *result, struct jm_emitter *json);
/* Two cells: the change, and a word if it exceeds its uncertainty, or else `unclear`. */
void jm_change_lay_out(struct jm_layout *layout, struct jm_quantity change, enum jm_metric metric,
                       const char *unclear);
/* Such as "+6.1 ± 1.0 %". */
struct jm_figure jm_figure_change(struct jm_quantity fraction);

#endif
