#include "sim/trace.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t ring_knots(const struct sim_trace *trace)
{
    return trace->longer_ring_knots > 0 ? trace->longer_ring_knots : SIM_TRACE_KNOTS;
}

static const struct sim_knot *knot_at(const struct sim_trace *trace, uint64_t index)
{
    /* Most rings never fill up, and a division would be most of the cost of a search. */
    uint64_t place = index < ring_knots(trace) ? index : index % ring_knots(trace);
    return &(trace->longer_ring ? trace->longer_ring : trace->knots)[place];
}

void sim_trace_set(struct sim_trace *trace, double time, double watts)
{
    uint64_t count = trace->count;
    struct sim_knot knot = {time, watts, 0};
    if (count > 0) {
        const struct sim_knot *last = knot_at(trace, count - 1);
        knot.time = fmax(time, last->time);
        knot.joules = last->joules + last->watts * (knot.time - last->time);
    } else {
        trace->first = knot;
    }
    (trace->longer_ring ? trace->longer_ring : trace->knots)[count % ring_knots(trace)] = knot;
    trace->count = count + 1;
}

void sim_trace_hold(struct sim_trace *trace, double watts)
{
    trace->count = 0;
    sim_trace_set(trace, trace->first.time, watts);
}

void sim_trace_forget_after(struct sim_trace *trace, double time)
{
    while (trace->count > 1 && knot_at(trace, trace->count - 1)->time > time)
        trace->count--;
}

/* The last knot at or before `time`, or else the oldest that is safe from the writer. */
static uint64_t find(const struct sim_trace *trace, uint64_t count, double time)
{
    const uint64_t kept = ring_knots(trace) - 1024;
    uint64_t low = count > kept ? count - kept : 0;
    while (count - low > 1) {
        uint64_t middle = low + (count - low) / 2;
        if (knot_at(trace, middle)->time <= time)
            low = middle;
        else
            count = middle;
    }
    return low;
}

static double joules_at(const struct sim_trace *trace, double time)
{
    const struct sim_knot *knot =
        time < trace->first.time ? &trace->first : knot_at(trace, find(trace, trace->count, time));
    return knot->joules + knot->watts * (time - knot->time);
}

double sim_trace_watts(const struct sim_trace *trace, double time)
{
    return knot_at(trace, find(trace, trace->count, time))->watts;
}

double sim_trace_joules(const struct sim_trace *trace, double begin, double end)
{
    return joules_at(trace, end) - joules_at(trace, begin);
}

double sim_trace_lag(const struct sim_trace *trace, double state, double lag, double begin,
                     double end)
{
    uint64_t count = trace->count;
    for (uint64_t i = find(trace, count, begin); begin < end; i++) {
        double until = i + 1 < count ? fmin(end, knot_at(trace, i + 1)->time) : end;
        double watts = knot_at(trace, i)->watts;
        state = watts + (state - watts) * exp(fmin(0, begin - until) / lag);
        begin = fmax(begin, until);
    }
    return state;
}

int sim_trace_replay(struct sim_trace *trace, const char *path, double origin)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return -1;
    char line[256];
    size_t rows = 0;
    while (fgets(line, sizeof line, file)) {
        char *rest;
        double time = strtod(line, &rest);
        if (rest != line && *rest == ',') {
            sim_trace_set(trace, origin + time, strtod(rest + 1, NULL));
            rows++;
        }
    }
    fclose(file);
    return rows > 0 ? 0 : -1;
}
