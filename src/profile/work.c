#include "profile/work.h"

#include "base/number.h"

enum { FRACTION_BITS = 52, EXPONENT_OF_ONE = 1023 };

/* From 1 to 2^53, by its bits: a conversion would trap on NaN, and raise a flag on a fraction. */
static bool as_whole(double amount, uint64_t *whole)
{
    uint64_t bits;
    memcpy(&bits, &amount, sizeof bits);
    uint64_t below_point = EXPONENT_OF_ONE + FRACTION_BITS - (bits >> FRACTION_BITS);
    uint64_t digits = (bits & ((1ULL << FRACTION_BITS) - 1)) | 1ULL << FRACTION_BITS;
    if (below_point > FRACTION_BITS)
        return false;
    *whole = digits >> below_point;
    return *whole << below_point == digits;
}

bool jm_work_count_quickly(const struct jm_lane *lane, struct jm_timer *timer, const char *unit,
                           double amount)
{
    /* Outside its regions, a worker's work belongs to whichever team it is in now. */
    if (timer == lane->root && lane->hooks->openmp.level)
        return false;
    struct jm_timer_work *work = JM_LOAD(timer->work);
    int number = work && unit ? jm_hooks_find_unit(lane->hooks, unit) : -1;
    uint64_t sum;
    if (number < 0 || !(JM_LOAD(work->counted) & 1U << number) || !as_whole(amount, &sum) ||
        __builtin_add_overflow(sum, JM_LOAD(work->whole[number]), &sum))
        return false;
    JM_STORE(work->whole[number], sum);
    return true;
}

int jm_work_count(struct jm_lane *lane, struct jm_timer *timer, size_t unit, double amount)
{
    if (!JM_LOAD(timer->work))
        JM_RELEASE(timer->work, jm_lane_take(lane, sizeof *timer->work));
    struct jm_timer_work *work = JM_LOAD(timer->work);
    if (!work)
        return -ENOMEM;
    double sum = JM_LOAD(work->rest[unit]) + amount;
    if (!isfinite(sum))
        return jm_fail(EOVERFLOW, "cannot count %g of \"%s\": the sum is too large", amount,
                       lane->hooks->units[unit]->name);
    JM_STORE(work->rest[unit], sum);
    JM_STORE(work->counted, JM_LOAD(work->counted) | 1U << unit);
    return 0;
}
