#include "cli/traces/visits.h"

#include "base/number.h"

#include <stdlib.h>

/* A visit of at least this part of the longest run keeps its exact edges. */
static const double LONG_VISIT = 0.25;

/* The first time that is not before `seconds`, so that no interval begins behind a watermark. */
static int64_t trace_time(const struct jm_aligned_trace *aligned, double seconds)
{
    int64_t time = aligned->trace->begin + (int64_t)(1e9 * (seconds - aligned->start));
    for (int64_t step = 1; jm_aligned_time(aligned, time) < seconds; step *= 2)
        time += step;
    return time;
}

static int end_run(struct jm_visits *visits, jm_intervals *intervals)
{
    jm_intervals *run = &visits->run;
    bool is_blurred = run->count > 2 * visits->run_paths;
    int status = 0;
    for (size_t i = 0; i < run->count && status == 0; i++) {
        struct jm_interval interval = run->at[i];
        int64_t *time = &visits->run_times.at[interval.path];
        if (is_blurred) {
            interval.begin = run->at[0].begin;
            interval.end = run->at[run->count - 1].end;
            interval.fraction = jm_min(1, 1e-9 * (double)*time / (interval.end - interval.begin));
        }
        status = interval.fraction > 0 ? JM_APPEND(*intervals, interval) : 0;
        *time = 0;
    }
    run->count = visits->run_paths = 0;
    return status;
}

static int add_visit(struct jm_visits *visits, struct jm_interval visit, int64_t length,
                     jm_intervals *intervals)
{
    bool is_long = visit.end - visit.begin >= LONG_VISIT * visits->longest_run;
    if (visits->run.count > 0 &&
        (is_long || visit.end - visits->run.at->begin > visits->longest_run) &&
        end_run(visits, intervals) != 0)
        return -ENOMEM;
    if (visit.path == 0 || !(visit.end > visit.begin))
        return 0;
    if (is_long)
        return JM_APPEND(*intervals, visit);
    visits->run_paths += visits->run_times.at[visit.path] == 0;
    visits->run_times.at[visit.path] += length;
    return JM_APPEND(visits->run, visit);
}

static int give_thread(struct jm_visits *visits, uint32_t lane, int64_t until,
                       jm_intervals *intervals)
{
    struct jm_thread_visits *thread = &visits->threads.at[lane];
    while (thread->given_until < until) {
        int64_t begin = thread->given_until;
        uint32_t path = jm_range_cursor_move(&thread->cursor, begin);
        int64_t edge = jm_range_cursor_next_edge(&thread->cursor);
        int64_t end = thread->given_until = edge < until ? edge : until;
        struct jm_interval visit = {jm_aligned_time(visits->aligned, begin),
                                    jm_aligned_time(visits->aligned, end),
                                    1,
                                    path,
                                    .lane = lane,
                                    .left_out = visits->left_out};
        if (add_visit(visits, visit, end - begin, intervals) != 0)
            return -ENOMEM;
    }
    return end_run(visits, intervals);
}

static int start(struct jm_visits *visits)
{
    const struct jm_trace *trace = visits->aligned->trace;
    int64_t begin = trace_time(visits->aligned, visits->aligned->span.begin);
    int status = JM_EXTEND(visits->run_times, trace->paths.count);
    for (size_t t = 0; t < trace->threads.count && status == 0; t++)
        status =
            JM_APPEND(visits->threads,
                      (struct jm_thread_visits){jm_range_cursor_of(&trace->threads.at[t]), begin});
    return status;
}

int jm_visits_give(struct jm_visits *visits, double until, jm_intervals *intervals)
{
    struct span span = visits->aligned->span;
    int64_t end = trace_time(visits->aligned, jm_clamp(until, span.begin, span.end));
    int status = visits->run_times.count == 0 ? start(visits) : 0;
    for (uint32_t lane = 0; lane < visits->threads.count && status == 0; lane++)
        status = give_thread(visits, lane, end, intervals);
    return status;
}

void jm_visits_free(struct jm_visits *visits)
{
    free(visits->threads.at);
    free(visits->run_times.at);
    free(visits->run.at);
}
