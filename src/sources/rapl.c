#include "sources/rapl.h"

#include "base/number.h"
#include "base/sysfs.h"

#include <limits.h>
#include <string.h>

bool jm_rapl_is_amd(const struct jm_machine *machine)
{
    char vendor[32];
    jm_cpuinfo_field(machine->root, "vendor_id", vendor, sizeof vendor);
    return strcmp(vendor, "AuthenticAMD") == 0 || strcmp(vendor, "HygonGenuine") == 0;
}

int jm_rapl_intel_model(const struct jm_machine *machine)
{
    char vendor[32], family[16], text[16];
    uint64_t model;
    jm_cpuinfo_field(machine->root, "vendor_id", vendor, sizeof vendor);
    jm_cpuinfo_field(machine->root, "cpu family", family, sizeof family);
    jm_cpuinfo_field(machine->root, "model", text, sizeof text);
    return strcmp(vendor, "GenuineIntel") == 0 && strcmp(family, "6") == 0 &&
                   jm_parse_u64(text, &model) && model < 256
               ? (int)model
               : -1;
}

int jm_cpu_place(const struct jm_machine *machine, int cpu, const char *what)
{
    char directory[PATH_MAX];
    uint64_t place;
    jm_format_into(directory, sizeof directory, "%s/sys/devices/system/cpu/cpu%d/topology",
                   machine->root, cpu);
    return jm_sysfs_u64(directory, what, &place) == 0 && place <= INT_MAX ? (int)place : 0;
}

struct jm_channel *jm_rapl_channel(struct jm_machine *machine, const struct jm_source *source,
                                   enum jm_kind kind, int package)
{
    static const char *const devices[JM_KINDS] = {
        [JM_KIND_CPU] = "package %d",
        [JM_KIND_DRAM] = "memory of package %d",
        [JM_KIND_CORES] = "all cores of package %d",
        [JM_KIND_CORE] = "one core of package %d",
        [JM_KIND_IGPU] = "graphics of package %d",
        [JM_KIND_PLATFORM] = "psys: whatever the board's maker connected",
    };
    for (size_t i = 0; i < machine->channels.count; i++) {
        struct jm_channel *channel = &machine->channels.at[i];
        if (channel->source == source && channel->kind == kind && channel->index == package)
            return channel;
    }
    struct jm_channel *channel = jm_machine_add(machine, source, kind, package);
    if (!channel)
        return NULL;
    const struct jm_sensor *sensor = jm_sensor_find("rapl");
    channel->model.readout_count = 1;
    channel->model.readouts[0] = jm_sensor_filter(sensor, JM_ENERGY_COUNTER);
    channel->model.readouts[0].step = 0x1p-14;
    channel->model.max_watts =
        sensor->max_watts / (kind == JM_KIND_DRAM || kind == JM_KIND_IGPU ? 5 : 1);
    jm_format_into(channel->device, sizeof channel->device, devices[kind], package);
    if (kind != JM_KIND_CPU && kind != JM_KIND_DRAM && kind != JM_KIND_PLATFORM)
        jm_format_into(channel->inside, sizeof channel->inside, "cpu:%d", package);
    return channel;
}
