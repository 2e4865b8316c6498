/* Sensors in /sys/class/hwmon: ACPI's meter, Grace's rails, some processors', and any other. */
#include "sources/rapl.h"

#include "base/number.h"
#include "base/sysfs.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

/* Some machines have hundreds of rails, and each that is read takes a thread. */
enum { MAX_OTHERS = 16 };

static const char DENIED_REMEDY[] = "An administrator can make it readable.";

struct chip {
    char directory[PATH_MAX];
    char name[48];
};

static double interval_of(const struct chip *chip, const char *sensor)
{
    char file[64];
    uint64_t milliseconds = 0;
    jm_format_into(file, sizeof file, "%s_average_interval", sensor);
    if (jm_sysfs_u64(chip->directory, file, &milliseconds) != 0 || milliseconds == 0)
        jm_sysfs_u64(chip->directory, "update_interval", &milliseconds);
    return milliseconds > 0 && milliseconds < 60000 ? (double)milliseconds / 1000 : 1;
}

/* `sensor` is like "power1" or "energy3". */
static int add_file(struct jm_channel *channel, const struct chip *chip, const char *sensor)
{
    char file[64];
    if (!channel)
        return -ENOMEM;
    jm_format_into(file, sizeof file, "%s_input", sensor);
    if (!jm_sysfs_exists(chip->directory, file))
        jm_format_into(file, sizeof file, "%s_average", sensor);
    if (channel->model.readout_count == 0 && jm_starts_with(sensor, "energy"))
        jm_channel_add_counter(channel, jm_min(interval_of(chip, sensor), 0.1), 1e-6);
    else if (channel->model.readout_count == 0)
        jm_channel_add_power(channel, interval_of(chip, sensor), 1e-3);
    return jm_channel_add_file(channel, 0, chip->directory, file,
                               (struct jm_input){.counts_per_unit = 1e6}, DENIED_REMEDY);
}

static void read_label(const struct chip *chip, const char *sensor, const char *suffix, char *label,
                       size_t size)
{
    char file[64];
    jm_format_into(file, sizeof file, "%s_%s", sensor, suffix);
    jm_sysfs_text(chip->directory, file, label, size);
}

static int add_other(struct jm_machine *machine, const struct chip *chip, const char *sensor,
                     const char *label, const char *inside)
{
    if (jm_machine_next_index(machine, JM_KIND_OTHER) >= MAX_OTHERS)
        return 0;
    struct jm_channel *channel =
        jm_machine_add_other(machine, &jm_hwmon_source, chip->name, *label ? label : sensor);
    if (channel)
        jm_format_into(channel->inside, sizeof channel->inside, "%s", inside);
    return add_file(channel, chip, sensor);
}

static int add_named(struct jm_machine *machine, const struct chip *chip, enum jm_kind kind,
                     int index, const char *device, const char *inside)
{
    struct jm_channel *channel = jm_machine_add(machine, &jm_hwmon_source, kind, index);
    if (channel) {
        jm_format_into(channel->device, sizeof channel->device, "%s", device);
        jm_format_into(channel->inside, sizeof channel->inside, "%s", inside);
    }
    return add_file(channel, chip, "power1");
}

/* On Grace each rail is a meter of its own. Firmware has two ways of naming them. */
static const struct grace_rail {
    const char *pattern;
    enum jm_kind kind;
    const char *device;
} grace_rails[] = {
    {"Module Power*", JM_KIND_MODULE, "Grace module: processor, memory, GPU and regulators"},
    {"Grace Power*", JM_KIND_CPU, "Grace socket, memory included"},
    {"Total Power*", JM_KIND_CPU, "Grace socket, memory included"},
    {"CPU *Power*", JM_KIND_CORES, "Grace cores"},
    {"*", JM_KIND_OTHER, ""},
};

static int add_power_meter(struct jm_machine *machine, const struct chip *chip)
{
    char label[96], flag[8], inside[24] = "";
    uint64_t socket;
    read_label(chip, "power1", "oem_info", label, sizeof label);
    read_label(chip, "power1", "is_battery", flag, sizeof flag);
    const char *number = strcasestr(label, "socket ");
    if (strcmp(flag, "1") == 0 || !jm_sysfs_exists(chip->directory, "power1_average"))
        return 0;
    if (!number || !jm_parse_u64(number + 7, &socket) || socket >= JM_MAX_CHANNELS) {
        struct jm_channel *node = jm_machine_find(machine, JM_KIND_NODE, 0);
        return node && node->source == &jm_hwmon_source
                   ? add_other(machine, chip, "power1", "", "")
                   : add_named(machine, chip, JM_KIND_NODE, 0, "whole machine (ACPI)", "");
    }
    const struct grace_rail *rail = grace_rails;
    while (fnmatch(rail->pattern, label, 0) != 0)
        rail++;
    if (rail->kind != JM_KIND_MODULE)
        jm_format_into(inside, sizeof inside, "%s:%d", rail->kind == JM_KIND_CPU ? "module" : "cpu",
                       (int)socket);
    return rail->kind == JM_KIND_OTHER
               ? add_other(machine, chip, "power1", label, inside)
               : add_named(machine, chip, rail->kind, (int)socket, rail->device, inside);
}

