#include "sampler/audit.h"

#include "base/number.h"

#include <math.h>

/* NVIDIA's average power covers this long, so one reading gives the mean over a whole rest. */
static const double REST_SECONDS = 1.1;

/* After a rest that showed reading to be harmless, the next is at least this much later. */
static const double RETEST_SECONDS = 60;

/* A window ends on a change of the counter, or else after this much longer. */
static const double SLOWEST_COUNTER = 1;

/* Sound counters lie within 4 % of the integrated power. */
static const double LEAST_OVER_WINDOW = 0.85, LEAST_OVER_LONG_WINDOW = 0.93;

/* The long window starts anew this often, or a fault that begins late would be diluted. */
static const double LONG_WINDOW_SECONDS = 20;

bool jm_audit_allows_reading(const struct jm_audit *audit, double now)
{
    return !jm_audit_rejects(audit) &&
           (audit->verdict != JM_COUNTER_RESTING || now >= audit->resume_at);
}

static void open_window(struct jm_audit *audit)
{
    audit->window = audit->last;
    audit->least_watts = audit->last_watts;
}

static void open_long_window(struct jm_audit *audit)
{
    open_window(audit);
    audit->long_window = audit->last;
    audit->most_watts = audit->last_watts;
    audit->squared_changes = 0;
}

static void suspect(struct jm_audit *audit, const struct jm_filter *reference, double kept)
{
    audit->kept = kept;
    if (kept == 0) {
        audit->verdict = JM_COUNTER_STUCK;
    } else if (!jm_filter_is_part_time(reference)) {
        audit->verdict = JM_COUNTER_LOSSY;
    } else if (audit->last.time >= audit->resume_at) {
        audit->verdict = JM_COUNTER_RESTING;
        audit->resume_at = audit->last.time + REST_SECONDS;
    }
    open_long_window(audit);
}

static double kept_since(const struct jm_audit *audit, struct jm_audit_mark mark)
{
    return (audit->last.joules - mark.joules) / (audit->last.integral - mark.integral);
}

static void judge_window(struct jm_audit *audit, const struct jm_filter *reference)
{
    double counted = audit->last.joules - audit->window.joules;
    double seconds = audit->last.time - audit->window.time;
    double integral = audit->last.integral - audit->long_window.integral;
    /* The readings trail the counter, so a change of load can part them by this many joules. */
    double slack = audit->most_watts * (reference->average + 1) * reference->period / 2;
    /* Part-time readings of a changing load may be high by chance: allow 4 standard errors. */
    bool part_time = jm_filter_is_part_time(reference);
    if (part_time)
        slack += 4 * sqrt(audit->squared_changes / 2) * reference->average * reference->period;
    if (part_time ? counted == 0 : counted < LEAST_OVER_WINDOW * audit->least_watts * seconds)
        suspect(audit, reference, kept_since(audit, audit->window));
    else if (audit->last.joules - audit->long_window.joules <
             LEAST_OVER_LONG_WINDOW * (integral - slack))
        suspect(audit, reference, kept_since(audit, audit->long_window));
    else if (audit->verdict == JM_COUNTER_UNTRIED)
        audit->verdict = JM_COUNTER_SOUND;
    if (audit->last.time - audit->long_window.time > LONG_WINDOW_SECONDS)
        open_long_window(audit);
    open_window(audit);
}

static void judge_rest(struct jm_audit *audit, double mean_watts)
{
    double kept = (audit->last.joules - audit->window.joules) /
                  (mean_watts * (audit->last.time - audit->window.time));
    /* Reading cost it energy if rest has made up most of what it lacked. */
    bool recovered = kept > (audit->kept + 1) / 2;
    audit->verdict = recovered ? JM_COUNTER_LOSSY : JM_COUNTER_DISAGREES;
    audit->resume_at = audit->last.time + RETEST_SECONDS;
    open_long_window(audit);
}

void jm_audit_observe(struct jm_audit *audit, const struct jm_filter *reference, double now,
                      double joules, double watts)
{
    if (jm_audit_rejects(audit) || (!audit->started && isnan(joules)))
        return;
    bool changed = joules != audit->last.joules;
    audit->last.integral += audit->started ? audit->last_watts * (now - audit->last.time) : 0;
    audit->last.time = now;
    audit->last.joules = isnan(joules) ? audit->last.joules : joules;
    audit->squared_changes += jm_square(watts - audit->last_watts);
    audit->last_watts = watts;
    if (!audit->started)
        open_long_window(audit);
    audit->started = true;
    audit->least_watts = jm_min(audit->least_watts, watts);
    audit->most_watts = jm_max(audit->most_watts, watts);
    if (isnan(joules))
        return;

    double seconds = now - audit->window.time;
    double length = 0.25 + 2 * (reference->average - 1) * reference->period;
    if (audit->verdict == JM_COUNTER_RESTING)
        judge_rest(audit, reference->average > 1
                              ? watts
                              : (audit->last.integral - audit->window.integral) / seconds);
    else if (seconds >= (changed ? length : length + SLOWEST_COUNTER))
        judge_window(audit, reference);
}
