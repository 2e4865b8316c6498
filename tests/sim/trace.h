/* A device's true power: constant between knots. The newest knots are kept, in a ring. */
#ifndef SIM_TRACE_H
#define SIM_TRACE_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum { SIM_TRACE_KNOTS = 1 << 18 };

struct sim_knot {
    double time, watts;
    double joules; /* since the first knot */
};

/* One writer, and any number of readers, in any process that maps it. */
struct sim_trace {
    _Atomic uint64_t count;
    struct sim_knot *longer_ring; /* used instead of `knots` by a trace that no process shares */
    uint64_t longer_ring_knots;
    struct sim_knot first; /* counters count from before it, however often the ring has turned */
    struct sim_knot knots[SIM_TRACE_KNOTS];
};

/* The first knot's power also holds for all earlier time. */
void sim_trace_set(struct sim_trace *trace, double time, double watts);

/* Starts again, with one power for all time. Nothing may have read the trace yet. */
void sim_trace_hold(struct sim_trace *trace, double watts);

/* Takes back the knots after `time`, which no reader may have reached yet. */
void sim_trace_forget_after(struct sim_trace *trace, double time);

double sim_trace_watts(const struct sim_trace *trace, double time);
double sim_trace_joules(const struct sim_trace *trace, double begin, double end);

/* Carries the state of a first-order lag from `begin` to `end`. */
double sim_trace_lag(const struct sim_trace *trace, double state, double lag, double begin,
                     double end);

/* Appends a CSV file of seconds and watts, with one header row, so that its 0 falls at `origin`. */
int sim_trace_replay(struct sim_trace *trace, const char *path, double origin);

#endif
