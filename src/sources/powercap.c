/* RAPL through /sys/class/powercap. */
#include "sources/rapl.h"

#include "base/number.h"
#include "base/sysfs.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char DENIED_REMEDY[] =
    "Only root may read it since Linux 5.10. `joulemark sensors --udev-rule` prints a rule with "
    "which an administrator can allow a group.";

static const char CONTAINER_REMEDY[] =
    "In a container, mount the host's /sys somewhere (-v /sys:/host/sys:ro) and set "
    "JOULEMARK_SYSROOT to its parent (/host).";

struct zone {
    const char *path;
    const char *id; /* such as "intel-rapl:0:1" */
    char name[48];
    bool known;
    enum jm_kind kind;
    int package, die;
};

static const char *base_name(const char *path)
{
    return strrchr(path, '/') + 1;
}

/* Zones are linked from the class directory, or only nested in their control type, or both. */
static int list_zones(const char *directory, jm_strings *paths)
{
    int status = jm_sysfs_list(directory, "intel-rapl", paths);
    for (size_t i = 0; i < paths->count && status == 0; i++) {
        char prefix[64];
        const char *id = base_name(paths->at[i]);
        jm_format_into(prefix, sizeof prefix, "%s:", id);
        if (strchr(id, ':') == strrchr(id, ':') &&
            jm_sysfs_list(paths->at[i], prefix, paths) == -ENOMEM)
            status = -ENOMEM;
    }
    return status;
}

static bool parse_package(struct zone *zone, const char *name)
{
    uint64_t package, die = 0;
    const char *rest = jm_starts_with(name, "package-") ? jm_scan_u64(name + 8, &package) : NULL;
    if (rest && jm_starts_with(rest, "-die-"))
        rest = jm_scan_u64(rest + 5, &die);
    if (!rest || *rest || package > INT_MAX || die > INT_MAX)
        return false;
    zone->package = (int)package;
    zone->die = (int)die;
    return true;
}

/* A zone is known by its name, and its package by its parent's: the numbers in ids mean nothing. */
static void identify(struct zone *zone, const struct zone *zones, size_t count, bool amd)
{
    uint64_t number = 0;
    if (parse_package(zone, zone->name))
        zone->kind = JM_KIND_CPU;
    else if (strcmp(zone->name, "dram") == 0)
        zone->kind = JM_KIND_DRAM;
    else if (strcmp(zone->name, "core") == 0)
        zone->kind = amd ? JM_KIND_CORE : JM_KIND_CORES;
    else if (strcmp(zone->name, "uncore") == 0)
        zone->kind = JM_KIND_IGPU;
    else if (strcmp(zone->name, "psys") == 0 ||
             (jm_starts_with(zone->name, "psys-") && jm_parse_u64(zone->name + 5, &number)))
        zone->kind = JM_KIND_PLATFORM;
    else
        return;
    zone->known = true;
    if (zone->kind == JM_KIND_PLATFORM)
        zone->package = (int)(number % JM_MAX_CHANNELS);
    if (zone->kind == JM_KIND_CPU || zone->kind == JM_KIND_PLATFORM)
        return;
    size_t parent_length = (size_t)(strrchr(zone->id, ':') - zone->id);
    int earlier_of_its_kind = 0;
    for (const struct zone *other = zones; other < zones + count; other++) {
        if (strlen(other->id) == parent_length &&
            strncmp(other->id, zone->id, parent_length) == 0 && parse_package(zone, other->name))
            return;
        earlier_of_its_kind += other < zone && other->kind == zone->kind &&
                               strncmp(other->id, zone->id, parent_length + 1) == 0;
    }
    zone->package = earlier_of_its_kind;
}

static bool is_mmio(const struct zone *zone)
{
    return jm_starts_with(zone->id, "intel-rapl-mmio");
}

