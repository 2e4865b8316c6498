/* Sensors in /sys/class/hwmon: ACPI's meter, Grace's and Vera's rails, some processors', and any
 * other. */
#include "sources/rapl.h"

#include "base/number.h"
#include "base/sysfs.h"
#include "sources/motion.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Some machines have hundreds of rails, and each that is read takes a thread. */
enum { MAX_OTHERS = 16 };

static const char DENIED_REMEDY[] = "An administrator can make it readable.";

struct chip {
    char directory[PATH_MAX];
    char name[48];
};

/* Over how long a sensor averages, or `otherwise` if it does not say. */
static double interval_of(const struct chip *chip, const char *sensor, double otherwise)
{
    char file[64];
    uint64_t milliseconds = 0;
    jm_format_into(file, sizeof file, "%s_average_interval", sensor);
    if (jm_sysfs_u64(chip->directory, file, &milliseconds) != 0 || milliseconds == 0)
        jm_sysfs_u64(chip->directory, "update_interval", &milliseconds);
    /* ACPI's word for an unknown value is 32 ones. */
    return milliseconds > 0 && milliseconds < UINT32_MAX ? (double)milliseconds / 1000 : otherwise;
}

/* The highest, since a cap may be raised at any time. hwmon's "max" and "crit" only set alarms. */
static double stated_limit(const struct chip *chip, const char *sensor)
{
    static const char *const limits[] = {"cap", "cap_max", "rated_max"};
    uint64_t most = 0;
    for (size_t i = 0; i < JM_COUNT_OF(limits); i++) {
        char file[64];
        uint64_t microwatts;
        jm_format_into(file, sizeof file, "%s_%s", sensor, limits[i]);
        if (jm_sysfs_u64(chip->directory, file, &microwatts) == 0 && microwatts > most &&
            microwatts / 1000 < INT32_MAX)
            most = microwatts;
    }
    return (double)most / 1e6;
}

/* `sensor` is like "power1" or "energy3". `range` is where a counter wraps, or 0. */
static int add_file(struct jm_channel *channel, int readout, const struct chip *chip,
                    const char *sensor, uint64_t range)
{
    char file[64];
    jm_format_into(file, sizeof file, "%s_input", sensor);
    if (!jm_sysfs_exists(chip->directory, file))
        jm_format_into(file, sizeof file, "%s_average", sensor);
    return jm_channel_add_file(channel, readout, chip->directory, file,
                               (struct jm_input){.counts_per_unit = 1e6, .range = range},
                               DENIED_REMEDY);
}

/* Most chips that do not tell their interval renew a reading about once a second. */
static const double USUAL_PERIOD = 1;

static int add_power(struct jm_channel *channel, const struct chip *chip, const char *sensor,
                     double usual_period)
{
    /* A meter of the whole machine can have a cap that nothing enforces. */
    if (channel->kind != JM_KIND_NODE)
        channel->limit_watts = stated_limit(chip, sensor);
    int readout = jm_channel_add_power(channel, interval_of(chip, sensor, usual_period), 1e-3);
    return add_file(channel, readout, chip, sensor, 0);
}

static int add_energy(struct jm_channel *channel, const struct chip *chip, const char *sensor)
{
    /* An ACPI meter's value has 32 bits, and acpi_power_meter.c multiplies it by 1,000. */
    bool is_acpi = jm_starts_with(sensor, "power");
    int readout =
        jm_channel_add_counter(channel, interval_of(chip, sensor, 0.1), is_acpi ? 1e-3 : 1e-6);
    return add_file(channel, readout, chip, sensor, is_acpi ? (uint64_t)1000 << 32 : 0);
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
    if (!channel)
        return -ENOMEM;
    jm_format_into(channel->inside, sizeof channel->inside, "%s", inside);
    return jm_starts_with(sensor, "energy") || strcasestr(label, "Energy In uJ")
               ? add_energy(channel, chip, sensor)
               : add_power(channel, chip, sensor, USUAL_PERIOD);
}

