/* Repeats a piece of work until its time and energy are known. */
#ifndef JM_MEASURE_BENCH_H
#define JM_MEASURE_BENCH_H

#include "estimate/waveform.h"
#include "measure/rig.h"

/* The options must be whole. A waveform is made if `waveform` is not NULL. */
int jm_bench_run(struct jm_rig *rig, void (*work)(void *), void *arg,
                 const jm_bench_options *options, jm_bench_result *result,
                 struct jm_waveform *waveform);

#endif
