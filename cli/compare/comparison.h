/* What changed from one result to another. */
#ifndef JM_CLI_COMPARE_COMPARISON_H
#define JM_CLI_COMPARE_COMPARISON_H

#include "result/result.h"

/*
 * Fills an empty comparison, whose subject is already the names of the two. Regions are matched by
 * path, and a benchmark's commands by name.
 */
int jm_results_compare(const struct jm_result *before, const struct jm_result *after,
                       struct jm_result *comparison);
/* Whether its program ended badly or not at all, so that it may only look efficient. */
bool jm_result_has_failed(const struct jm_result *result);

#endif
