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

/* The readings' own gain error, as NVIDIA states it. */
static const double GAIN_ERROR = 0.05;

/* Readings further apart than this, and than their updates, are only samples of the power. */
static const double SPARSE_SECONDS = 0.045;

/* A power reading stands for no longer than this, unless readings are known to be rare. */
static const double STALE_SECONDS = 1.5;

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
    /* The counter has not yet shown the time since its last update. */
    double seconds = audit->last.time - audit->last.age - audit->window.time;
    double integral = audit->last.integral - audit->long_window.integral;
    /* The readings trail the counter, so a change of load can part them by this many joules. */
    double slack = audit->most_watts * (reference->average + 1) * reference->period / 2;
    /* Part-time readings of a changing load may be high by chance: allow 4 standard errors. */
    double readings = (double)(audit->last.readings - audit->window.readings);
    bool part_time = jm_filter_is_part_time(reference) ||
                     seconds > readings * jm_max(SPARSE_SECONDS, 1.5 * reference->period);
    if (part_time)
        slack += 4 * sqrt(audit->last.variance - audit->long_window.variance);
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

static double middle_of(const struct jm_poll *poll)
{
    return (poll->before + poll->after) / 2;
}

void jm_audit_take_power(struct jm_audit *audit, const struct jm_filter *reference,
                         const struct jm_poll *poll)
{
    double now = middle_of(poll), watts = poll->value, seconds = now - audit->power_read_at;
    if (audit->readings++ > 0) {
        double stands_for = jm_max(seconds, reference->average * reference->period);
        audit->integral += audit->last_watts * seconds;
        audit->variance += jm_square((watts - audit->last_watts) * stands_for) / 2;
    }
    audit->power_read_at = now;
    audit->last_watts = watts;
    audit->least_watts = jm_min(audit->least_watts, watts);
    audit->most_watts = jm_max(audit->most_watts, watts);
    jm_dispute_take_power(&audit->dispute, watts);
}

void jm_audit_interrupt(struct jm_audit *audit)
{
    audit->started = audit->has_changed = false;
}

static void set_mark(struct jm_audit *audit, const struct jm_poll *poll)
{
    double now = middle_of(poll);
    audit->last =
        (struct jm_audit_mark){now,
                               poll->value,
                               jm_min(poll->after - audit->counter_read_at,
                                      audit->counter_period + poll->after - poll->before),
                               audit->integral + audit->last_watts * (now - audit->power_read_at),
                               audit->variance,
                               audit->readings};
    audit->counter_read_at = poll->before;
}

/* From the counter's first change on, since the age of its first value is not known. */
static void pass_to_dispute(struct jm_audit *audit, const struct jm_filter *reference, bool is_rare)
{
    bool may_alias = jm_filter_is_part_time(reference);
    struct jm_dispute_terms terms = {may_alias || is_rare || reference->guessed, may_alias, is_rare,
                                     audit->limit_watts};
    if (audit->has_changed)
        jm_dispute_take_mark(&audit->dispute, &terms, audit->last, audit->last_watts);
    else
        jm_dispute_start(&audit->dispute, audit->last, audit->last_watts);
    audit->has_changed = true;
    if (audit->dispute.outcome == JM_DISPUTE_TOO_FAST)
        audit->verdict = JM_COUNTER_TOO_FAST;
    else if (is_rare && audit->verdict == JM_COUNTER_UNTRIED)
        audit->verdict = JM_COUNTER_SOUND;
}

void jm_audit_take_counter(struct jm_audit *audit, const struct jm_filter *reference,
                           const struct jm_poll *poll, bool is_rare)
{
    if (jm_audit_rejects(audit))
        return;
    if (audit->readings == 0 || (!is_rare && poll->before - audit->power_read_at > STALE_SECONDS)) {
        jm_audit_interrupt(audit);
        return;
    }
    bool changed = audit->started && poll->value != audit->last.joules;
    set_mark(audit, poll);
    if (changed)
        pass_to_dispute(audit, reference, is_rare);
    if (!audit->started || (is_rare && changed))
        open_long_window(audit);
    audit->started = true;
    if (jm_audit_rejects(audit))
        return;

    double seconds = audit->last.time - audit->window.time;
    double length = 0.25 + 2 * (reference->average - 1) * reference->period;
    if (audit->verdict == JM_COUNTER_RESTING && seconds > 0)
        judge_rest(audit, reference->average > 1
                              ? audit->last_watts
                              : (audit->last.integral - audit->window.integral) / seconds);
    else if (seconds >= (changed ? length : length + SLOWEST_COUNTER))
        judge_window(audit, reference);
}

struct jm_audit_finding jm_audit_finding(const struct jm_audit *audit)
{
    const struct jm_dispute *dispute = &audit->dispute;
    if (audit->verdict == JM_COUNTER_TOO_FAST)
        return (struct jm_audit_finding){audit->verdict, dispute->ratio, dispute->since.time};
    if (audit->verdict <= JM_COUNTER_SOUND && dispute->outcome == JM_DISPUTE_OPEN)
        return (struct jm_audit_finding){JM_COUNTER_DISAGREES, dispute->ratio, 0};
    bool is_early = audit->verdict == JM_COUNTER_SOUND && !dispute->has_passed;
    return (struct jm_audit_finding){is_early ? JM_COUNTER_UNTRIED : audit->verdict, audit->kept,
                                     0};
}

double jm_audit_error(struct jm_audit_finding finding)
{
    double truth = 1 / jm_max(finding.ratio, 0.1);
    return fabs(truth - 1) + GAIN_ERROR * truth;
}
