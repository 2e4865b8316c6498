/*
 * Which of a channel's readouts to read, and when. The pace says when a poll is wanted, and the
 * budget when it is allowed.
 *
 * Polls at even intervals of about a period date every update badly, and can suggest a false grid.
 * So where the budget allows that many, a readout is *pinned*: it is polled on credit until two
 * close polls have an update between them, and the next updates are left out to pay for it.
 *
 * `first` is always the readout that the figures rest on for now. Those before it are not read.
 */
#ifndef JM_SAMPLER_PLAN_H
#define JM_SAMPLER_PLAN_H

#include "sampler/budget.h"
#include "sampler/pace.h"

struct jm_planned_readout {
    double tried_at;      /* the start of its last call, or NaN */
    double due;           /* it is not read before this */
    double wait;          /* the longest that the budget has lately asked for between two calls */
    double put_off_until; /* when the last such wait ended */
    double pinning_since; /* NaN unless it is being pinned */
};

struct jm_plan {
    struct jm_pace pace;
    struct jm_allowance allowance;
    struct jm_planned_readout readouts[JM_MAX_READOUTS];
};

/* The budget may be NULL. */
void jm_plan_init(struct jm_plan *plan, const struct jm_model *model, struct jm_budget *budget,
                  double now);

/* Lists the readouts to read now, with the cheap ones first. `insists` includes `first` anyway. */
int jm_plan_choose(const struct jm_plan *plan, int first, bool insists, double now, int *chosen);

/*
 * Takes note of a call, once the pace has seen its value. Returns the time since the last if the
 * budget had put this one off, and else 0.
 */
double jm_plan_note_call(struct jm_plan *plan, int first, int readout, double began);

/* When to poll next. */
double jm_plan_next(struct jm_plan *plan, int first, double now, bool detailed);

#endif
