/* The batteries of a laptop, whose drain is the whole machine's while they discharge. */
#include "sources/source.h"

#include "base/number.h"
#include "base/sysfs.h"

#include <limits.h>
#include <math.h>
#include <string.h>

/* Firmware takes seconds between updates, and does not say how many. */
static const double USUAL_PERIOD = 2;

struct supply {
    double watts;
    size_t batteries;
    bool on_mains, surely_discharging;
};

/* Some drivers give a drain as negative. */
static double read_number(const char *directory, const char *file)
{
    char text[32];
    double value;
    return jm_sysfs_text(directory, file, text, sizeof text) == 0 && jm_parse_double(text, &value)
               ? value
               : NAN;
}

static bool says(const char *directory, const char *file, const char *word)
{
    char text[32];
    return jm_sysfs_text(directory, file, text, sizeof text) == 0 && strcmp(text, word) == 0;
}

static void add_supply(struct supply *supply, const char *directory)
{
    char status[32];
    /* A mouse has a battery too. */
    if (!says(directory, "type", "Battery") || says(directory, "scope", "Device"))
        return;
    double watts = read_number(directory, "power_now") * 1e-6;
    if (isnan(watts))
        watts =
            read_number(directory, "current_now") * read_number(directory, "voltage_now") * 1e-12;
    if (isnan(watts))
        return;
    jm_sysfs_text(directory, "status", status, sizeof status);
    bool discharging = *status ? strcmp(status, "Discharging") == 0 : watts < 0;
    supply->batteries++;
    supply->watts += discharging || !*status ? fabs(watts) : 0;
    supply->surely_discharging |= discharging;
    supply->on_mains |= strcmp(status, "Charging") == 0;
}

/*
 * A weak charger leaves the battery discharging, but by less than the machine draws. Its type may
 * be Mains, Wireless or one of many for USB, and 2 is online too (sysfs-class-power in Linux).
 */
static bool feeds_machine(const char *directory)
{
    uint64_t online;
    return !says(directory, "type", "Battery") && !says(directory, "scope", "Device") &&
           jm_sysfs_u64(directory, "online", &online) == 0 && online > 0;
}

static int survey(const char *directory, struct supply *supply)
{
    jm_strings supplies = {0};
    int status = jm_sysfs_list(directory, "", &supplies);
    *supply = (struct supply){0};
    for (size_t i = 0; i < supplies.count; i++) {
        add_supply(supply, supplies.at[i]);
        supply->on_mains |= feeds_machine(supplies.at[i]);
    }
    jm_strings_free(&supplies);
    supply->on_mains |= !(supply->watts > 0 && supply->watts < 1e4);
    return status == -ENOMEM ? status : 0;
}

static int read_input(struct jm_input *input, uint64_t *count)
{
    struct supply supply;
    int status = survey(input->path, &supply);
    if (status != 0 || supply.on_mains)
        return status != 0 ? status
                           : jm_fail(EIO, "the machine no longer runs on its battery alone");
    *count = (uint64_t)llround(supply.watts * 1e6);
    return 0;
}

static int discover(struct jm_machine *machine)
{
    char directory[PATH_MAX];
    struct supply supply;
    jm_format_into(directory, sizeof directory, "%s/sys/class/power_supply", machine->root);
    int status = survey(directory, &supply);
    if (status != 0 || supply.batteries == 0)
        return status;
    if (supply.on_mains)
        return jm_machine_explain(machine, &jm_battery_source,
                                  "Unplug the charger to measure the whole machine.",
                                  "the machine is not running on its battery alone");
    struct jm_channel *channel = jm_machine_add(machine, &jm_battery_source, JM_KIND_BATTERY, 0);
    struct jm_input input = {.path = channel ? strdup(directory) : NULL, .counts_per_unit = 1e6};
    if (!input.path)
        return jm_out_of_memory();
    jm_format_into(channel->device, sizeof channel->device, "%s",
                   supply.surely_discharging ? "whole machine" : "may be charging or discharging");
    channel->unverified = !supply.surely_discharging;
    return jm_channel_add_input(channel, jm_channel_add_power(channel, USUAL_PERIOD, 1e-3), input);
}

const struct jm_source jm_battery_source = {
    .name = "battery",
    .kinds = JM_KIND_BIT(JM_KIND_BATTERY),
    .blocks = true,
    .discover = discover,
    .read = read_input,
};
