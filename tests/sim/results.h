/* Results made up at random, for properties that must hold for any. */
#ifndef SIM_RESULTS_H
#define SIM_RESULTS_H

#include "result/result.h"

/* Initialises and fills a profile, a run or a job. All have the same channels. */
void sim_result_invent(struct jm_result *result, uint64_t seed);

/* Adds functions, processes and their sums, and for an odd seed stacks. Nothing adds up. */
void sim_result_invent_functions(struct jm_result *result, uint64_t seed);

#endif
