/*
 * The few candidates (design.h) that are being compared in one epoch. Each is weighted by its
 * evidence and by the prior odds of its variant.
 */
#ifndef JM_ESTIMATE_CANDIDATES_H
#define JM_ESTIMATE_CANDIDATES_H

#include "estimate/solver.h"

struct jm_search {
    struct jm_solver solver;
    struct jm_ledger *ledger;
    /*
     * The first `count` are kept, the best first. The next is the one being tried, and the last is
     * where a scan starts from.
     */
    struct jm_candidate candidates[JM_MOST_HYPOTHESES + 2];
    size_t count;
    double log_odds[JM_VARIANTS];
    const double *solved; /* the mean of the candidate that the solver holds */
};

void jm_search_start(struct jm_search *search, struct jm_candidate *candidate,
                     const struct jm_hypothesis *past);
void jm_candidate_copy(const struct jm_design *design, struct jm_candidate *copy,
                       const struct jm_candidate *from);
void jm_parameters_set_variant(const struct jm_epoch *epoch, struct jm_parameters *parameters,
                               enum jm_variant_kind variant);
bool jm_filters_are_alike(const struct jm_parameters *a, const struct jm_parameters *b);

/* `rival` is the evidence to beat, or minus infinity. */
int jm_search_converge(struct jm_search *search, struct jm_candidate *candidate, double rival);

/* Ranks candidates[count] among the others. Drops any that is negligible, or like a better one. */
void jm_search_admit(struct jm_search *search);

/* Charges the epoch under every candidate, and makes them the ledger's hypotheses. */
int jm_search_commit(struct jm_search *search);

#endif
