#include "sampler/unwrap.h"

#include "base/number.h"

/* No one device draws this. A step that implies it is a restart or a bad read. */
static const double IMPOSSIBLE_WATTS = 20000;

/* The power assumed in asking whether an unread counter may have wrapped, unless it has been seen
 * to draw more. */
static const double LIKELY_MOST_WATTS = 400;

static bool is_on_a_step(const struct jm_input *input, uint64_t count)
{
    uint64_t step = input->step_thousandths;
    return step > 0 && (count * 1000 + step - 1) / step * step / 1000 == count;
}

static bool distance(const struct jm_input *input, uint64_t from, uint64_t to, double seconds,
                     uint64_t *counts)
{
    if (to < from && from > input->range)
        return false;
    *counts = to >= from ? to - from : input->range - from + to;
    /* From the last step to 0 is one step more. */
    if (to < from && is_on_a_step(input, from) && is_on_a_step(input, to))
        *counts += (input->step_thousandths + 500) / 1000;
    /* A restart looks like a wrap, so a step across the end must pass a stricter limit. */
    double watts = to >= from ? IMPOSSIBLE_WATTS : IMPOSSIBLE_WATTS / 10;
    return (double)*counts / input->counts_per_unit <= watts * (seconds + 0.1);
}

enum jm_step jm_unwrap_step(struct jm_unwrap *unwrap, const struct jm_input *input, uint64_t count,
                            double now)
{
    uint64_t counts = 0;
    enum jm_step step = JM_STEP_COUNTED;
    double unread = now - unwrap->read_at, unchanged = now - unwrap->changed_at;
    if (!unwrap->started) {
        unwrap->started = true;
        unwrap->changed_at = now;
    } else if (distance(input, unwrap->last, count, unchanged, &counts)) {
        double wrap_joules = (double)input->range / input->counts_per_unit;
        if (input->range > 0 &&
            unread * jm_max(LIKELY_MOST_WATTS, unwrap->most_watts) > wrap_joules)
            step = JM_STEP_MAY_HAVE_WRAPPED;
        if (unread > 0.005 && unchanged < 2 * unread)
            unwrap->most_watts = jm_clamp((double)counts / input->counts_per_unit / unchanged,
                                          unwrap->most_watts, 2 * LIKELY_MOST_WATTS);
    } else if (unwrap->has_suspect && count > 0 &&
               distance(input, unwrap->suspect, count, unchanged, &counts)) {
        step = JM_STEP_RESTARTED;
    } else {
        unwrap->has_suspect = true;
        unwrap->suspect = count;
        return JM_STEP_IMPLAUSIBLE;
    }
    if (count != unwrap->last)
        unwrap->changed_at = now;
    unwrap->total += counts;
    unwrap->last = count;
    unwrap->read_at = now;
    unwrap->has_suspect = false;
    return step;
}
