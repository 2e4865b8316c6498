/*
 * Looks for a lasting difference between a counter and the same device's power readings, where a
 * passing one proves nothing. Readings trail a rising load by up to a second, and readings that are
 * part-time or rare miss its bursts. A fault of the counter shows in nearly every window.
 */
#ifndef JM_SAMPLER_DISPUTE_H
#define JM_SAMPLER_DISPUTE_H

#include <stdbool.h>
#include <stdint.h>

/* Running sums at one read of the counter. */
struct jm_audit_mark {
    double time, joules;
    double age;      /* of the counter's value, at most */
    double integral; /* of the power readings */
    double variance; /* of that, where the readings are only samples of the power */
    uint64_t readings;
};

struct jm_dispute_terms {
    bool are_samples;   /* the readings leave out some of the time */
    bool may_alias;     /* they do so at fixed intervals, with which a load can keep step */
    bool are_rare;      /* the budget allows few of them, or few of the counter */
    double limit_watts; /* the device's, or 0 */
};

enum jm_dispute_outcome {
    JM_NO_DISPUTE,
    JM_DISPUTE_PENDING,
    JM_DISPUTE_OPEN,    /* they differ, and either may be wrong */
    JM_DISPUTE_TOO_FAST /* the counter is wrong */
};

struct jm_dispute {
    enum jm_dispute_outcome outcome;
    double ratio; /* of the counter's energy to the readings', since `since` */
    struct jm_audit_mark origin, since, window;
    double least_watts, most_watts;  /* in the window */
    int side;                        /* 1 if the counter is high, -1 if it is low */
    double seconds, windows;         /* on that side, less twice those that were not */
    bool has_passed;                 /* there was once no dispute */
    bool has_agreed;                 /* at some steady load */
    double first_watts, first_ratio; /* of the first steady window that was high */
};

/* Begins anew after a break. A dispute that is open stays so. */
void jm_dispute_start(struct jm_dispute *dispute, struct jm_audit_mark mark, double watts);

void jm_dispute_take_power(struct jm_dispute *dispute, double watts);

/* Takes a mark at which the counter has changed. `watts` is the latest reading. */
void jm_dispute_take_mark(struct jm_dispute *dispute, const struct jm_dispute_terms *terms,
                          struct jm_audit_mark mark, double watts);

#endif
