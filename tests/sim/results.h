/* Results made up at random, for properties that must hold for any. */
#ifndef SIM_RESULTS_H
#define SIM_RESULTS_H

#include "result/result.h"

/* Initialises and fills a profile, a run or a job. All have the same channels. */
void sim_result_invent(struct jm_result *result, uint64_t seed);

/* Adds functions, processes and their sums, and for an odd seed stacks. Nothing adds up. */
void sim_result_invent_functions(struct jm_result *result, uint64_t seed);

/* Adds kernels with their sums, launches and streams, and also work and labels. */
void sim_result_invent_kernels(struct jm_result *result, uint64_t seed);

/*
 * Initialises a profile of 13 s and 1,200 J that adds up. Its frames, in their order:
 *   main; main/solve; main/solve/multiply, 3 s at 200 W; main/solve/copy, 1 s at 100 W;
 *   main/spin, 4 s at 50 W; main/copy, 2 s at 100 W.
 * The kernel has 1 s and 60 J, and idle time 2 s and 40 J.
 */
void sim_result_profile(struct jm_result *result, bool has_sensor);

/* Adds a frame to that, and its figures to its function and to the whole. */
void sim_result_add_call(struct jm_result *result, uint32_t parent, const char *name,
                         double seconds, double watts);

/*
 * Initialises a profile of 7 s and 1,200 J on one GPU. Each kernel ran 100 times, for 1 s in all:
 *   in "step": sgemm, 400 J;
 *   in "step/layer", as a group: norm, softmax and relu, 300, 200 and 100 J, each ± 150 J;
 *   outside: Memcpy HtoD, 100 J, on a stream of its own.
 * Idle time has 2 s and 100 J. Every other ± is 2 %.
 */
void sim_result_kernels(struct jm_result *result, const char *channel);

#endif
