/* Which ranges lie inside which, and which of them launched each kernel. */
#ifndef JM_CLI_TRACES_NESTING_H
#define JM_CLI_TRACES_NESTING_H

#include "cli/traces/trace.h"

/*
 * After the last event. It sorts the ranges and the kernels by their begins, and gives the trace
 * its paths. A trace with no events is refused.
 */
int jm_trace_nest(struct jm_trace *trace);

/*
 * A model has hundreds of paths, mostly operators inside operators. This is how many levels of them
 * fit in `most_paths`, but at least one. It is 0 if all do. `deepest` is set to the number of all.
 */
uint32_t jm_trace_levels_within(const struct jm_trace *trace, size_t most_paths, uint32_t *deepest);

/* Moves forward through the nested ranges of a thread. */
struct jm_range_cursor {
    const struct jm_trace_thread *thread;
    uint32_t next;      /* the first range that has not begun */
    uint32_t innermost; /* of those that are open, or JM_NO_RANGE */
};

static inline struct jm_range_cursor jm_range_cursor_of(const struct jm_trace_thread *thread)
{
    return (struct jm_range_cursor){thread, 0, JM_NO_RANGE};
}

/* Returns the innermost path at a time no earlier than the last, or 0 outside every range. */
uint32_t jm_range_cursor_move(struct jm_range_cursor *cursor, int64_t time);

/* The next time at which that path may change, or INT64_MAX. */
int64_t jm_range_cursor_next_edge(const struct jm_range_cursor *cursor);

#endif
