/* Where a trace lies on a log's time axis. */
#ifndef JM_CLI_TRACES_ALIGNMENT_H
#define JM_CLI_TRACES_ALIGNMENT_H

#include "cli/logs/marks_time.h"
#include "cli/traces/trace.h"
#include "result/result.h"

struct jm_aligned_trace {
    const struct jm_trace *trace;
    double start;     /* of its first event, on the log's axis */
    struct span span; /* the time that both cover */
};

static inline double jm_aligned_time(const struct jm_aligned_trace *aligned, int64_t time)
{
    return aligned->start + 1e-9 * (double)(time - aligned->trace->begin);
}

/*
 * `start` is the argument of --trace-start, or NULL to go by the two clocks. A trace that does not
 * overlap the log is refused. The result is told what was found.
 */
int jm_trace_align(struct jm_aligned_trace *aligned, const struct jm_trace *trace,
                   const struct jm_log *log, struct span logged, const char *start,
                   struct jm_result *result);

#endif