static struct jm_channel *find_own(const struct jm_machine *machine, enum jm_kind kind, int index)
{
    for (struct jm_channel *channel = machine->channels.at; channel < JM_END(machine->channels);
         channel++) {
        if (channel->source == &jm_hwmon_source && channel->kind == kind && channel->index == index)
            return channel;
    }
    return NULL;
}

static struct jm_channel *add_named(struct jm_machine *machine, enum jm_kind kind, int index,
                                    const char *device, const char *inside)
{
    struct jm_channel *channel = jm_machine_add(machine, &jm_hwmon_source, kind, index);
    if (channel) {
        jm_format_into(channel->device, sizeof channel->device, "%s", device);
        jm_format_into(channel->inside, sizeof channel->inside, "%s", inside);
    }
    return channel;
}

/*
 * On Grace and Vera each rail is an ACPI meter of its own, which the firmware names in several
 * ways. Some of those meters hold energy, and some only count throttling.
 */
static const struct rail {
    const char *pattern;
    enum jm_kind kind;
    const char *device;
} rails[] = {
    {"Module *Power*", JM_KIND_MODULE, "Grace module: processor, memory, GPU and regulators"},
    {"*Output Power*", JM_KIND_OTHER, ""},
    {"Grace Power*", JM_KIND_CPU, "Grace socket, memory included"},
    {"Total Power*", JM_KIND_CPU, "Grace socket, memory included"},
    {"Total Input Power*", JM_KIND_CPU, "Grace socket, memory included"},
    {"Total Energy In uJ*", JM_KIND_CPU, "Grace socket, memory included"},
    {"CPU *Power*", JM_KIND_CORES, "Grace cores"},
    {"Total CPU Energy In uJ*", JM_KIND_CORES, "Grace cores"},
    {"*Throttle*", JM_KIND_UNKNOWN, ""},
    {"*", JM_KIND_OTHER, ""},
};

/* Where a rail has both, its counter comes first and its power checks that. */
static int add_rail(struct jm_machine *machine, const struct chip *chip, const char *label,
                    int socket, bool is_energy)
{
    char inside[24] = "";
    const struct rail *rail = rails;
    while (fnmatch(rail->pattern, label, FNM_CASEFOLD) != 0)
        rail++;
    if (rail->kind == JM_KIND_UNKNOWN)
        return 0;
    if (rail->kind != JM_KIND_MODULE)
        jm_format_into(inside, sizeof inside, "%s:%d", rail->kind == JM_KIND_CPU ? "module" : "cpu",
                       socket);
    struct jm_channel *channel = find_own(machine, rail->kind, socket);
    if (rail->kind == JM_KIND_OTHER ||
        (channel &&
         (is_energy || channel->model.readout_count != 1 || !channel->model.readouts[0].counter)))
        return add_other(machine, chip, "power1", label, inside);
    if (!channel && !(channel = add_named(machine, rail->kind, socket, rail->device, inside)))
        return -ENOMEM;
    return is_energy ? add_energy(channel, chip, "power1")
                     : add_power(channel, chip, "power1", USUAL_PERIOD);
}

/* Counters are taken in a first pass over the chips, so that readings of power can yield to them.
 */
enum pass { COUNTERS, THE_REST, PASSES };

static int add_power_meter(struct jm_machine *machine, const struct chip *chip, enum pass pass)
{
    char label[96], flag[8];
    uint64_t socket;
    read_label(chip, "power1", "oem_info", label, sizeof label);
    read_label(chip, "power1", "is_battery", flag, sizeof flag);
    const char *number = strcasestr(label, "socket ");
    bool is_energy = strcasestr(label, "Energy In uJ");
    if (is_energy != (pass == COUNTERS) || strcmp(flag, "1") == 0 ||
        !jm_sysfs_exists(chip->directory, "power1_average"))
        return 0;
    if (number && jm_parse_u64(number + 7, &socket) && socket < JM_MAX_CHANNELS)
        return add_rail(machine, chip, label, (int)socket, is_energy);
    if (is_energy || find_own(machine, JM_KIND_NODE, 0))
        return add_other(machine, chip, "power1", is_energy ? label : "", "");
    struct jm_channel *node = add_named(machine, JM_KIND_NODE, 0, "whole machine (ACPI)", "");
    return node ? add_power(node, chip, "power1", USUAL_PERIOD) : -ENOMEM;
}

