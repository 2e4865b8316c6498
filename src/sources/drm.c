#include "sources/drm.h"

#include "sources/condition.h"
#include "sources/selection.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void jm_drm_free(jm_drm_cards *cards)
{
    for (size_t i = 0; i < cards->count; i++) {
        free(cards->at[i].device);
        jm_strings_free(&cards->at[i].hwmons);
    }
    free(cards->at);
}

static bool is_of_driver(const char *hwmon, const char *driver)
{
    char name[32];
    return jm_sysfs_text(hwmon, "name", name, sizeof name) == 0 && jm_starts_with(name, driver) &&
           (!name[strlen(driver)] || name[strlen(driver)] == '_');
}

/* The same device is reached from its card, its render node and each of its sensors. */
static bool is_same_place(const char *path, const char *other)
{
    char a[PATH_MAX], b[PATH_MAX];
    return strcmp(path, other) == 0 ||
           (realpath(path, a) && realpath(other, b) && strcmp(a, b) == 0);
}

static int add_hwmon(jm_drm_cards *cards, const char *device, const char *hwmon)
{
    size_t i = 0;
    while (i < cards->count && !is_same_place(cards->at[i].device, device))
        i++;
    if (i == cards->count &&
        (JM_EXTEND(*cards, i + 1) != 0 || !(cards->at[i].device = strdup(device))))
        return jm_out_of_memory();
    for (size_t h = 0; h < cards->at[i].hwmons.count; h++) {
        if (is_same_place(cards->at[i].hwmons.at[h], hwmon))
            return 0;
    }
    return jm_strings_add(&cards->at[i].hwmons, strdup(hwmon));
}

static int add_owner(jm_drm_cards *cards, const char *owner, bool is_hwmon, const char *driver)
{
    char device[PATH_MAX], directory[PATH_MAX];
    jm_strings hwmons = {0};
    jm_format_into(device, sizeof device, "%s/device", owner);
    if (is_hwmon)
        return is_of_driver(owner, driver) ? add_hwmon(cards, device, owner) : 0;
    jm_format_into(directory, sizeof directory, "%s/hwmon", device);
    int status = jm_sysfs_list(directory, "hwmon", &hwmons) == -ENOMEM ? -ENOMEM : 0;
    for (size_t h = 0; h < hwmons.count && status == 0; h++)
        status = is_of_driver(hwmons.at[h], driver) ? add_hwmon(cards, device, hwmons.at[h]) : 0;
    jm_strings_free(&hwmons);
    return status;
}

static void sort_key(const struct jm_drm_card *card, char key[PATH_MAX])
{
    const char *address = realpath(card->device, key) ? strrchr(key, '/') + 1 : "";
    if (strchr(address, ':'))
        memmove(key, address, strlen(address) + 1);
    else
        jm_format_into(key, PATH_MAX, "%08zu%s", strlen(card->device), card->device);
}

static int by_address(const void *left, const void *right)
{
    char a[PATH_MAX], b[PATH_MAX];
    sort_key(left, a);
    sort_key(right, b);
    return strcmp(a, b);
}

int jm_drm_list(const struct jm_machine *machine, const char *driver, jm_drm_cards *cards)
{
    int status = 0;
    /* A container may show only one of the two classes. */
    for (int by_hwmon = 0; by_hwmon < 2 && cards->count == 0 && status == 0; by_hwmon++) {
        char directory[PATH_MAX];
        jm_strings owners = {0};
        jm_format_into(directory, sizeof directory, "%s/sys/class/%s", machine->root,
                       by_hwmon ? "hwmon" : "drm");
        status =
            jm_sysfs_list(directory, by_hwmon ? "hwmon" : "card", &owners) == -ENOMEM ? -ENOMEM : 0;
        for (size_t i = 0; i < owners.count && status == 0; i++)
            status = add_owner(cards, owners.at[i], by_hwmon, driver);
        jm_strings_free(&owners);
    }
    if (status == 0 && cards->count > 1)
        qsort(cards->at, cards->count, sizeof *cards->at, by_address);
    return status;
}

struct jm_channel *jm_drm_add(struct jm_machine *machine, const struct jm_source *source,
                              enum jm_kind kind, const struct jm_drm_card *card, const char *maker)
{
    char text[96];
    struct jm_channel *channel =
        jm_machine_add(machine, source, kind, jm_machine_next_index(machine, kind));
    if (!channel)
        return NULL;
    jm_sysfs_text(card->device, "power/runtime_status", text, sizeof text);
    if (strcmp(text, "suspended") == 0 && !jm_selection_names(machine->options.channels, channel)) {
        jm_format_into(channel->device, sizeof channel->device, "%s GPU", maker);
        return jm_channel_refuse_asleep(channel) == 0 ? channel : NULL;
    }
    if (jm_sysfs_text(card->device, "product_name", text, sizeof text) == 0 && *text)
        jm_format_into(channel->device, sizeof channel->device, "%s", text);
    else
        jm_format_into(channel->device, sizeof channel->device, "%s GPU", maker);
    return channel;
}

static double hwmon_value(const char *directory, const char *name, double scale)
{
    uint64_t value;
    return jm_sysfs_u64(directory, name, &value) == 0 ? scale * (double)value : NAN;
}

void jm_drm_inspect(const struct jm_channel *channel, struct jm_condition *condition)
{
    char hwmon[PATH_MAX];
    const char *path = channel->inputs[channel->model.readout_count - 1][0].path;
    if (!path || !strrchr(path, '/'))
        return;
    jm_format_into(hwmon, sizeof hwmon, "%.*s", (int)(strrchr(path, '/') - path), path);
    condition->celsius = fmax(condition->celsius, hwmon_value(hwmon, "temp1_input", 1e-3));
    condition->core_hertz = hwmon_value(hwmon, "freq1_input", 1);
    condition->memory_hertz = hwmon_value(hwmon, "freq2_input", 1);
    /* AMD's name, and Intel's. */
    condition->limit_watts =
        fmax(hwmon_value(hwmon, "power1_cap", 1e-6), hwmon_value(hwmon, "power1_max", 1e-6));
}
