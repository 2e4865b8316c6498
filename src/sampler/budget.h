/*
 * Limits the time that is spent inside a vendor's driver, whose lock the measured program needs.
 *
 * A driver has one budget, in equal shares for the channels behind it. Each call buys silence in
 * proportion to its length: a call of 20 ms is paid off after 0.6 s. A channel's
 * primary readout is read whenever the channel owes nothing. Its other readouts are read freely
 * while there is time to spare, and otherwise within a part of the share.
 */
#ifndef JM_SAMPLER_BUDGET_H
#define JM_SAMPLER_BUDGET_H

#include "sensor/model.h"

#include <stdint.h>

/* The part of the time that is promised. */
#define JM_DRIVER_BUDGET 0.05

/* Any thread may call. */
struct jm_budget;

/* NULL without memory. */
struct jm_budget *jm_budget_new(void);
void jm_budget_free(struct jm_budget *budget);

/* One channel's share. Its owner does the locking. Without a budget, everything is allowed. */
struct jm_allowance {
    struct jm_budget *budget;
    double paid_at;                          /* when all its calls are paid off */
    double readout_paid_at[JM_MAX_READOUTS]; /* the same, within each readout's own part */
    uint64_t random;
};

struct jm_allowance jm_budget_join(struct jm_budget *budget, double now);

/* Makes the shares as small as this many channels need, of which other ranks poll some. */
void jm_budget_divide(struct jm_budget *budget, unsigned channels);

/* When a readout may next be read. */
double jm_allowance_ready_at(const struct jm_allowance *allowance, int readout, int primary);

/*
 * Waits for the calls of the other channels. They would wait for each other inside the driver
 * anyway, where the wait would blur the time of a reading. Returns false, at once, if another call
 * hangs. Give that to jm_allowance_end_call().
 */
bool jm_allowance_begin_call(struct jm_allowance *allowance);
void jm_allowance_end_call(struct jm_allowance *allowance, bool had_turn, int readout, int primary,
                           double before, double after);

/* Leaves a channel's debt to the account of the whole driver, which pays it off over some seconds.
 */
void jm_allowance_forgive(struct jm_allowance *allowance, double now);

/* What a call for this readout has lately taken at best; 0 before the first. */
double jm_allowance_call_seconds(const struct jm_allowance *allowance, int readout);

/* How long such a call takes to pay off. */
double jm_allowance_call_price(const struct jm_allowance *allowance, int readout, int primary);

struct jm_spending {
    double seconds;       /* in the driver so far, by all its channels */
    double round_seconds; /* that it may take to read each of them once */
};

struct jm_spending jm_budget_spending(struct jm_budget *budget);

#endif
