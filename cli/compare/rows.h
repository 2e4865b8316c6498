/* Pairs the functions, the processes or the kernels of two profiles. */
#ifndef JM_CLI_COMPARE_ROWS_H
#define JM_CLI_COMPARE_ROWS_H

#include "result/result.h"

struct cli_row_pair {
    const char *name, *module; /* borrowed */
    /* Before and after. The time is missing on the side that lacks the row. */
    struct jm_quantity figures[2][JM_METRICS];
};

typedef JM_ARRAY(struct cli_row_pair) cli_row_pairs;

/* These take any list but that of work. */
bool cli_rows_exist(const struct jm_result *result, enum jm_compared_list list);

/*
 * Rows of one name and module are summed, since a pid means nothing in another run. A function
 * whose module has been renamed is still found, if its name is unique. The largest change of the
 * metric comes first.
 */
int cli_rows_pair(const struct jm_result *const results[2], enum jm_compared_list list,
                  enum jm_metric metric, cli_row_pairs *pairs);

#endif
