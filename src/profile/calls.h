/* The first so many calls of a profile, one by one. Any thread adds to it, without a lock. */
#ifndef JM_PROFILE_CALLS_H
#define JM_PROFILE_CALLS_H

#include "base/pool.h"
#include "clock/clock.h"
#include "result/history.h"

#include <stdatomic.h>

struct jm_logged_call {
    _Atomic uint64_t begin, end; /* in ticks; 0 until they are known */
    uint32_t path, lane;
};

struct jm_call_log {
    size_t most;
    _Atomic uint64_t begun;
    struct jm_logged_call calls[];
};

static inline size_t jm_call_log_size(size_t most)
{
    return sizeof(struct jm_call_log) + most * sizeof(struct jm_logged_call);
}

/* NULL without memory. */
struct jm_call_log *jm_call_log_new(struct jm_pool *pool, size_t most);
/* Room is taken as a call begins, so that the outer ones are kept. NULL once the log is full. */
struct jm_logged_call *jm_call_log_take(struct jm_call_log *log, uint32_t path, uint32_t lane);
void jm_call_log_clear(struct jm_call_log *log);
/*
 * Lists the calls up to `end` with paths as their regions, and times since `origin`. `most` is the
 * log's, once it has been checked.
 */
void jm_call_log_read(struct jm_call_log *log, size_t most, double origin, struct jm_instant end,
                      struct jm_history *history);

#endif
