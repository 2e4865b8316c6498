#include "profile/calls.h"

#include "base/number.h"

struct jm_call_log *jm_call_log_new(struct jm_pool *pool, size_t most)
{
    struct jm_call_log *log = jm_pool_take(pool, jm_call_log_size(most));
    if (log)
        log->most = most;
    return log;
}

struct jm_logged_call *jm_call_log_take(struct jm_call_log *log, uint32_t path, uint32_t lane)
{
    uint64_t place = atomic_fetch_add_explicit(&log->begun, 1, memory_order_relaxed);
    if (place >= log->most)
        return NULL;
    log->calls[place].path = path;
    log->calls[place].lane = lane;
    return &log->calls[place];
}

void jm_call_log_clear(struct jm_call_log *log)
{
    for (size_t i = 0; i < log->begun && i < log->most; i++)
        log->calls[i].begin = log->calls[i].end = 0;
    log->begun = 0;
}

static double seconds_at(uint64_t ticks, double origin, struct jm_instant end)
{
    return jm_max(0, end.time - origin - (double)(end.ticks - ticks) * end.seconds_per_tick);
}

void jm_call_log_read(struct jm_call_log *log, size_t most, double origin, struct jm_instant end,
                      struct jm_history *history)
{
    uint64_t begun = log->begun;
    history->most_calls = most;
    history->dropped_calls = begun > most ? begun - most : 0;
    for (size_t i = 0; i < begun && i < most; i++) {
        struct jm_logged_call *call = &log->calls[i];
        /* Pairs with the releases at the edges in lane.c, which follow `path` and `lane`. */
        uint64_t first = call->begin, last = call->end;
        if (first == 0 || first > end.ticks)
            continue;
        last = last == 0 || last > end.ticks ? end.ticks : last < first ? first : last;
        jm_history_add_call(history, (struct jm_call){seconds_at(first, origin, end),
                                                      seconds_at(last, origin, end), call->path,
                                                      call->lane});
    }
}
