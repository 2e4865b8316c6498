/* RAPL through perf's "power" unit, for the domains that powercap does not give. */
#include "sources/rapl.h"

#include "base/perf.h"
#include "base/sysfs.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char DENIED_REMEDY[] =
    "An administrator can allow it with `sysctl kernel.perf_event_paranoid=0`, or by giving the "
    "program CAP_PERFMON.";

static const struct domain {
    const char *event;
    enum jm_kind kind;
} domains[] = {
    {"energy-pkg", JM_KIND_CPU},       {"energy-ram", JM_KIND_DRAM},
    {"energy-cores", JM_KIND_CORES},   {"energy-gpu", JM_KIND_IGPU},
    {"energy-psys", JM_KIND_PLATFORM},
};

/* On Broadwell-DE, powercap scales DRAM by a unit that can be four times too large. */
static bool is_misscaled(const struct jm_machine *machine, enum jm_kind kind)
{
    return kind == JM_KIND_DRAM && jm_rapl_intel_model(machine) == 0x56;
}

static int add_counter(struct jm_machine *machine, enum jm_kind kind,
                       const struct jm_perf_event *event, int cpu)
{
    int package = kind == JM_KIND_PLATFORM ? 0 : jm_cpu_place(machine, cpu, "physical_package_id");
    struct jm_channel *earlier = jm_machine_find(machine, kind, package);
    bool by_powercap = earlier && earlier->source != &jm_perf_source && !earlier->reason;
    if (by_powercap && !is_misscaled(machine, kind))
        return 0;
    size_t earlier_place = by_powercap ? (size_t)(earlier - machine->channels.at) : 0;
    /* Only powercap tells the hardware's unit, and it does so to anyone. It is a power of two. */
    double unit = earlier && !is_misscaled(machine, kind) ? earlier->unit_joules : 0;
    struct jm_channel *channel = jm_rapl_channel(machine, &jm_perf_source, kind, package);
    if (!channel)
        return -ENOMEM;
    channel->unit_joules = unit > 0 ? exp2(round(log2(unit))) : 0;
    if (channel->input_counts[0] > 0 && (kind == JM_KIND_PLATFORM || jm_rapl_is_amd(machine)))
        return 0;
    int fd = jm_perf_open(event, cpu);
    if (fd == -EACCES || fd == -EPERM)
        return jm_channel_refuse_denied(channel, DENIED_REMEDY, "perf's power events");
    if (fd < 0)
        return jm_channel_refuse(channel, "Try `modprobe intel_rapl_msr`, for powercap.",
                                 "perf cannot open its power event: %s", strerror(-fd));
    /* Counts start at 0, and take months to fill their 64 bits. */
    struct jm_input input = {
        .file = jm_descriptor_take(fd), .counts_per_unit = 1 / event->scale, .range = UINT64_MAX};
    if (jm_channel_add_input(channel, 0, input) != 0)
        return -ENOMEM;
    return by_powercap ? jm_channel_refuse(&machine->channels.at[earlier_place], "",
                                           "perf scales it better")
                       : 0;
}

static int discover(struct jm_machine *machine)
{
    char unit[PATH_MAX], mask[1024];
    jm_cpus cpus = {0};
    bool has_rapl = jm_machine_has(machine, JM_KIND_CPU, false);
    jm_format_into(unit, sizeof unit, "%s/sys/bus/event_source/devices/power", machine->root);
    size_t before = machine->channels.count;
    int status =
        jm_sysfs_text(unit, "cpumask", mask, sizeof mask) == 0 ? jm_cpus_parse(mask, &cpus) : 0;
    for (size_t d = 0; d < JM_COUNT_OF(domains) && cpus.count > 0 && status == 0; d++) {
        struct jm_perf_event event;
        /* Without a scale a count means nothing. */
        bool found = jm_perf_find(unit, domains[d].event, &event) == 0 && event.scale != 1;
        for (size_t i = 0; i < cpus.count && found && status == 0; i++)
            status = add_counter(machine, domains[d].kind, &event, cpus.at[i]);
    }
    free(cpus.at);
    if (status == -ENOMEM || has_rapl || machine->channels.count > before)
        return status == -ENOMEM ? status : 0;
    return jm_machine_explain(machine, &jm_perf_source,
                              "On Intel or AMD hardware, try `modprobe rapl`.",
                              "no energy events in %s", unit);
}

static int read_input(struct jm_input *input, uint64_t *count)
{
    int fd = jm_descriptor_number(&input->file);
    return fd >= 0 ? jm_perf_read(fd, count)
                   : jm_fail(ENODEV, "the program closed the descriptor of its perf event");
}

const struct jm_source jm_perf_source = {
    .name = "perf",
    .kinds = JM_RAPL_KINDS,
    .has_private_counts = true, /* an event counts from when it was opened */
    .discover = discover,
    .read = read_input,
};
