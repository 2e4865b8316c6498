/*
 * Meters of wall time and of raw ticks. Ticks become seconds late, when their rate is best known.
 */
#include "meter/meter.h"

struct clock_meter {
    struct jm_meter meter;
    const struct jm_time_source *clock;
    bool raw;
    uint64_t started;
    double last_ticks;
    struct jm_moments ticks;
};

static int start(struct jm_meter *meter)
{
    struct clock_meter *self = (struct clock_meter *)meter;
    self->started = self->clock->ticks();
    return 0;
}

static int stop(struct jm_meter *meter)
{
    struct clock_meter *self = (struct clock_meter *)meter;
    int64_t ticks = (int64_t)(self->clock->ticks() - self->started);
    self->last_ticks = ticks > 0 ? (double)ticks : 0;
    jm_moments_add(&self->ticks, self->last_ticks);
    return 0;
}

static double scale(const struct clock_meter *self)
{
    return self->raw ? 1 : self->clock->instant().seconds_per_tick;
}

static int last(struct jm_meter *meter, struct jm_quantity *value)
{
    const struct clock_meter *self = (struct clock_meter *)meter;
    *value = jm_exactly(self->last_ticks * scale(self));
    return 0;
}

static int all(struct jm_meter *meter, struct jm_cycles *cycles)
{
    const struct clock_meter *self = (struct clock_meter *)meter;
    cycles->moments = jm_moments_scaled(self->ticks, scale(self));
    return 0;
}

static int reset(struct jm_meter *meter)
{
    ((struct clock_meter *)meter)->ticks = (struct jm_moments){0};
    return 0;
}

static int twin(const struct jm_meter *meter, struct jm_meter **opened)
{
    const struct clock_meter *self = (const struct clock_meter *)meter;
    return jm_clock_meter_open(opened, self->clock, self->raw);
}

int jm_clock_meter_open(struct jm_meter **meter, const struct jm_time_source *clock, bool raw)
{
    static const struct jm_instrument instrument = {start, stop, last, all, reset,
                                                    twin,  NULL, NULL, NULL};
    struct clock_meter *self =
        jm_meter_new(sizeof *self, &instrument, raw ? "cycles" : "time", raw ? "ticks" : "s");
    if (!self)
        return -ENOMEM;
    self->clock = clock;
    self->raw = raw;
    self->meter.starts_by_ticks_alone = true;
    clock->instant();
    *meter = &self->meter;
    return 0;
}
