#include "sampler/dispute.h"

#include "base/number.h"

#include <math.h>

/* Two updates of the slowest counters, and a half. */
static const double WINDOW_SECONDS = 0.25;

/* Power readings are up to 11 % off, and sound counters lie within 4 % of most. */
static const double HIGH = 1.2, LOW = 0.93, SETTLED_HIGH = 1.07;

/* Readings, or ratios, that lie within this factor are the same. Loads differ by more than that. */
static const double ALIKE = 1.1, DIFFERENT = 1.3;

/* Longer than any readings trail. If they still change, or have once agreed, it takes more. */
static const double LEAST_SECONDS = 1.5, CAUTIOUS_SECONDS = 3;

/*
 * A load that is high half the time gives 8 high readings in a row once in 256 tries. Readings that
 * scatter by more than 1 % need more, since a few say little of their own scatter.
 */
static const double LEAST_WINDOWS = 3, LEAST_RARE_WINDOWS = 8, LEAST_SCATTERED_WINDOWS = 20;
static const double STEADY_SCATTER = 0.01;

static void open_window(struct jm_dispute *dispute, struct jm_audit_mark mark, double watts)
{
    dispute->window = mark;
    dispute->least_watts = dispute->most_watts = watts;
}

void jm_dispute_start(struct jm_dispute *dispute, struct jm_audit_mark mark, double watts)
{
    open_window(dispute, mark, watts);
    if (dispute->outcome == JM_DISPUTE_OPEN)
        return;
    dispute->origin = dispute->since = mark;
    dispute->seconds = dispute->windows = 0;
    dispute->outcome = JM_DISPUTE_PENDING;
}

void jm_dispute_take_power(struct jm_dispute *dispute, double watts)
{
    dispute->least_watts = jm_min(dispute->least_watts, watts);
    dispute->most_watts = jm_max(dispute->most_watts, watts);
}

/* Which way the counter is off between two marks, if it is so by more than `slack` joules. */
static int side_of(struct jm_audit_mark from, struct jm_audit_mark to, double slack)
{
    double counted = to.joules - from.joules, integral = to.integral - from.integral;
    double seconds = to.time - from.time;
    if (counted > HIGH * integral * (1 + from.age / seconds) + slack)
        return 1;
    return counted < LOW * integral * (1 - to.age / seconds) - slack ? -1 : 0;
}

static double ratio_of(struct jm_audit_mark from, struct jm_audit_mark to)
{
    return (to.joules - from.joules) / jm_max(to.integral - from.integral, 1e-9);
}

static bool are_within(double a, double b, double factor)
{
    return a <= factor * b && b <= factor * a;
}

/* A load in step with the readings would not be missed by the same factor at two levels. */
static bool is_as_high_at_another_load(struct jm_dispute *dispute, double ratio)
{
    if (dispute->first_watts == 0) {
        dispute->first_watts = dispute->least_watts;
        dispute->first_ratio = ratio;
    }
    return !dispute->has_agreed && are_within(ratio, dispute->first_ratio, ALIKE) &&
           !are_within(dispute->least_watts, dispute->first_watts, DIFFERENT);
}

static void keep_score(struct jm_dispute *dispute, int side, double seconds)
{
    if (dispute->windows == 0 && dispute->outcome != JM_DISPUTE_OPEN) {
        dispute->side = side;
        dispute->since = dispute->window;
    }
    double weight = side != 0 && side == dispute->side ? 1 : -2;
    dispute->seconds = jm_max(0, dispute->seconds + weight * seconds);
    dispute->windows = jm_max(0, dispute->windows + weight);
    dispute->seconds = dispute->windows > 0 ? dispute->seconds : 0;
}

/*
 * Samples of a changing load may be off by chance, and a few of them may even be alike by chance.
 * So they are taken to scatter at least as much as they have on the whole.
 */
static double standard_error(const struct jm_dispute *dispute, const struct jm_dispute_terms *terms,
                             struct jm_audit_mark mark)
{
    double usual = (mark.variance - dispute->origin.variance) / (mark.time - dispute->origin.time);
    return terms->are_samples ? sqrt(jm_max(mark.variance - dispute->since.variance,
                                            usual * (mark.time - dispute->since.time)))
                              : 0;
}

static bool has_lasted(const struct jm_dispute *dispute, const struct jm_dispute_terms *terms,
                       struct jm_audit_mark mark, bool is_steady)
{
    bool is_cautious = !is_steady || (terms->are_samples && dispute->has_agreed);
    double error = standard_error(dispute, terms, mark);
    bool scatters = error > STEADY_SCATTER * (mark.integral - dispute->since.integral);
    double windows = !terms->are_rare ? LEAST_WINDOWS
                     : scatters       ? LEAST_SCATTERED_WINDOWS
                                      : LEAST_RARE_WINDOWS;
    return dispute->seconds >= (is_cautious ? CAUTIOUS_SECONDS : LEAST_SECONDS) &&
           dispute->windows >= windows && side_of(dispute->since, mark, 4 * error) == dispute->side;
}

void jm_dispute_take_mark(struct jm_dispute *dispute, const struct jm_dispute_terms *terms,
                          struct jm_audit_mark mark, double watts)
{
    double seconds = mark.time - dispute->window.time;
    if (seconds < WINDOW_SECONDS || mark.readings == dispute->window.readings ||
        dispute->outcome == JM_DISPUTE_TOO_FAST)
        return;
    int side = side_of(dispute->window, mark, 0);
    /* With readings enough, the audit has quicker tests for a counter that is low. */
    side = side < 0 && !terms->are_rare ? 0 : side;
    double ratio = ratio_of(dispute->window, mark);
    bool is_steady = dispute->most_watts <= ALIKE * dispute->least_watts;
    bool is_at_fault = side > 0 && is_steady && is_as_high_at_another_load(dispute, ratio);
    dispute->has_agreed |= is_steady && are_within(ratio, 1, ALIKE);
    keep_score(dispute, side, seconds);
    dispute->ratio = ratio_of(dispute->since, mark);

    double counted_watts =
        (mark.joules - dispute->since.joules) / (mark.time - dispute->since.time);
    is_at_fault |= (!terms->may_alias && !terms->are_rare) ||
                   (terms->limit_watts > 0 && counted_watts > HIGH * terms->limit_watts);
    if (has_lasted(dispute, terms, mark, is_steady))
        dispute->outcome = dispute->side > 0 && is_at_fault && !terms->are_rare
                               ? JM_DISPUTE_TOO_FAST
                               : JM_DISPUTE_OPEN;
    else if (dispute->outcome != JM_DISPUTE_OPEN ||
             (dispute->ratio > LOW && dispute->ratio < SETTLED_HIGH) ||
             fabs(dispute->ratio - 1) * (mark.integral - dispute->since.integral) <
                 2 * standard_error(dispute, terms, mark))
        dispute->outcome = dispute->windows > 0 ? JM_DISPUTE_PENDING : JM_NO_DISPUTE;
    dispute->has_passed |= dispute->outcome == JM_NO_DISPUTE;
    open_window(dispute, mark, watts);
}
