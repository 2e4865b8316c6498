#include "sensor/judge.h"

#include "base/number.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>

/* Besides a sensor's own staleness, for a reader that is descheduled around its call. */
static const double TIMING_SLACK = 0.1;

/* A first count may be this old, since a counter's period is often a guess. */
static const double FIRST_STALENESS = 1;

/* A restart looks like a wrap, so a step across the end is never allowed more than this. */
static const double MOST_WATTS_OVER_A_WRAP = 2000;

/* The power assumed in asking whether an unread counter may have wrapped, unless it has been seen
 * to draw more. */
static const double LIKELY_MOST_WATTS = 400;

/* A leap within this time of a restart is taken to belong to the same fault. */
static const double SAME_FAULT_SECONDS = 10;

/* Two leaps may be two bad reads. */
enum { RACING_LEAPS = 3 };

bool jm_judge_power(struct jm_judgement *judgement, struct jm_range range, double watts)
{
    judgement->readings++;
    if (watts <= range.most_watts && (watts > 0 || !range.is_never_zero))
        return true;
    judgement->disbelieved++;
    judgement->watts = watts;
    return false;
}

static bool is_on_a_step(const struct jm_counter_judge *judge, double count)
{
    uint64_t step = judge->step_thousandths;
    return step > 0 && ((uint64_t)count * 1000 + step - 1) / step * step / 1000 == (uint64_t)count;
}

/* In counts. It is negative for a fall that no wrap explains. */
static double distance(const struct jm_counter_judge *judge, double most_watts,
                       struct jm_count from, struct jm_count to)
{
    if (to.count >= from.count || from.count > judge->wrap || judge->wrap == 0)
        return to.count - from.count;
    double counts = judge->wrap - from.count + to.count;
    /* From the last step to 0 is one step more. */
    if (is_on_a_step(judge, from.count) && is_on_a_step(judge, to.count))
        counts += round((double)judge->step_thousandths / 1000);
    double seconds = to.changed_at - from.changed_at + judge->staleness + TIMING_SLACK;
    return counts <= jm_min(most_watts, MOST_WATTS_OVER_A_WRAP) * seconds * judge->counts_per_joule
               ? counts
               : to.count - from.count;
}

static double slack_joules(const struct jm_counter_judge *judge, double most_watts)
{
    return most_watts * (judge->staleness + TIMING_SLACK);
}

/* The slack is not granted anew at each step, or a counter that is read often could race unseen. */
static double spare_after(const struct jm_counter_judge *judge, double most_watts, double counts,
                          double now)
{
    return judge->spare_joules + most_watts * (now - judge->believed.changed_at) -
           counts / judge->counts_per_joule;
}

static void believe(struct jm_counter_judge *judge, struct jm_count reading, double counts)
{
    if (reading.count != judge->believed.count)
        judge->believed = reading;
    judge->total += counts;
    judge->read_at = reading.changed_at;
    judge->is_holding = false;
    judge->held_readings = judge->leaps_in_a_row = 0;
}

static enum jm_step count_step(struct jm_counter_judge *judge, double most_watts,
                               struct jm_count reading, double counts)
{
    double now = reading.changed_at, unread = now - judge->read_at;
    double unchanged = now - judge->believed.changed_at;
    bool may_have_wrapped =
        judge->wrap > 0 && unread * jm_max(LIKELY_MOST_WATTS, judge->seen_watts) >
                               judge->wrap / judge->counts_per_joule;
    if (unread > 0.005 && unchanged < 2 * unread)
        judge->seen_watts = jm_clamp(counts / judge->counts_per_joule / unchanged,
                                     judge->seen_watts, 2 * LIKELY_MOST_WATTS);
    if (counts > 0) {
        judge->spare_joules =
            jm_min(spare_after(judge, most_watts, counts, now), slack_joules(judge, most_watts));
        judge->last_step = counts;
    }
    believe(judge, reading, counts);
    return may_have_wrapped ? JM_STEP_MAY_HAVE_WRAPPED : JM_STEP_COUNTED;
}

/* Whether a step takes back the leap of the last restart, which then was none. */
static bool undoes_restart(const struct jm_counter_judge *judge, double counts, double now)
{
    double rest = counts + judge->restart_leap, size = fabs(judge->restart_leap);
    return now - judge->restarted_at < SAME_FAULT_SECONDS && size > 4 * judge->last_step &&
           rest >= 0 && rest < size / 2;
}

static enum jm_step hold_leap(struct jm_counter_judge *judge, struct jm_judgement *judgement,
                              struct jm_count reading, double leap)
{
    judgement->disbelieved += judge->held_readings;
    judge->is_holding = true;
    judge->first_held = judge->held = reading;
    judge->leap = leap;
    judge->held_total = 0;
    judge->held_readings = 1;
    return JM_STEP_LEAPT;
}

static enum jm_step condemn(const struct jm_counter_judge *judge, struct jm_judgement *judgement,
                            double counts, double seconds)
{
    judgement->is_racing = true;
    judgement->watts = counts / judge->counts_per_joule / jm_max(seconds, 1e-9);
    return JM_STEP_HELD;
}

