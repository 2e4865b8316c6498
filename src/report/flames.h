/* The stacks of a sampled profile, as data for the page's flame graph. */
#ifndef JM_REPORT_FLAMES_H
#define JM_REPORT_FLAMES_H

#include "format/emitter.h"
#include "result/result.h"

/*
 * Adds the key "stacks", unless the result has no functions. It takes at most about 3 MB: beyond
 * that the smallest calls are summed, and names are shortened.
 */
int jm_flames_emit(const struct jm_result *result, struct jm_emitter *json);

#endif
