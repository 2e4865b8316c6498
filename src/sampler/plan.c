#include "sampler/plan.h"

#include "base/number.h"

#include <math.h>

/* A readout that is allowed this soon is read now. */
static const double READY_EARLY = 1e-3;

/* A call that takes longer than this would make the next miss the update that it aims at. */
static const double NOTABLE_CALL_SECONDS = 1e-3;

/*
 * By how many periods a call takes to pay off. Up to the first, the grid is searched for as densely
 * as ever, and up to the second at least without a pause: either costs some 0.15 s in the driver,
 * once. Beyond the third, pinning would leave too few updates.
 */
static const double DENSE_PRICE = 0.6, SEARCHING_PRICE = 1, PINNING_PRICE = 1.5;

/* A value that has not changed after this many periods was repeated, and cannot be pinned. */
static const double LONGEST_PINNING = 1.5;

/* Polls count as thinned until none has been put off for this long. */
static const double WAIT_MEMORY_SECONDS = 3;

void jm_plan_init(struct jm_plan *plan, const struct jm_model *model, struct jm_budget *budget,
                  double now)
{
    jm_pace_init(&plan->pace, model, now);
    plan->allowance = jm_budget_join(budget, now);
    for (int readout = 0; readout < JM_MAX_READOUTS; readout++)
        plan->readouts[readout] =
            (struct jm_planned_readout){.tried_at = NAN, .pinning_since = NAN};
}

int jm_plan_choose(const struct jm_plan *plan, int first, bool insists, double now, int *chosen)
{
    double costs[JM_MAX_READOUTS];
    int count = 0;
    for (int readout = first; readout < plan->pace.model.readout_count; readout++) {
        if (!(insists && readout == first) && plan->readouts[readout].due > now + READY_EARLY)
            continue;
        double cost = jm_allowance_call_seconds(&plan->allowance, readout);
        int place = count++;
        for (; place > 0 && costs[place - 1] > 2 * cost + NOTABLE_CALL_SECONDS; place--) {
            chosen[place] = chosen[place - 1];
            costs[place] = costs[place - 1];
        }
        chosen[place] = readout;
        costs[place] = cost;
    }
    return count;
}

/* Infinite for a sensor that is too fast to have a grid. */
static double price_in_periods(const struct jm_plan *plan, int first, int readout)
{
    double period = plan->pace.model.readouts[readout].period;
    return period < JM_FAST_PERIOD
               ? INFINITY
               : jm_allowance_call_price(&plan->allowance, readout, first) / period;
}

double jm_plan_note_call(struct jm_plan *plan, int first, int readout, double began)
{
    struct jm_planned_readout *own = &plan->readouts[readout];
    double waited = own->put_off_until > own->tried_at ? began - own->tried_at : 0;
    own->tried_at = began;
    if (!plan->allowance.budget)
        return 0;
    double price = price_in_periods(plan, first, readout), since = fmin(own->pinning_since, began);
    bool is_done = jm_pace_has_pinned(&plan->pace, readout) ||
                   began - since > LONGEST_PINNING * plan->pace.model.readouts[readout].period;
    own->pinning_since = !is_done && price < PINNING_PRICE ? since : NAN;
    if (readout == first && price < SEARCHING_PRICE &&
        jm_pace_is_searching(&plan->pace, readout, began)) {
        own->pinning_since = began;
        jm_allowance_forgive(&plan->allowance, began);
    }
    return waited;
}

/* When to poll next for this readout, given the time that the pace wants. */
static double plan_readout(struct jm_plan *plan, int first, int readout, double now, double wanted)
{
    struct jm_planned_readout *own = &plan->readouts[readout];
    bool can_pin = price_in_periods(plan, first, readout) < PINNING_PRICE;
    double ready = isnan(own->pinning_since)
                       ? jm_allowance_ready_at(&plan->allowance, readout, first)
                       : -INFINITY;
    /* A burst on credit would suggest a grid that could not be followed afterwards. */
    if (readout == first && !can_pin)
        ready = fmax(ready,
                     own->tried_at + jm_allowance_call_price(&plan->allowance, first, first) / 2);
    if (ready > wanted + READY_EARLY) {
        own->wait = jm_max(own->wait, ready - fmax(own->tried_at, plan->pace.started));
        own->put_off_until = ready;
    } else if (now > own->put_off_until + WAIT_MEMORY_SECONDS) {
        own->wait = 0;
    }
    if (can_pin && own->put_off_until > own->tried_at)
        return own->due = jm_pace_between_updates(&plan->pace, readout, jm_max(ready, now));
    own->due = ready;
    return jm_max(wanted, ready);
}

double jm_plan_next(struct jm_plan *plan, int first, double now, bool detailed)
{
    if (!plan->allowance.budget)
        return jm_pace_next(&plan->pace, now, detailed);
    plan->pace.is_thrifty = price_in_periods(plan, first, first) >= DENSE_PRICE;
    double wanted = jm_pace_next(&plan->pace, now, detailed), next = INFINITY;
    for (int readout = first; readout < plan->pace.model.readout_count; readout++)
        next = jm_min(next, plan_readout(plan, first, readout, now, wanted));
    return next;
}
