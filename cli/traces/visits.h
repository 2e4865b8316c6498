/*
 * Turns a thread's ranges into intervals. A visit is the time from one of its edges to the next.
 *
 * Most visits last microseconds, and an interval for each would cost far more than a sensor can
 * make of them. So a run of short visits becomes one interval for each path, with the fraction of
 * the run that the path had, as for a live profile.
 */
#ifndef JM_CLI_TRACES_VISITS_H
#define JM_CLI_TRACES_VISITS_H

#include "cli/traces/alignment.h"
#include "cli/traces/nesting.h"
#include "timeline/timeline.h"

struct jm_thread_visits {
    struct jm_range_cursor cursor;
    int64_t given_until;
};

/* Set the first three members. The rest is zero at first. */
struct jm_visits {
    const struct jm_aligned_trace *aligned;
    double longest_run; /* in seconds; with 0, every visit is exact */
    uint64_t left_out;  /* for every interval */
    JM_ARRAY(struct jm_thread_visits) threads;
    JM_ARRAY(int64_t) run_times; /* of each path */
    jm_intervals run;            /* its visits */
    size_t run_paths;
};

/* Appends the intervals inside the span, from where the last call ended up to `until`. */
int jm_visits_give(struct jm_visits *visits, double until, jm_intervals *intervals);

void jm_visits_free(struct jm_visits *visits);

#endif
