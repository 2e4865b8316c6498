/* Adds functions, processes and stacks to a result. result/rows.h describes them. */
#ifndef JM_RESULT_FUNCTIONS_H
#define JM_RESULT_FUNCTIONS_H

#include "result/result.h"

/*
 * These return an index, or a negative error. All channels are added first. A new row has no
 * samples, and all its figures are missing. The module may be NULL. So may the name of a row that
 * is not code, which then gets the usual one, such as "[kernel]".
 */
int jm_result_add_row(struct jm_result *result, enum jm_row_list list, enum jm_row_kind kind,
                      const char *name, const char *module);
/* The first with that kind, name and module, or -ENOENT. */
int jm_result_find_row(const struct jm_result *result, enum jm_row_list list, enum jm_row_kind kind,
                       const char *name, const char *module);
/* Finds the row, or adds it. */
int jm_result_row(struct jm_result *result, enum jm_row_list list, enum jm_row_kind kind,
                  const char *name, const char *module);
/* Adds a row of JM_FUNCTION_GROUPS, with these members. */
int jm_result_add_function_group(struct jm_result *result, const uint32_t *functions, size_t count);

/*
 * Finds the frame, or adds one with no samples, 0 seconds and NaN joules. A function that has no
 * frame, such as the idle row, is drawn at the top level, so the views add up either way.
 */
int jm_result_frame(struct jm_result *result, uint32_t parent, uint32_t function);

#endif
