#include "sensor/variants.h"

#include "base/number.h"

#include <math.h>

/*
 * Drivers do change their averaging, and published windows are rough. A sensor of another kind
 * altogether is rare where the card has been measured.
 */
static const double known_odds[JM_VARIANTS] = {0,   -1,  -4,  -3,        -3,        -7,
                                               -10, -12, -15, -INFINITY, -INFINITY, -INFINITY};
static const double guessed_odds[JM_VARIANTS] = {0,  -INFINITY, -INFINITY, -3, -3, -1,
                                                 -1, -1,        -3,        -2, -1, -3};

/* Less uncertainty than this is lost in the board's lag. */
static const double LEAST_DELAY = 250e-6;

/* False if the model has no such variant. */
static bool set_variant(struct jm_filter *filter, const struct jm_filter *model,
                        enum jm_variant_kind kind)
{
    switch (kind) {
    case JM_ONE_FEWER_AVERAGED:
    case JM_ONE_MORE_AVERAGED:
        filter->average += kind == JM_ONE_MORE_AVERAGED ? 1 : -1;
        return model->average > 2;
    case JM_OTHER_FILTER:
        filter->lag = model->window / 2;
        filter->window = 2 * model->lag;
        return true;
    case JM_OTHER_AVERAGING:
        filter->average =
            model->average > 1 ? 1 : (int)jm_clamp(round(1.05 / model->period), 1, 11);
        return filter->average != model->average && (model->average > 1 || model->period > 0.05);
    case JM_OTHER_DUTY:
        filter->lag = 0;
        filter->window = model->period * (model->window > 0.7 * model->period ? 0.25 : 1);
        return true;
    case JM_INSTANTANEOUS:
        filter->lag = 0;
        filter->average = 1;
        filter->window = model->period / 50;
        return true;
    case JM_LONG_LAG:
        filter->window = 0;
        filter->average = 1;
        filter->lag = jm_max(0.4, model->period);
        return true;
    case JM_FREE_RUNNING:
    case JM_FREE_INSTANTANEOUS:
        if (kind == JM_FREE_INSTANTANEOUS)
            filter->window = model->period / 50;
        filter->delay += model->period / 2;
        filter->jitter = model->period / 2;
        return model->is_on_demand;
    default:
        return false;
    }
}

static double delay_sigma(const struct jm_filter *filter)
{
    /* A fast counter is read from the hardware itself, with no driver to hold it back. */
    bool direct = filter->counter && filter->period < JM_FAST_PERIOD;
    if (filter->guessed)
        return 0.3 * filter->period;
    return jm_max(0.07 * filter->period, direct ? 0 : jm_min(0.004, 0.3 * filter->period));
}

/* A driver can only be late, so a known sensor's delay lies mostly on one side of 0. */
static struct jm_variant usual_variant(const struct jm_filter *model, enum jm_variant_kind kind)
{
    double sigma = delay_sigma(model);
    if (model->guessed)
        return (struct jm_variant){*model, guessed_odds[kind], 0, sigma, 0.5};
    return (struct jm_variant){*model, known_odds[kind], 0.4 * sigma,
                               (kind == JM_OTHER_DELAY ? 3 : 0.55) * sigma, 0.25};
}

struct jm_variant jm_variant_of(const struct jm_filter *model, enum jm_variant_kind kind)
{
    struct jm_variant variant = usual_variant(model, kind);
    bool lag_is_known = model->lag > model->period && !model->guessed, exists = true;
    bool has_two_lengths = !model->guessed && (model->lag > 10 * model->period ||
                                               fabs(model->window / model->period - 1) < 0.03);
    if (kind != JM_OTHER_LENGTH && has_two_lengths)
        variant.scale_sigma = model->lag > 0 ? 0.025 : 0.003;
    if (kind == JM_OTHER_LENGTH)
        exists = has_two_lengths && !model->is_fixed;
    else if (kind > JM_OTHER_DELAY)
        exists = !model->counter && !lag_is_known && set_variant(&variant.filter, model, kind);
    else if (kind != JM_AS_MODELLED)
        exists = delay_sigma(model) > LEAST_DELAY;
    if (!exists) {
        variant.filter = *model;
        variant.log_odds = -INFINITY;
    }
    return variant;
}

struct jm_filter jm_filter_with_period(struct jm_filter filter, double period)
{
    if (period <= 0)
        return filter;
    if (filter.window == filter.period)
        filter.window = period;
    if (fabs(period / filter.period - 1) > 0.2) {
        bool sees_all = filter.window >= 0.7 * filter.period;
        filter.window = sees_all ? period : jm_min(filter.window, period);
    }
    /* Another driver altogether: it most likely still averages over the same time. */
    if (fabs(log(period / filter.period)) > 0.5 && !filter.counter) {
        if (filter.average > 1)
            filter.average = (int)jm_clamp(round(filter.average * filter.period / period), 1, 32);
        filter.guessed = true;
    }
    filter.period = period;
    return filter;
}
