/* Starting, stopping and reading meters: the rules that hold whatever they measure. */
#include "meter/meter.h"

#include "api/entry.h"
#include "api/private.h"
#include "base/number.h"
#include "base/workspace.h"

#include <string.h>

void jm_meter_close(jm_meter *meter)
{
    JM_ENTRY_OR_RETURN();
    jm_meter_free(meter);
}

static int start_cycle(struct jm_meter *meter)
{
    int status =
        meter->active
            ? jm_fail(EALREADY, "cannot start the %s meter: it is running already", meter->name)
            : meter->instrument->start(meter);
    if (status != 0)
        return meter->status = status;
    meter->active = true;
    return 0;
}

int jm_meter_start(jm_meter *meter)
{
    JM_REQUIRE(meter);
    /* Leaving the guard would be a part of what such a meter times. */
    if (meter->starts_by_ticks_alone)
        return start_cycle(meter);
    JM_ENTRY;
    return start_cycle(meter);
}

static int collect(struct jm_meter *meter, bool may_wait)
{
    if (!meter->kept.is_on)
        return jm_fail(EINVAL,
                       "the %s meter does not keep its cycles: call jm_meter_keep_cycles() first",
                       meter->name);
    return meter->instrument->collect ? meter->instrument->collect(meter, may_wait) : 0;
}

static void call_back(struct jm_kept_cycles *kept)
{
    for (jm_cycle cycle; kept->take && jm_kept_next(kept, &cycle);) {
        JM_AS_HOST;
        kept->take(&cycle, kept->arg);
    }
}

/* The cycle has ended whatever happens here, so a failure is left for the next poll to find. */
static void keep_cycle(struct jm_meter *meter)
{
    struct jm_quantity value;
    if (!meter->instrument->collect && meter->instrument->last(meter, &value) == 0)
        jm_kept_add(&meter->kept, NAN, value);
    collect(meter, false);
    call_back(&meter->kept);
}

int jm_meter_stop(jm_meter *meter)
{
    JM_ENTRY;
    JM_REQUIRE(meter);
    int status = meter->active
                     ? meter->instrument->stop(meter)
                     : jm_fail(EINVAL, "cannot stop the %s meter: it is not running", meter->name);
    if (status != 0)
        return meter->status = status;
    meter->active = false;
    meter->last_cycle = JM_MEASURED_CYCLE;
    if (meter->kept.is_on)
        keep_cycle(meter);
    return 0;
}

int jm_meter_keep_cycles(jm_meter *meter, void (*take)(const jm_cycle *cycle, void *arg), void *arg)
{
    JM_ENTRY;
    JM_REQUIRE(meter);
    if (meter->active)
        return jm_fail(EBUSY, "cannot begin to keep the cycles of the %s meter while it runs",
                       meter->name);
    meter->kept.is_on = true;
    meter->kept.take = take;
    meter->kept.arg = arg;
    return 0;
}

int jm_meter_poll(jm_meter *meter, jm_cycle *next)
{
    JM_ENTRY;
    JM_REQUIRE(next);
    *next = (jm_cycle){.seconds = NAN, .reading = jm_quantity_to_reading(JM_MISSING)};
    JM_REQUIRE(meter);
    int status = collect(meter, false);
    return jm_kept_next(&meter->kept, next) ? 1 : status;
}

int jm_meter_flush(jm_meter *meter)
{
    JM_ENTRY;
    JM_REQUIRE(meter);
    int status = collect(meter, true);
    call_back(&meter->kept);
    return status;
}

void jm_private_meter_set_task(jm_meter *meter, uintptr_t task)
{
    meter->task = task;
}

int jm_meter_is_active(const jm_meter *meter)
{
    return meter && meter->active;
}

int jm_meter_status(const jm_meter *meter)
{
    JM_REQUIRE(meter);
    return meter->status;
}

const char *jm_meter_unit(const jm_meter *meter)
{
    return meter ? meter->unit : "";
}

int jm_meter_read(jm_meter *meter, jm_reading *last)
{
    JM_ENTRY;
    JM_REQUIRE(last);
    struct jm_quantity value = JM_MISSING;
    *last = jm_quantity_to_reading(value);
    JM_REQUIRE(meter);
    if (meter->last_cycle == JM_NO_CYCLE)
        return jm_fail(ENODATA, "cannot read the %s meter: it has not finished a cycle",
                       meter->name);
    int status = 0;
    if (meter->last_cycle == JM_ADDED_CYCLE)
        value = jm_exactly(meter->last_added);
    else
        status = meter->instrument->last(meter, &value);
    *last = jm_quantity_to_reading(value);
    return status;
}

