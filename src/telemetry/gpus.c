/* The clocks, heat and throttling of GPUs, as their back ends tell them. */
#include "telemetry/providers.h"

#include <string.h>

#define AT(member) offsetof(struct jm_condition, member)

static const struct figure {
    const char *name, *unit;
    size_t offset; /* of a number in the condition, unless there is a reason */
    unsigned reason;
} figures[] = {
    {"gpu_clock", "Hz", AT(core_hertz), 0},
    {"gpu_memory_clock", "Hz", AT(memory_hertz), 0},
    {"gpu_temperature", "°C", AT(celsius), 0},
    {"gpu_power_limit", "W", AT(limit_watts), 0},
    {"slowed_by_idling", "%", 0, JM_SLOWED_BY_IDLING},
    {"slowed_by_settings", "%", 0, JM_SLOWED_BY_SETTINGS},
    {"slowed_by_power_cap", "%", 0, JM_SLOWED_BY_POWER_CAP},
    {"slowed_by_heat", "%", 0, JM_SLOWED_BY_HEAT},
    {"slowed_by_power_brake", "%", 0, JM_SLOWED_BY_POWER_BRAKE},
    {"slowed_by_hardware", "%", 0, JM_SLOWED_BY_HARDWARE},
    {"slowed_by_sync_boost", "%", 0, JM_SLOWED_BY_SYNC_BOOST},
    {"slowed_by_board_limit", "%", 0, JM_SLOWED_BY_BOARD_LIMIT},
    {"slowed_by_reliability", "%", 0, JM_SLOWED_BY_RELIABILITY},
};

static struct jm_sums read_figure(const struct jm_probe *probe, const struct jm_counters *counters)
{
    const struct figure *figure = &figures[(size_t)probe->parameter];
    const struct jm_condition *condition = &counters->conditions[probe->index];
    struct jm_sums level = {NAN, 0};
    if (!figure->reason)
        memcpy(&level.amount, (const char *)condition + figure->offset, sizeof level.amount);
    else if (condition->knows_slowing)
        level.amount = condition->slowed_by & figure->reason ? 100 : 0;
    return level;
}

static int add_gpu(struct jm_counters *counters, size_t c)
{
    const struct jm_machine *machine = counters->request.machine;
    const struct jm_channel *channel = &machine->channels.at[c];
    bool readable = !channel->reason && counters->request.sampler;
    int status = 0;
    if (readable) {
        counters->inspected |= JM_CHANNEL_BIT(c);
        counters->conditions[c] = jm_machine_condition(machine, JM_CHANNEL_BIT(c));
    }
    for (size_t i = 0; i < JM_COUNT_OF(figures) && status == 0; i++) {
        struct jm_label label = {"gpu", figures[i].name, figures[i].unit,
                                 "gpu", channel->index,  NULL};
        struct jm_probe probe = {JM_PROBE_LEVEL, read_figure, 1, (double)i, .index = c};
        if (!readable)
            status = jm_counters_refuse(counters, label, JM_COUNTER_UNAVAILABLE,
                                        channel->reason ? channel->reason
                                                        : "this process reads no sensor");
        else if (isnan(read_figure(&probe, counters).amount))
            status = jm_counters_refuse(counters, label, JM_COUNTER_UNSUPPORTED,
                                        "its driver does not report it");
        else
            status = jm_counters_add_probe(counters, label, probe);
    }
    return status;
}

int jm_plan_gpus(struct jm_counters *counters)
{
    const struct jm_machine *machine = counters->request.machine;
    int status = 0;
    for (size_t c = 0; c < machine->channels.count && status == 0; c++) {
        if (machine->channels.at[c].kind == JM_KIND_GPU && machine->channels.at[c].selected &&
            jm_counters_want(counters, "gpu", ""))
            status = add_gpu(counters, c);
    }
    return status;
}
