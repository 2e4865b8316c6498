/* Units of work. */
#include "profile/work.h"

#include "api/entry.h"
#include "api/lanes.h"

static int count_slowly(jm_profile *given, jm_place place, const char *unit, double amount)
{
    JM_ENTRY;
    if (!unit || !*unit)
        return jm_fail(EINVAL, "cannot count work without a unit: give one such as \"token\"");
    if (!isfinite(amount) || amount < 0)
        return jm_fail(EINVAL,
                       "cannot count %g of \"%s\": the amount must be finite and not negative",
                       amount, unit);
    struct jm_lane *lane = jm_api_lane(given);
    if (!lane)
        return -ENOMEM;
    int number = jm_hooks_find_unit(lane->hooks, unit);
    if (number < 0 && (number = jm_profile_take_unit(jm_runtime_profile(given), unit)) < 0)
        return number;
    struct jm_timer *timer;
    int status = jm_lane_timer_at(lane, place, &timer);
    return status == 0 ? jm_work_count(lane, timer, (size_t)number, amount) : status;
}

int jm_profile_work(jm_profile *profile, const char *unit, double amount)
{
    struct jm_lane *lane = jm_api_known_lane(profile);
    return lane && jm_work_count_quickly(lane, jm_lane_innermost(lane), unit, amount)
               ? 0
               : count_slowly(profile, JM_HERE, unit, amount);
}

int jm_work(const char *unit, double amount)
{
    return jm_profile_work(NULL, unit, amount);
}

int jm_profile_span_work(jm_profile *profile, jm_place span, const char *unit, double amount)
{
    return count_slowly(profile, span, unit, amount);
}

int jm_span_work(jm_place span, const char *unit, double amount)
{
    return count_slowly(NULL, span, unit, amount);
}