static enum jm_step end_hold(struct jm_counter_judge *judge, struct jm_judgement *judgement,
                             double most_watts, struct jm_count reading)
{
    double now = reading.changed_at, seconds = now - judge->first_held.changed_at;
    bool is_too_fast =
        judge->held_total / judge->counts_per_joule > most_watts * (seconds + judge->staleness);
    bool rose_again = judge->restart_leap > 0 && now - judge->restarted_at < SAME_FAULT_SECONDS;
    if (judge->leap > 0 && (is_too_fast || rose_again))
        return condemn(judge, judgement, judge->held_total + (is_too_fast ? 0 : judge->leap),
                       seconds);
    judge->restart_leap = judge->leap;
    judge->restarted_at = now;
    judge->spare_joules = slack_joules(judge, most_watts);
    believe(judge, reading, judge->held_total);
    return JM_STEP_RESTARTED;
}

/* `counts` is the reading's distance from the believed count. */
static enum jm_step follow_leap(struct jm_counter_judge *judge, struct jm_judgement *judgement,
                                double most_watts, struct jm_count reading, double counts)
{
    double now = reading.changed_at, step = distance(judge, most_watts, judge->held, reading);
    bool goes_on =
        step >= 0 && step / judge->counts_per_joule <= most_watts * (now - judge->held.changed_at) +
                                                           slack_joules(judge, most_watts);
    /* A young counter that restarts soon passes its old count in the ordinary way. */
    bool looks_restarted = goes_on && judge->first_held.count < judge->believed.count / 2;
    bool has_turned = judge->leap > 0 ? step < 0 : step > -judge->leap / 2 && !looks_restarted;
    if (has_turned && counts >= 0 && spare_after(judge, most_watts, counts, now) >= 0) {
        judgement->disbelieved += judge->held_readings;
        return count_step(judge, most_watts, reading, counts);
    }
    if (!goes_on) {
        judge->leaps_in_a_row = step > 0 ? judge->leaps_in_a_row + 1 : 0;
        return judge->leaps_in_a_row + 1 >= RACING_LEAPS
                   ? condemn(judge, judgement, step, now - judge->held.changed_at)
                   : hold_leap(judge, judgement, reading, counts);
    }
    judge->held = step > 0 ? reading : judge->held;
    judge->held_total += step;
    judge->held_readings++;
    /* A failed read often gives 0. */
    return reading.count > 0 && now - judge->first_held.changed_at >= JM_HOLD_SECONDS
               ? end_hold(judge, judgement, most_watts, reading)
               : JM_STEP_HELD;
}

enum jm_step jm_judge_count(struct jm_counter_judge *judge, struct jm_judgement *judgement,
                            struct jm_range range, double count, double now)
{
    struct jm_count reading = {count, now};
    double most = range.most_watts;
    judgement->readings++;
    if (judgement->is_racing)
        return JM_STEP_HELD;
    if (!judge->is_started) {
        judge->is_started = true;
        judge->believed = reading;
        judge->spare_joules = slack_joules(judge, most) + most * FIRST_STALENESS;
        judge->restart_leap = 0;
        believe(judge, reading, 0);
        return JM_STEP_COUNTED;
    }
    double counts = distance(judge, most, judge->believed, reading);
    if (judge->is_holding)
        return follow_leap(judge, judgement, most, reading, counts);
    if (undoes_restart(judge, counts, now)) {
        counts += judge->restart_leap;
        judge->restart_leap = 0;
    }
    return counts >= 0 && spare_after(judge, most, counts, now) >= 0
               ? count_step(judge, most, reading, counts)
               : hold_leap(judge, judgement, reading, counts);
}

void jm_judge_interrupt(struct jm_counter_judge *judge)
{
    judge->is_started = false;
}

double jm_judgement_missed_part(const struct jm_judgement *judgement)
{
    return judgement->readings > 0 ? (double)judgement->disbelieved / (double)judgement->readings
                                   : 0;
}

bool jm_judgement_condemns(const struct jm_judgement *judgement, bool is_counter)
{
    return is_counter ? judgement->is_racing : jm_judgement_missed_part(judgement) > 0.5;
}

void jm_judgement_describe(const struct jm_judgement *judgement, struct jm_range range,
                           bool is_counter, char *text, size_t size)
{
    char bound[64] = "a running device draws more than that";
    if (judgement->watts > 0)
        jm_format_into(bound, sizeof bound, "such a device draws at most %.0f W", range.most_watts);
    if (judgement->is_racing)
        jm_format_into(text, size, "its energy counter runs at %.0f W, but %s", judgement->watts,
                       bound);
    else if (judgement->disbelieved == 0)
        jm_format_into(text, size, "%s", "");
    else if (is_counter)
        jm_format_into(text, size,
                       "its energy counter jumped to an impossible value and came back, so %" PRIu64
                       " of its readings %s not believed",
                       judgement->disbelieved, judgement->disbelieved > 1 ? "were" : "was");
    else if (jm_judgement_condemns(judgement, false))
        jm_format_into(text, size, "it reads %.0f W, but %s", judgement->watts, bound);
    else
        jm_format_into(text, size,
                       "%" PRIu64 " of its power readings %s not believed: it read %.0f W, but %s",
                       judgement->disbelieved, judgement->disbelieved > 1 ? "were" : "was",
                       judgement->watts, bound);
}