int jm_meter_stats(jm_meter *meter, jm_stats *all)
{
    JM_ENTRY;
    JM_REQUIRE(all);
    struct jm_cycles cycles = {0};
    *all = jm_moments_to_stats(&cycles.moments);
    all->total = all->total_uncertainty = NAN;
    JM_REQUIRE(meter);
    int status = jm_meter_all_cycles(meter, &cycles);
    if (status != 0)
        return status;
    *all = jm_moments_to_stats(&cycles.moments);
    struct jm_quantity total =
        jm_quantity_widened((struct jm_quantity){all->total, cycles.uncertainty, cycles.flags});
    all->total_uncertainty = total.uncertainty;
    all->flags = total.flags;
    return 0;
}

int jm_meter_add(jm_meter *meter, double value)
{
    JM_ENTRY;
    JM_REQUIRE(meter);
    if (!isfinite(value))
        return jm_fail(EINVAL, "cannot add %g to the %s meter: it is not a finite number", value,
                       meter->name);
    jm_moments_add(&meter->added.moments, value);
    meter->last_cycle = JM_ADDED_CYCLE;
    meter->last_added = value;
    return 0;
}

int jm_meter_merge(jm_meter *into, jm_meter *from)
{
    JM_ENTRY;
    JM_REQUIRE(into);
    JM_REQUIRE(from);
    if (strcmp(into->unit, from->unit) != 0)
        return jm_fail(EINVAL,
                       "cannot merge the %s meter (%s) into the %s meter (%s): their units differ",
                       from->name, from->unit, into->name, into->unit);
    struct jm_cycles cycles;
    int status = jm_meter_all_cycles(from, &cycles);
    if (status == 0)
        jm_cycles_add(&into->added, &cycles);
    return status;
}

int jm_meter_reset(jm_meter *meter)
{
    JM_ENTRY;
    JM_REQUIRE(meter);
    int status = meter->instrument->reset(meter);
    if (status != 0)
        return status;
    meter->active = false;
    meter->status = 0;
    meter->last_cycle = JM_NO_CYCLE;
    meter->added = (struct jm_cycles){0};
    jm_kept_clear(&meter->kept);
    return 0;
}

int jm_meter_synchronise(jm_meter *meter, int on)
{
    JM_REQUIRE(meter);
    meter->synchronises = on;
    return 0;
}

int jm_meter_set_stream(jm_meter *meter, void *stream)
{
    JM_REQUIRE(meter);
    if (meter->active)
        return jm_fail(EBUSY, "cannot change the stream of the %s meter while it runs",
                       meter->name);
    return jm_stream_name(&meter->named, stream);
}

/* Through the public functions, whose guards are a part of the cost. */
static int run_cycles(struct jm_meter *meter, int cycles)
{
    JM_AS_HOST;
    int status = 0;
    for (int i = 0; i < cycles && status == 0; i++) {
        status = jm_meter_start(meter);
        status = status == 0 ? jm_meter_stop(meter) : status;
    }
    return status;
}

/* The median over batches, so that an interruption does not count. */
static int time_cycles(struct jm_meter *meter, double *seconds)
{
    enum { BATCHES = 15, CYCLES = 32 };
    double batches[BATCHES];
    int status = 0;
    for (int batch = 0; batch < BATCHES && status == 0; batch++) {
        double began = jm_now();
        status = run_cycles(meter, CYCLES);
        batches[batch] = (jm_now() - began) / CYCLES;
    }
    *seconds = status == 0 ? jm_quantile(batches, BATCHES, 0.5) : NAN;
    return status;
}

static void release_twin(void *twin)
{
    jm_meter_free(*(struct jm_meter **)twin);
}

int jm_meter_overhead(jm_meter *meter, double *seconds)
{
    JM_ENTRY;
    JM_REQUIRE(meter);
    JM_REQUIRE(seconds);
    struct jm_meter **twin = jm_workspace_new(sizeof *twin, release_twin);
    if (!twin)
        return -ENOMEM;
    int status = meter->instrument->twin(meter, twin);
    if (status == 0) {
        (*twin)->synchronises = meter->synchronises;
        (*twin)->kept.is_on = meter->kept.is_on;
        (*twin)->task = meter->task;
        status = jm_stream_name(&(*twin)->named, meter->named.stream);
    }
    if (status == 0)
        status = time_cycles(*twin, seconds);
    jm_workspace_free(twin);
    return status;
}
