/* The ways in which a sensor may differ from its model by more than a small correction. */
#include "estimate/block.h"

#include "base/number.h"

enum shape { AS_MODELLED, OTHER_FILTER, OTHER_AVERAGING, OTHER_DUTY, INSTANTANEOUS, LONG_LAG };

bool jm_filter_shape(const struct jm_filter *model, int shape, struct jm_filter *filter,
                     double *log_odds)
{
    static const double known_odds[JM_SHAPES] = {0, -3, -4, -6, -8, -INFINITY};
    static const double guessed_odds[JM_SHAPES] = {0, -1, -1, -1, -3, -2};
    *filter = *model;
    *log_odds = (model->guessed ? guessed_odds : known_odds)[shape];
    if (shape == AS_MODELLED)
        return true;
    if (model->counter || (model->lag > model->period && !model->guessed))
        return false;

    switch ((enum shape)shape) {
    case OTHER_FILTER: /* with the same mean delay */
        filter->lag = model->window / 2;
        filter->window = 2 * model->lag;
        return true;
    case OTHER_AVERAGING:
        filter->average = model->average > 1 ? 1 : (int)jm_clamp(round(1.1 / model->period), 1, 11);
        return filter->average != model->average && (model->average > 1 || model->period > 0.05);
    case OTHER_DUTY:
        filter->lag = 0;
        filter->window = model->period * (model->window > 0.7 * model->period ? 0.25 : 1);
        return true;
    case INSTANTANEOUS:
        filter->lag = 0;
        filter->average = 1;
        filter->window = model->period / 50;
        return true;
    default:
        filter->window = 0;
        filter->average = 1;
        filter->lag = jm_max(0.4, model->period);
        return model->guessed;
    }
}

int jm_filter_unaveraged(const struct jm_filter *model)
{
    return model->average > 1 ? OTHER_AVERAGING : AS_MODELLED;
}

struct jm_filter jm_filter_shaped(const struct jm_filter *model, int shape)
{
    struct jm_filter filter;
    double log_odds;
    return jm_filter_shape(model, shape, &filter, &log_odds) ? filter : *model;
}

double jm_filter_delay_sigma(const struct jm_filter *filter)
{
    /* A fast counter is read from the hardware itself, with no driver to hold it back. */
    bool direct = filter->counter && filter->period < 0.004;
    if (filter->guessed)
        return 0.3 * filter->period;
    return jm_max(0.07 * filter->period, direct ? 0 : jm_min(0.004, 0.3 * filter->period));
}

double jm_filter_stretch_sigma(const struct jm_filter *filter)
{
    return filter->guessed ? 0.5 : 0.25;
}

struct jm_filter jm_filter_with_period(struct jm_filter filter, double period)
{
    if (period <= 0)
        return filter;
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

struct jm_filter jm_filter_corrected(struct jm_filter filter, double delay, double stretch)
{
    filter.delay += delay;
    filter.window *= 1 + stretch;
    filter.lag *= 1 + stretch;
    return filter;
}