/* Cores whose socket has no meter stand for it. */
static int promote_lone_cores(struct jm_machine *machine)
{
    for (struct jm_channel *channel = machine->channels.at; channel < JM_END(machine->channels);
         channel++) {
        if (channel->source != &jm_hwmon_source || channel->kind != JM_KIND_CORES ||
            jm_machine_has(machine, JM_KIND_MODULE, true) ||
            jm_machine_find(machine, JM_KIND_CPU, channel->index))
            continue;
        channel->kind = JM_KIND_CPU;
        channel->flags |= JM_PARTIAL;
        channel->inside[0] = '\0';
        jm_format_into(channel->name, sizeof channel->name, "cpu:%d", channel->index);
        channel->caveat = jm_format(
            "%s measures only its cores, because the firmware has no meter for the whole socket",
            channel->name);
        if (!channel->caveat)
            return jm_out_of_memory();
    }
    return 0;
}

static int add_xgene(struct jm_machine *machine, const struct chip *chip)
{
    struct jm_channel *channel =
        add_named(machine, JM_KIND_CPU, jm_machine_next_index(machine, JM_KIND_CPU),
                  "processor and its I/O", "");
    if (!channel || add_power(channel, chip, "power1", USUAL_PERIOD) != 0)
        return -ENOMEM;
    return add_file(channel, 0, chip, "power2", 0);
}

/*
 * An EPYC's socket. The driver makes a chip for each in turn, unless ACPI describes them: then a
 * socket's number is in its UID, such as "ID01" (drivers/platform/x86/amd/hsmp in Linux).
 */
static int add_hsmp(struct jm_machine *machine, const struct chip *chip, int place)
{
    /* The firmware does not say over how long it averages, so this is only a first guess. */
    static const double PERIOD = 0.1;
    char uid[16], device[32];
    uint64_t socket;
    jm_sysfs_text(chip->directory, "device/firmware_node/uid", uid, sizeof uid);
    if (jm_starts_with(uid, "ID") && jm_parse_u64(uid + 2, &socket) && socket < JM_MAX_CHANNELS)
        place = (int)socket;
    const struct jm_channel *counted = find_own(machine, JM_KIND_CPU, place);
    if (counted && !counted->reason)
        return 0;
    jm_format_into(device, sizeof device, "package %d", place);
    struct jm_channel *channel = add_named(machine, JM_KIND_CPU, place, device, "");
    return channel ? add_power(channel, chip, "power1", PERIOD) : -ENOMEM;
}

/* zenergy is amd_energy without its need for root. */
static bool repeats_rapl(const struct chip *chip)
{
    return strcmp(chip->name, "amd_energy") == 0 || strcmp(chip->name, "zenergy") == 0;
}

