/*
 * Checks a counter against the same device's power readings. Some counters stand still, and on
 * some GeForce cards each read loses about 10 ms of energy, for every program on the machine.
 */
#ifndef JM_SAMPLER_AUDIT_H
#define JM_SAMPLER_AUDIT_H

#include "sensor/model.h"

enum jm_verdict {
    JM_COUNTER_UNTRIED,
    JM_COUNTER_SOUND,
    JM_COUNTER_RESTING,   /* left unread, to see whether it then counts more */
    JM_COUNTER_DISAGREES, /* low, but not from being read: the glimpses may be what is wrong */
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
    double kept; /* the counter's energy over the readings', when it was found wanting */
    bool started;
    struct jm_audit_mark last, window, era;
    double last_watts, least_watts, most_watts;
    double roughness; /* the squares of the readings' changes, over the era */
    double resume_at;
};

/* Takes one poll of the counter and of `reference`, or NaN for a counter that was not read. */
void jm_audit_observe(struct jm_audit *audit, const struct jm_filter *reference, double now,
                      double joules, double watts);

/* Whether the counter, and what else may harm it, is to be read now. */
bool jm_audit_allows_reading(const struct jm_audit *audit, double now);

static inline bool jm_audit_condemns(const struct jm_audit *audit)
{
    return audit->verdict >= JM_COUNTER_STUCK;
}

#endif
