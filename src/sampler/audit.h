/*
 * Checks a counter against the same device's power readings. Some counters stand still, and on
 * some GeForce cards each read loses about 10 ms of energy, for every program on the machine.
 *
 * Two tests run side by side. Over a short window, the counter must keep up with the lowest power
 * reading. Over a long window, it must keep up with the integral of the readings. If it fails and
 * the readings are part-time (sensor/model.h), either could be wrong. The counter is then rested,
 * which means left unread for a while: if it counts more then, reading it was the cause.
 */
#ifndef JM_SAMPLER_AUDIT_H
#define JM_SAMPLER_AUDIT_H

#include "sensor/model.h"

enum jm_verdict {
    JM_COUNTER_UNTRIED,
    JM_COUNTER_SOUND,
    JM_COUNTER_RESTING,   /* left unread, to see whether it then counts more */
    JM_COUNTER_DISAGREES, /* low, but not from being read: the power readings may be at fault */
    JM_COUNTER_STUCK,
    JM_COUNTER_LOSSY
};

/* A fault is found within this time, so nothing that a counter says is final before it. */
#define JM_AUDIT_SECONDS 4.0

struct jm_audit_mark {
    double time, joules, integral;
};

struct jm_audit {
    enum jm_verdict verdict;
    double kept; /* the counter's energy over the readings', when it failed a test */
    bool started;
    struct jm_audit_mark last, window, long_window;
    double last_watts, least_watts, most_watts;
    double squared_changes; /* of the power readings, summed over the long window */
    double resume_at;
};

/* Takes one poll of the counter and of `reference`, or NaN for a counter that was not read. */
void jm_audit_observe(struct jm_audit *audit, const struct jm_filter *reference, double now,
                      double joules, double watts);

/* Whether to read the counter now, and the readouts whose calls may disturb it. */
bool jm_audit_allows_reading(const struct jm_audit *audit, double now);

/* Whether the counter has been given up for good. */
static inline bool jm_audit_rejects(const struct jm_audit *audit)
{
    return audit->verdict >= JM_COUNTER_STUCK;
}

#endif
