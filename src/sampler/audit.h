/*
 * Checks a counter against the same device's power readings. Some counters stand still, and on
 * some GeForce cards each read loses about 10 ms of energy, for every program on the machine.
 *
 * Two tests run side by side. Over a short window, the counter must keep up with the lowest power
 * reading. Over a long window, it must keep up with the integral of the readings. If it fails and
 * the readings are part-time (sensor/model.h), either could be wrong. The counter is then rested,
 * which means left unread for a while: if it counts more then, reading it was the cause.
 *
 * A counter that is high, or whose readings are too rare for these tests, is left to dispute.h.
 */
#ifndef JM_SAMPLER_AUDIT_H
#define JM_SAMPLER_AUDIT_H

#include "sampler/dispute.h"
#include "sensor/model.h"
#include "sensor/plateau.h"

enum jm_verdict {
    JM_COUNTER_UNTRIED,
    JM_COUNTER_SOUND,
    JM_COUNTER_RESTING,   /* left unread, to see whether it then counts more */
    JM_COUNTER_DISAGREES, /* but the power readings may be at fault */
    JM_COUNTER_STUCK,
    JM_COUNTER_LOSSY,
    JM_COUNTER_TOO_FAST
};

/* A fault is found within this time, so nothing that a counter says is final before it. */
#define JM_AUDIT_SECONDS 4.0

struct jm_audit {
    double counter_period, limit_watts; /* set these, and leave the rest zero */

    enum jm_verdict verdict; /* of the tests for a low counter */
    double kept;             /* the counter's energy over the readings', when it failed one */
    bool started, has_changed;
    struct jm_audit_mark last, window, long_window;
    double counter_read_at;
    double power_read_at, last_watts, integral, variance; /* up to the last power reading */
    uint64_t readings;
    double least_watts, most_watts;
    double resume_at;
    struct jm_dispute dispute;
};

/* Only a counter that has power readings beside it can be audited. */
static inline bool jm_audit_applies(const struct jm_model *model)
{
    return model->readouts[0].counter && model->readout_count > 1;
}

/* Each takes one poll, which is dated by its own call. `reference` is the power's filter. */
void jm_audit_take_power(struct jm_audit *audit, const struct jm_filter *reference,
                         const struct jm_poll *poll);
/* `is_rare` says that the budget keeps it, or the power, from being read at most updates. */
void jm_audit_take_counter(struct jm_audit *audit, const struct jm_filter *reference,
                           const struct jm_poll *poll, bool is_rare);

/* Makes the next poll of the counter the first of a new series. */
void jm_audit_interrupt(struct jm_audit *audit);

struct jm_audit_finding {
    enum jm_verdict verdict;
    double ratio; /* of the counter's energy to the readings', unless it is sound or untried */
    double since; /* when a counter that is too fast began to be so */
};

struct jm_audit_finding jm_audit_finding(const struct jm_audit *audit);

/* What to add to the ± of the counter's figures, as a part of them, to cover the readings' too. */
double jm_audit_error(struct jm_audit_finding finding);

/* Whether to read the counter now, and the readouts whose calls may disturb it. */
bool jm_audit_allows_reading(const struct jm_audit *audit, double now);

/* Whether the counter has been given up for good. */
static inline bool jm_audit_rejects(const struct jm_audit *audit)
{
    return audit->verdict >= JM_COUNTER_STUCK;
}

#endif
