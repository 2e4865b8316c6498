#include "sources/condition.h"

#include "base/sysfs.h"

#include <limits.h>
#include <math.h>
#include <string.h>

static void add_processor(const char *root, struct jm_condition *condition)
{
    char directory[PATH_MAX], name[16];
    jm_strings chips = {0};
    uint64_t value;
    jm_format_into(directory, sizeof directory, "%s/sys/class/hwmon", root);
    jm_sysfs_list(directory, "hwmon", &chips);
    for (size_t i = 0; i < chips.count; i++) {
        jm_sysfs_text(chips.at[i], "name", name, sizeof name);
        if ((strcmp(name, "coretemp") == 0 || strcmp(name, "k10temp") == 0) &&
            jm_sysfs_u64(chips.at[i], "temp1_input", &value) == 0)
            condition->celsius = fmax(condition->celsius, (double)value / 1000);
    }
    jm_strings_free(&chips);
    if (jm_sysfs_u64(root, "sys/devices/system/cpu/cpu0/thermal_throttle/package_throttle_count",
                     &value) == 0)
        condition->throttle_events = value;
}

struct jm_condition jm_machine_condition(const struct jm_machine *machine, jm_channel_set channels)
{
    struct jm_condition condition = {
        .celsius = NAN, .core_hertz = NAN, .memory_hertz = NAN, .limit_watts = NAN};
    bool has_processor = channels == 0;
    JM_FOR_EACH_CHANNEL (c, channels) {
        const struct jm_channel *channel = &machine->channels.at[c];
        has_processor |= channel->kind != JM_KIND_GPU;
        if (channel->source->inspect)
            channel->source->inspect(channel, &condition);
    }
    if (has_processor && machine->root)
        add_processor(machine->root, &condition);
    return condition;
}
