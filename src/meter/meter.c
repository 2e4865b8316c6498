#include "meter/meter.h"

#include "session/thread.h"

#include <stdlib.h>
#include <string.h>

void *jm_meter_new(size_t size, const struct jm_instrument *instrument, const char *name,
                   const char *unit)
{
    struct jm_meter *meter = calloc(1, size);
    char *name_copy = strdup(name), *unit_copy = strdup(unit);
    if (meter && name_copy && unit_copy) {
        *meter = (struct jm_meter){
            .instrument = instrument, .name = name_copy, .unit = unit_copy, .synchronises = true};
        return meter;
    }
    free(meter);
    free(name_copy);
    free(unit_copy);
    jm_error_set("out of memory");
    return NULL;
}

void jm_meter_free(struct jm_meter *meter)
{
    if (!meter)
        return;
    if (meter->instrument->close)
        meter->instrument->close(meter);
    jm_stream_name(&meter->named, NULL);
    free(meter->kept.known.at);
    free(meter->name);
    free(meter->unit);
    free(meter);
}

void jm_cycles_add(struct jm_cycles *into, const struct jm_cycles *from)
{
    struct jm_quantity sum =
        jm_quantity_sum((struct jm_quantity){into->moments.total, into->uncertainty, into->flags},
                        (struct jm_quantity){from->moments.total, from->uncertainty, from->flags});
    jm_moments_merge(&into->moments, &from->moments);
    into->uncertainty = sum.uncertainty;
    into->flags = sum.flags;
}

int jm_meter_all_cycles(struct jm_meter *meter, struct jm_cycles *all)
{
    *all = (struct jm_cycles){0};
    int status = meter->instrument->all(meter, all);
    if (status == 0)
        jm_cycles_add(all, &meter->added);
    return status;
}

int jm_meter_sum_up(struct jm_meter *meter, struct jm_job_meter *sums, struct jm_result *devices)
{
    struct jm_cycles all;
    bool has_devices = meter->instrument->by_channel;
    int status = jm_meter_all_cycles(meter, &all);
    if (status != 0 ||
        (has_devices && (status = meter->instrument->by_channel(meter, devices)) != 0))
        return status;
    const struct jm_cycles *own = has_devices ? &meter->added : &all;
    *sums = (struct jm_job_meter){
        meter->unit, all.moments, all.uncertainty, {own->moments.total, own->uncertainty, 0}};
    return 0;
}

void *jm_meter_stream(const struct jm_meter *meter)
{
    const struct jm_thread *thread = meter->named.stream ? NULL : jm_thread_self();
    return thread ? thread->named.stream : meter->named.stream;
}
