/*
 * One side of a comparison: a saved result, or several of the same program. Each of several counts
 * as one run, and so does the mean of each of several benchmarks.
 */
#ifndef JM_CLI_COMPARE_SIDE_H
#define JM_CLI_COMPARE_SIDE_H

#include "result/result.h"
#include "stats/gate.h"

struct cli_side {
    struct jm_result first;
    struct jm_result runs; /* all of them as a benchmark, whose command is "total" */
    JM_ARRAY(double) dates;
    bool is_mixed;     /* its results count energy in different ways, so it has no mean energy */
    bool has_stranger; /* one ran on another processor, or with other ranks, and that has been said
                        */
};

void cli_side_init(struct cli_side *side);
void cli_side_free(struct cli_side *side);

/* Leaves the result empty if it keeps it. */
int cli_side_add(struct cli_side *side, struct jm_result *result, const char *path);
int cli_side_finish(struct cli_side *side);

/* The side as a benchmark. */
const struct jm_result *cli_side_runs(const struct cli_side *side);

/* How far their dates show that the runs of the two took turns. */
enum jm_run_order cli_sides_order(const struct cli_side sides[2]);

/* As jm_results_compare(). */
int cli_sides_compare(const struct cli_side sides[2], struct jm_result *comparison);

#endif
