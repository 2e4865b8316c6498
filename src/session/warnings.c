#include "session/warnings.h"

#include "base/number.h"
#include "sampler/budget.h"

/* Polls that were put off for less of the time than this leave the figures as they were. */
static const double NOTABLE_PART = 0.25;

/* An excess that is smaller, or made of calls that are usually quicker, is a descheduled thread's.
 */
static const double NOTABLE_SECONDS = 0.05, LEAST_DEAR_CALL = 1e-4;

int jm_result_warn_of_audit(struct jm_result *result, const struct jm_channel *channel,
                            const struct jm_feed_state *state)
{
    const char *name = channel->name;
    double percent = 100 * state->audit.ratio;
    switch (state->audit.verdict) {
    case JM_COUNTER_STUCK:
        return jm_result_warn(result,
                              "%s: its energy counter is stuck, so its power readings are "
                              "integrated instead.",
                              name);
    case JM_COUNTER_LOSSY:
        return jm_result_warn(
            result,
            "%s: its energy counter loses energy when it is read (it kept %.0f %%), so it is no "
            "longer read, and power readings are integrated instead.",
            name, percent);
    case JM_COUNTER_TOO_FAST: {
        char found[64];
        if (state->judgements[0].is_racing)
            jm_format_into(found, sizeof found, "%.0f W", state->judgements[0].watts);
        else
            jm_format_into(found, sizeof found, "%.0f %% of its power readings", percent);
        return jm_result_warn(result,
                              "%s: its energy counter runs too fast (%s), so power readings are "
                              "integrated instead.",
                              name, found);
    }
    case JM_COUNTER_RESTING:
    case JM_COUNTER_DISAGREES:
        return jm_result_warn(result,
                              "%s: its energy counter shows %s%.0f %% of the energy that its power "
                              "readings show. The counter is used, and the ± covers both.",
                              name, percent < 100 ? "only " : "", percent);
    default:
        return 0;
    }
}

int jm_result_warn_of_budget(struct jm_result *result, const struct jm_channel *channel,
                             const struct jm_feed_state *first, const struct jm_feed_state *last)
{
    char subject[48], excess[160] = "";
    double seconds = last->tried_at - jm_max(first->tried_at, result->begin);
    double thinned = last->thinned_seconds - first->thinned_seconds;
    double spent = last->driver_seconds - first->driver_seconds;
    bool is_thinned = thinned > NOTABLE_PART * seconds;
    bool is_overspent = spent > JM_DRIVER_BUDGET * seconds + (is_thinned ? 0 : NOTABLE_SECONDS) &&
                        last->call_seconds > LEAST_DEAR_CALL;
    if (!is_thinned && !is_overspent)
        return 0;
    jm_format_into(subject, sizeof subject, "%s: a call takes", channel->source->name);
    for (size_t i = 0; i < result->warnings.count; i++) {
        if (jm_starts_with(result->warnings.at[i], subject))
            return 0;
    }
    if (is_overspent)
        jm_format_into(excess, sizeof excess,
                       " The sampler could not keep that budget, and took %.0f %%, because the "
                       "start and each report need extra readings.",
                       ceil(100 * jm_min(1, spent / seconds)));
    if (!is_thinned)
        return jm_result_warn(result,
                              "%s %s, and the program needs the same driver. The budget is %.0f %% "
                              "of the time in its driver.%s",
                              subject, jm_period_text(last->call_seconds).text,
                              100 * JM_DRIVER_BUDGET, excess);
    return jm_result_warn(
        result,
        "%s %s, and the program needs the same driver. To keep to a budget of %.0f %% of the time "
        "in its driver, each device is read only every %s, so the ± are wider and short regions "
        "may "
        "be below resolution.%s%s",
        subject, jm_period_text(last->call_seconds).text, 100 * JM_DRIVER_BUDGET,
        jm_period_text(thinned / (double)(last->thinned_reads - first->thinned_reads)).text, excess,
        last->audit.verdict == JM_COUNTER_UNTRIED ? " That was too seldom to check the counters."
                                                  : "");
}
