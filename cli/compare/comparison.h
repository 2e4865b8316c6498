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
bool cli_benchmark_is_unfinished(const struct jm_result *result);

/* A program that is no job has one. */
static inline uint32_t cli_ranks_of(const struct jm_result *result)
{
    return result->ranks > 0 ? result->ranks : 1;
}

/* Refuses a comparison, and a benchmark beside anything else. */
int cli_check_comparable(const struct jm_result *one, const struct jm_result *other,
                         const char *name, const char *other_name);

/* Whether their totals have the same kinds of device. */
bool cli_totals_are_alike(const struct jm_result *one, const struct jm_result *other);

/* Whether they also have as many of each kind. */
bool cli_totals_have_equal_counts(const struct jm_result *one, const struct jm_result *other);

/* Whether the total of either is estimated at watts that the other's is not. */
bool cli_watts_differ(const struct jm_result *one, const struct jm_result *other);

/* A baseline from pytest has no channels, so only its figures say which are estimated. */
bool cli_only_one_is_estimated(struct jm_quantity one, struct jm_quantity other);

/* What one of the commands of `own` is compared with in `other`, or NULL. */
const struct jm_benchmark *cli_counterpart(const struct jm_result *other,
                                           const struct jm_result *own, size_t command);

#endif
