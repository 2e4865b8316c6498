/* A result's curves and calls, in JSON. */
#ifndef JM_REPORT_HISTORY_H
#define JM_REPORT_HISTORY_H

#include "report/emitter.h"
#include "result/result.h"

/* Not an empty one, nor one of a channel whose readings turned out to be worthless. */
bool jm_curve_is_shown(const struct jm_result *result, const struct jm_curve *curve);
void jm_history_emit(const struct jm_result *result, bool with_calls, struct jm_emitter *json);

#endif
