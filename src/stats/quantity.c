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

struct jm_quantity jm_quantity_times(struct jm_quantity quantity, double factor)
{
    return (struct jm_quantity){quantity.value * factor, quantity.uncertainty * factor,
                                quantity.flags};
}

struct jm_quantity jm_quantity_rest(struct jm_quantity whole, struct jm_quantity part)
{
    if (jm_is_missing(whole) || jm_is_missing(part))
        return JM_MISSING;
    return (struct jm_quantity){fmax(0, whole.value - part.value),
                                whole.uncertainty + part.uncertainty, whole.flags};
}

struct jm_quantity jm_quantity_judged(struct jm_quantity quantity)
{
    quantity.flags &= ~(uint32_t)JM_BELOW_RESOLUTION;
    quantity.flags |=
        quantity.uncertainty > 0 && jm_is_unresolved(quantity) ? JM_BELOW_RESOLUTION : 0;
    return quantity;
}

struct jm_quantity jm_quantity_narrowed(struct jm_quantity sum, struct jm_quantity other)
{
    double reach = other.uncertainty + fabs(other.value - sum.value);
    if (!(reach < sum.uncertainty))
        return sum;
    sum.uncertainty = reach;
    return jm_quantity_judged(sum);
}

int jm_descending(double a, double b)
{
    return isnan(a) || isnan(b) ? !isnan(b) - !isnan(a) : (a < b) - (a > b);
}

/* docs/no-sensor.md says what these rest on. */
double jm_model_error(uint32_t flags)
{
    return flags & JM_BORROWED_MODEL ? 0.95 : flags & JM_OWN_MODEL ? 0.75 : 0;
}

/* The new ± reaches down to (value - uncertainty) * (1 - error), and so never below zero. */
struct jm_quantity jm_quantity_widened(struct jm_quantity quantity)
{
    double error = jm_model_error(quantity.flags);
    if (error > 0 && !jm_is_missing(quantity)) {
        double own = isnan(quantity.uncertainty) ? 0 : quantity.uncertainty;
        quantity.uncertainty = own + error * fmax(0, fabs(quantity.value) - own);
    }
    quantity.flags &= ~JM_MODEL_FLAGS;
    return quantity;
}

struct jm_quantity jm_quantity_unwidened(struct jm_quantity quantity, double model_error)
{
    uint32_t flag = model_error == jm_model_error(JM_OWN_MODEL)        ? JM_OWN_MODEL
                    : model_error == jm_model_error(JM_BORROWED_MODEL) ? JM_BORROWED_MODEL
                                                                       : 0;
    double size = fabs(quantity.value);
    if (flag && !jm_is_missing(quantity) && !isnan(quantity.uncertainty) &&
        quantity.uncertainty < size) {
        double own = (quantity.uncertainty - model_error * size) / (1 - model_error);
        /* What rounding leaves of no ± at all would count as one. */
        quantity.uncertainty = own > 1e-9 * size ? own : 0;
    }
    quantity.flags |= flag;
    return quantity;
}

jm_reading jm_quantity_to_reading(struct jm_quantity quantity)
{
    quantity = jm_quantity_widened(quantity);
    return (jm_reading){
        .value = quantity.value, .uncertainty = quantity.uncertainty, .flags = quantity.flags};
}
