#include "stats/quantity.h"

const char *const jm_flag_names[JM_FLAGS] = {"partial", "below-resolution", "integrated",    "gap",
                                             "shared",  "estimated",        "unsynchronised"};

bool jm_is_unresolved(struct jm_quantity quantity)
{
    return quantity.uncertainty >= JM_RESOLVED * quantity.value;
}

static double unresolved_part(struct jm_quantity quantity)
{
    return quantity.flags & JM_BELOW_RESOLUTION ? quantity.value + quantity.uncertainty : 0;
}

struct jm_quantity jm_quantity_sum(struct jm_quantity a, struct jm_quantity b)
{
    uint32_t flags = a.flags | b.flags;
    if (jm_is_missing(a) || jm_is_missing(b)) {
        struct jm_quantity known = jm_is_missing(a) ? b : a;
        known.flags = flags;
        return known;
    }
    struct jm_quantity sum = {a.value + b.value, a.uncertainty + b.uncertainty, flags};
    if (!jm_is_unresolved(sum) && unresolved_part(a) + unresolved_part(b) < 0.5 * sum.value)
        sum.flags &= ~(uint32_t)JM_BELOW_RESOLUTION;
    return sum;
}

jm_reading jm_quantity_to_reading(struct jm_quantity quantity)
{
    return (jm_reading){
        .value = quantity.value, .uncertainty = quantity.uncertainty, .flags = quantity.flags};
}
