/* Repeats a piece of work until its time and energy are known. */
#ifndef JM_BENCH_REPEAT_H
#define JM_BENCH_REPEAT_H

#include "estimate/waveform.h"
#include "session/session.h"

/* The options must be whole. A waveform is made if `waveform` is not NULL. */
int jm_bench_repeat(struct jm_session *session, void (*work)(void *), void *arg,
                    const jm_bench_options *options, jm_bench_result *result,
                    struct jm_waveform *waveform);

#endif