static int add_xgene(struct jm_machine *machine, const struct chip *chip)
{
    int status = add_named(machine, chip, JM_KIND_CPU, jm_machine_next_index(machine, JM_KIND_CPU),
                           "processor and its I/O", "");
    return status == 0
               ? add_file(&machine->channels.at[machine->channels.count - 1], chip, "power2")
               : status;
}

static int add_sensor(struct jm_machine *machine, const struct chip *chip, const char *sensor)
{
    char label[48];
    uint64_t socket;
    read_label(chip, sensor, "label", label, sizeof label);
    if (strcmp(chip->name, "amd_energy") != 0)
        return add_other(machine, chip, sensor, label, "");
    /* These are RAPL's counters again, one for each core and then for each socket. */
    if (!jm_starts_with(label, "Esocket") || !jm_parse_u64(label + 7, &socket) ||
        socket >= JM_MAX_CHANNELS)
        return 0;
    return add_file(jm_rapl_channel(machine, &jm_hwmon_source, JM_KIND_CPU, (int)socket), chip,
                    sensor);
}

static int add_sensors(struct jm_machine *machine, const struct chip *chip)
{
    jm_strings files = {0};
    char last[32] = "";
    int status = jm_sysfs_list(chip->directory, "energy", &files) == -ENOMEM ||
                         jm_sysfs_list(chip->directory, "power", &files) == -ENOMEM
                     ? -ENOMEM
                     : 0;
    for (size_t i = 0; i < files.count && status == 0; i++) {
        char sensor[sizeof last];
        const char *file = strrchr(files.at[i], '/') + 1, *suffix = strchr(file, '_');
        if (!suffix || (strcmp(suffix, "_input") != 0 && strcmp(suffix, "_average") != 0))
            continue;
        jm_format_into(sensor, sizeof sensor, "%.*s", (int)(suffix - file), file);
        if (strcmp(sensor, last) != 0)
            status = add_sensor(machine, chip, sensor);
        memcpy(last, sensor, sizeof last);
    }
    jm_strings_free(&files);
    return status;
}

static int add_chip(struct jm_machine *machine, const char *hwmon)
{
    static const char *const others_own[] = {"amdgpu",  "i915*", "xe",
                                             "ina3221", "BAT*",  "*battery*"};
    struct chip chip;
    /* Until Linux 6.14, ACPI's meter kept its files, and even its name, in its device. */
    jm_format_into(chip.directory, sizeof chip.directory, "%s", hwmon);
    jm_sysfs_text(hwmon, "name", chip.name, sizeof chip.name);
    if (!chip.name[0] ||
        (strcmp(chip.name, "power_meter") == 0 && !jm_sysfs_exists(hwmon, "power1_average")))
        jm_format_into(chip.directory, sizeof chip.directory, "%s/device", hwmon);
    if (!chip.name[0] && jm_sysfs_text(chip.directory, "name", chip.name, sizeof chip.name) != 0)
        return 0;
    for (size_t i = 0; i < JM_COUNT_OF(others_own); i++) {
        if (fnmatch(others_own[i], chip.name, 0) == 0)
            return 0;
    }
    if (strcmp(chip.name, "power_meter") == 0)
        return add_power_meter(machine, &chip);
    return strcmp(chip.name, "apm_xgene") == 0 ? add_xgene(machine, &chip)
                                               : add_sensors(machine, &chip);
}

static int discover(struct jm_machine *machine)
{
    char directory[PATH_MAX];
    jm_strings chips = {0};
    jm_format_into(directory, sizeof directory, "%s/sys/class/hwmon", machine->root);
    int status = jm_sysfs_list(directory, "hwmon", &chips) == -ENOMEM ? -ENOMEM : 0;
    for (size_t i = 0; i < chips.count && status == 0; i++)
        status = add_chip(machine, chips.at[i]);
    jm_strings_free(&chips);
    return status;
}

const struct jm_source jm_hwmon_source = {
    .name = "hwmon",
    .kinds = JM_KIND_BIT(JM_KIND_CPU) | JM_KIND_BIT(JM_KIND_CORES) | JM_KIND_BIT(JM_KIND_MODULE) |
             JM_KIND_BIT(JM_KIND_NODE) | JM_KIND_BIT(JM_KIND_OTHER),
    .blocks = true,
    .discover = discover,
    .read = jm_input_read_file,
};
