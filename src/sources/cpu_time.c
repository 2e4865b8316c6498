/* No sensor: the program's CPU time, times the watts that the user gives or that are published. */
#include "sources/source.h"

#include "base/number.h"
#include "sources/thread_power.h"
#include "stats/quantity.h"

#include <stdlib.h>
#include <string.h>

static int read_input(struct jm_input *input, uint64_t *count)
{
    *count = jm_program_clock_ns(input->handle);
    return 0;
}

/* Takes the caveat, which is NULL if memory ran out. */
static int add_channel(struct jm_machine *machine, const struct jm_source *source, double watts,
                       uint32_t flags, const char *device, char *caveat)
{
    struct jm_channel *channel =
        caveat ? jm_machine_add(machine, source, JM_KIND_ESTIMATE, 0) : NULL;
    if (!channel) {
        free(caveat);
        return jm_out_of_memory();
    }
    channel->flags = JM_ESTIMATED | flags;
    channel->caveat = caveat;
    jm_format_into(channel->device, sizeof channel->device, "%s", device);
    machine->estimated_watts = (struct jm_quantity){watts, 0, channel->flags};
    machine->program_clock.process = machine->options.process;
    return jm_channel_add_input(
        channel, jm_channel_add_counter(channel, 0.001, 1e-9 * watts),
        (struct jm_input){.handle = &machine->program_clock, .counts_per_unit = 1e9 / watts});
}

static int discover_given(struct jm_machine *machine)
{
    const char *given = machine->options.watts_per_core;
    char device[64];
    double watts;
    if (!given || !*given)
        return 0;
    if (!jm_parse_double(given, &watts) || watts <= 0 || watts > 1000)
        return jm_fail(
            EINVAL, "the watts per core are \"%s\": give a number above 0 and up to 1000", given);
    jm_format_into(device, sizeof device, "CPU time at %g W a core", watts);
    return add_channel(machine, &jm_cpu_time_source, watts, 0, device,
                       jm_format("estimated: this is the program's CPU time at %g W a core, as you "
                                 "gave it, and no measurement. Its ± says nothing of that figure",
                                 watts));
}

static int discover_published(struct jm_machine *machine)
{
    const char *asked = machine->options.estimate;
    char device[64], origin[160];
    if (!jm_is_switched_on(asked))
        return 0;
    if (strcmp(asked, "1") != 0)
        return jm_fail(EINVAL,
                       "JOULEMARK_ESTIMATE is \"%s\": give 1 or 0. Watts of your own go in "
                       "JOULEMARK_WATTS_PER_CORE",
                       asked);
    /* The user's own figure comes first. */
    if (jm_machine_find(machine, JM_KIND_ESTIMATE, 0))
        return 0;
    struct jm_thread_power power = jm_thread_power_find(machine->root);
    jm_format_into(device, sizeof device, "CPU time at %g W (%s)", power.busy_watts,
                   power.name ? power.name : "unknown processor");
    if (!power.name)
        jm_format_into(origin, sizeof origin, "%s",
                       "This processor is not in Cloud Carbon Footprint's table (from SPECpower), "
                       "so that is the middle of the table, with a wider ±");
    else
        jm_format_into(
            origin, sizeof origin,
            "That is Cloud Carbon Footprint's figure for %s servers (from SPECpower)%s", power.name,
            power.flags == JM_OWN_MODEL ? "" : ". It fits only roughly, so the ± is wider");
    return add_channel(
        machine, &jm_cpu_model_source, power.busy_watts, power.flags, device,
        jm_format("estimated: this is the program's CPU time at %g W a thread, and no measurement. "
                  "%s. It leaves out GPUs, other programs and idle threads (about %g W each)",
                  power.busy_watts, origin, power.idle_watts));
}

static void close_clock(struct jm_machine *machine)
{
    jm_program_clock_free(&machine->program_clock);
}

const struct jm_source jm_cpu_time_source = {
    .name = JM_GIVEN_WATTS_SOURCE,
    .kinds = JM_KIND_BIT(JM_KIND_ESTIMATE),
    .has_private_counts = true,
    .discover = discover_given,
    .read = read_input,
    .close = close_clock,
};

const struct jm_source jm_cpu_model_source = {
    .name = "cpu-model",
    .kinds = JM_KIND_BIT(JM_KIND_ESTIMATE),
    .has_private_counts = true,
    .discover = discover_published,
    .read = read_input,
};