static int add_sensor(struct jm_machine *machine, const struct chip *chip, const char *sensor)
{
    char label[48];
    uint64_t socket;
    read_label(chip, sensor, "label", label, sizeof label);
    if (!repeats_rapl(chip))
        return add_other(machine, chip, sensor, label, "");
    /* There is a counter for each core and then for each socket. Both drivers may be loaded. */
    if (!jm_starts_with(label, "Esocket") || !jm_parse_u64(label + 7, &socket) ||
        socket >= JM_MAX_CHANNELS || find_own(machine, JM_KIND_CPU, (int)socket))
        return 0;
    struct jm_channel *channel =
        jm_rapl_channel(machine, &jm_hwmon_source, JM_KIND_CPU, (int)socket);
    if (!channel || add_file(channel, 0, chip, sensor, 0) != 0)
        return -ENOMEM;
    /*
     * Against side channels, some versions hold each value for a random 1 to 2 s (cache_timeout in
     * zenergy.c). Finding that out takes time, so it is not done where RAPL will be used instead.
     */
    static const double LONGEST_HOLD = 2;
    const struct jm_channel *first = jm_machine_find(machine, JM_KIND_CPU, (int)socket);
    if (strcmp(chip->name, "zenergy") == 0 && !channel->reason &&
        (first == channel || first->reason) &&
        !jm_counter_keeps_moving(channel->inputs[0][0].path, NULL))
        channel->model.readouts[0].period = LONGEST_HOLD;
    return 0;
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

static bool is_anothers(const struct jm_machine *machine, const char *name)
{
    static const char *const patterns[] = {"amdgpu", "i915*", "xe", "ina3221", "BAT*", "*battery*"};
    bool taken = false;
    for (size_t i = 0; i < JM_COUNT_OF(patterns); i++)
        taken |= fnmatch(patterns[i], name, 0) == 0;
    for (size_t i = 0; i < machine->channels.count && strcmp(name, "ina238") == 0; i++)
        taken |= machine->channels.at[i].source == &jm_jetson_source;
    return taken;
}

/* Until Linux 6.14, ACPI's meter kept its files, and even its name, in its device. */
static bool find_chip(const char *hwmon, struct chip *chip)
{
    jm_format_into(chip->directory, sizeof chip->directory, "%s", hwmon);
    jm_sysfs_text(hwmon, "name", chip->name, sizeof chip->name);
    if (!chip->name[0] ||
        (strcmp(chip->name, "power_meter") == 0 && !jm_sysfs_exists(hwmon, "power1_average")))
        jm_format_into(chip->directory, sizeof chip->directory, "%s/device", hwmon);
    return chip->name[0] ||
           jm_sysfs_text(chip->directory, "name", chip->name, sizeof chip->name) == 0;
}

static int add_chips(struct jm_machine *machine, const jm_strings *hwmons, enum pass pass)
{
    struct chip chip;
    int status = 0, hsmp_sockets = 0;
    for (size_t i = 0; i < hwmons->count && status == 0; i++) {
        if (!find_chip(hwmons->at[i], &chip) || is_anothers(machine, chip.name))
            continue;
        if (strcmp(chip.name, "power_meter") == 0)
            status = add_power_meter(machine, &chip, pass);
        else if (repeats_rapl(&chip) != (pass == COUNTERS))
            continue;
        else if (strcmp(chip.name, "amd_hsmp_hwmon") == 0)
            status = add_hsmp(machine, &chip, hsmp_sockets++);
        else if (strcmp(chip.name, "apm_xgene") == 0)
            status = add_xgene(machine, &chip);
        else
            status = add_sensors(machine, &chip);
    }
    return status;
}

static int discover(struct jm_machine *machine)
{
    jm_strings hwmons = {0};
    char *directory = jm_format("%s/sys/class/hwmon", machine->root);
    int status = !directory || jm_sysfs_list(directory, "hwmon", &hwmons) == -ENOMEM
                     ? jm_out_of_memory()
                     : 0;
    free(directory);
    jm_strings_sort_by_number(&hwmons);
    for (enum pass pass = COUNTERS; pass < PASSES && status == 0; pass++)
        status = add_chips(machine, &hwmons, pass);
    jm_strings_free(&hwmons);
    return status == 0 ? promote_lone_cores(machine) : status;
}

const struct jm_source jm_hwmon_source = {
    .name = "hwmon",
    .kinds = JM_KIND_BIT(JM_KIND_CPU) | JM_KIND_BIT(JM_KIND_CORES) | JM_KIND_BIT(JM_KIND_MODULE) |
             JM_KIND_BIT(JM_KIND_NODE) | JM_KIND_BIT(JM_KIND_OTHER),
    .blocks = true,
    .discover = discover,
    .read = jm_input_read_file,
};
