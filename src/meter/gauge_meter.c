/* Meters of the change in a level that can be read at once. */
#include "meter/meter.h"

struct gauge_meter {
    struct jm_meter meter;
    struct jm_gauge gauge; /* with the meter's own copies of the strings */
    double at_start, last_change;
    struct jm_moments changes;
};

static int read_level(const struct gauge_meter *self, double *level)
{
    *level = jm_gauge_read(&self->gauge);
    return isfinite(*level) ? 0 : jm_fail(EIO, "the %s gauge gave no number", self->meter.name);
}

static int start(struct jm_meter *meter)
{
    struct gauge_meter *self = (struct gauge_meter *)meter;
    return read_level(self, &self->at_start);
}

static int stop(struct jm_meter *meter)
{
    struct gauge_meter *self = (struct gauge_meter *)meter;
    double level;
    if (read_level(self, &level) != 0)
        return -EIO;
    self->last_change = level - self->at_start;
    jm_moments_add(&self->changes, self->last_change);
    return 0;
}

static int last(struct jm_meter *meter, struct jm_quantity *value)
{
    *value = jm_exactly(((struct gauge_meter *)meter)->last_change);
    return 0;
}

static int all(struct jm_meter *meter, struct jm_cycles *cycles)
{
    cycles->moments = ((struct gauge_meter *)meter)->changes;
    return 0;
}

static int reset(struct jm_meter *meter)
{
    ((struct gauge_meter *)meter)->changes = (struct jm_moments){0};
    return 0;
}

static int twin(const struct jm_meter *meter, struct jm_meter **opened)
{
    return jm_gauge_meter_open(opened, &((const struct gauge_meter *)meter)->gauge);
}

int jm_gauge_meter_open(struct jm_meter **meter, const struct jm_gauge *gauge)
{
    static const struct jm_instrument instrument = {start, stop, last, all, reset,
                                                    twin,  NULL, NULL, NULL};
    struct gauge_meter *self = jm_meter_new(sizeof *self, &instrument, gauge->name, gauge->unit);
    if (!self)
        return -ENOMEM;
    self->gauge = *gauge;
    self->gauge.name = self->meter.name;
    self->gauge.unit = self->meter.unit;
    *meter = &self->meter;
    return 0;
}
