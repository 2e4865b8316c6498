/* No sensor: the program's CPU time, times the watts per core that the user gives. */
#include "sources/source.h"

#include "base/number.h"

#include <time.h>

static int read_input(struct jm_input *input, uint64_t *count)
{
    struct timespec used;
    /* The clock of a child goes when the child does, and its last reading stands. */
    if (clock_gettime((clockid_t)input->selector, &used) == 0)
        input->last_count = (uint64_t)used.tv_sec * 1000000000U + (uint64_t)used.tv_nsec;
    *count = input->last_count;
    return 0;
}

static int discover(struct jm_machine *machine)
{
    const char *given = machine->options.watts_per_core;
    clockid_t clock = CLOCK_PROCESS_CPUTIME_ID;
    if (!given || !*given)
        return 0;
    double watts;
    if (!jm_parse_double(given, &watts) || watts <= 0 || watts > 1000)
        return jm_fail(
            EINVAL, "the watts per core are \"%s\": give a number above 0 and up to 1000", given);
    struct jm_channel *channel = jm_machine_add(machine, &jm_cpu_time_source, JM_KIND_ESTIMATE, 0);
    if (!channel)
        return -ENOMEM;
    if (machine->options.process != 0)
        clock_getcpuclockid(machine->options.process, &clock);
    channel->flags = JM_ESTIMATED;
    machine->watts_per_core = watts;
    jm_format_into(channel->device, sizeof channel->device, "CPU time at %g W a core", watts);
    channel->caveat = jm_format("estimated: this is the program's CPU time at %g W a core, as you "
                                "gave it, and no measurement. Its ± says nothing of that figure",
                                watts);
    struct jm_input input = {.selector = (uint64_t)clock, .counts_per_unit = 1e9 / watts};
    return channel->caveat
               ? jm_channel_add_input(channel, jm_channel_add_counter(channel, 0.001, 1e-9 * watts),
                                      input)
               : jm_out_of_memory();
}

const struct jm_source jm_cpu_time_source = {
    .name = "cpu-time",
    .kinds = JM_KIND_BIT(JM_KIND_ESTIMATE),
    .has_private_counts = true,
    .discover = discover,
    .read = read_input,
};