static bool is_alias(const struct zone *zone, const struct zone *zones, size_t count, bool amd)
{
    for (const struct zone *other = zones; other < zones + count; other++) {
        if (other == zone || !other->known || other->kind != zone->kind ||
            other->package != zone->package)
            continue;
        if (is_mmio(zone) != is_mmio(other) ? is_mmio(zone)
                                            : other < zone && (amd || other->die == zone->die))
            return true;
    }
    return false;
}

static int add_zone(struct jm_machine *machine, const struct zone *zone)
{
    struct jm_channel *channel =
        jm_rapl_channel(machine, &jm_powercap_source, zone->kind, zone->package);
    if (!channel)
        return -ENOMEM;
    struct jm_input input = {.counts_per_unit = 1e6};
    if (jm_sysfs_u64(zone->path, "max_energy_range_uj", &input.range) != 0)
        input.range = 0;
    /* The range is what the last of the hardware's 2^32 steps shows. */
    uint64_t step_nj =
        input.range < (uint64_t)1 << 53 ? (input.range * 1000 + UINT32_MAX / 2) / UINT32_MAX : 0;
    if (step_nj >= 1000 && step_nj * UINT32_MAX / 1000 == input.range) {
        channel->unit_joules = 1e-9 * (double)step_nj;
        input.step_thousandths = step_nj;
    }
    return jm_channel_add_file(channel, 0, zone->path, "energy_uj", input, DENIED_REMEDY);
}

static int add_zones(struct jm_machine *machine, const jm_strings *paths, struct zone *zones)
{
    const char *unreachable = NULL;
    size_t count = 0;
    for (size_t i = 0; i < paths->count; i++) {
        struct zone zone = {.path = paths->at[i], .id = base_name(paths->at[i])};
        bool seen = !strchr(zone.id, ':');
        for (size_t k = 0; k < count; k++)
            seen |= strcmp(zones[k].id, zone.id) == 0;
        if (!seen && jm_sysfs_text(zone.path, "name", zone.name, sizeof zone.name) == 0)
            zones[count++] = zone;
        else if (!seen && !unreachable)
            unreachable = zone.path;
    }
    bool amd = count > 0 && jm_rapl_is_amd(machine);
    for (size_t i = 0; i < count; i++) {
        identify(&zones[i], zones, count, amd);
        zones[i].known &= jm_sysfs_exists(zones[i].path, "energy_uj");
    }
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++) {
        if (zones[i].known && !is_alias(&zones[i], zones, count, amd))
            status = add_zone(machine, &zones[i]);
    }
    if (status != 0 || count > 0 || !unreachable)
        return status;
    struct jm_channel *channel = jm_rapl_channel(machine, &jm_powercap_source, JM_KIND_CPU, 0);
    return channel
               ? jm_channel_refuse(
                     channel, CONTAINER_REMEDY,
                     "%s is a broken link, as it is when a container hides its target", unreachable)
               : -ENOMEM;
}

static int discover(struct jm_machine *machine)
{
    char directory[PATH_MAX];
    jm_strings paths = {0};
    jm_format_into(directory, sizeof directory, "%s/sys/class/powercap", machine->root);
    size_t channels_before = machine->channels.count;
    int status = list_zones(directory, &paths) == -ENOMEM ? -ENOMEM : 0;
    struct zone *zones = calloc(paths.count + 1, sizeof *zones);
    if (status == 0)
        status = zones ? add_zones(machine, &paths, zones) : jm_out_of_memory();
    free(zones);
    jm_strings_free(&paths);
    if (status != 0 || machine->channels.count > channels_before)
        return status;
    return jm_machine_explain(machine, &jm_powercap_source,
                              "Most virtual machines have no RAPL. On Intel or AMD hardware, try "
                              "`modprobe intel_rapl_msr`. In a container, set JOULEMARK_SYSROOT.",
                              "no RAPL zones in %s", directory);
}

const struct jm_source jm_powercap_source = {
    .name = "powercap",
    .kinds = JM_RAPL_KINDS,
    .discover = discover,
    .read = jm_input_read_file,
};
