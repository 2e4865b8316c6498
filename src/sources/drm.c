#include "sources/drm.h"

#include "base/number.h"
#include "base/read_log.h"
#include "sources/condition.h"
#include "sources/selection.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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
    struct stat a, b;
    return strcmp(path, other) == 0 || (stat(path, &a) == 0 && stat(other, &b) == 0 &&
                                        a.st_dev == b.st_dev && a.st_ino == b.st_ino);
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

/* A directory that is missing is empty. */
static int list_below(const char *parent, const char *name, const char *prefix, jm_strings *paths)
{
    char *directory = jm_format("%s/%s", parent, name);
    bool failed = !directory || jm_sysfs_list(directory, prefix, paths) == -ENOMEM;
    free(directory);
    return failed ? jm_out_of_memory() : 0;
}

static int add_owner(jm_drm_cards *cards, const char *owner, bool is_hwmon, const char *driver)
{
    jm_strings hwmons = {0};
    char *device = jm_format("%s/device", owner);
    int status = !device    ? jm_out_of_memory()
                 : is_hwmon ? jm_strings_add(&hwmons, strdup(owner))
                            : list_below(device, "hwmon", "hwmon", &hwmons);
    for (size_t h = 0; device && h < hwmons.count && status == 0; h++)
        status = is_of_driver(hwmons.at[h], driver) ? add_hwmon(cards, device, hwmons.at[h]) : 0;
    jm_strings_free(&hwmons);
    free(device);
    return status;
}

static void find_address(struct jm_drm_card *card)
{
    static const char key[] = "PCI_SLOT_NAME=";
    char uevent[512], *real = realpath(card->device, NULL);
    jm_sysfs_note_trouble(real ? 0 : errno);
    jm_sysfs_text(card->device, "uevent", uevent, sizeof uevent);
    const char *slot = strstr(uevent, key), *name = real ? strrchr(real, '/') + 1 : "";
    name = strchr(name, ':') ? name : slot ? slot + strlen(key) : "";
    jm_format_into(card->address, sizeof card->address, "%.*s", (int)strcspn(name, "\n"), name);
    free(real);
}

static void take_render_node(struct jm_drm_card *card, const char *node)
{
    uint64_t minor;
    if (jm_parse_u64(strrchr(node, '/') + strlen("/renderD"), &minor) && minor <= INT_MAX)
        card->render_minor = (int)minor;
}

/* The device lists its render node, and the class's render nodes lead to their devices. */
static int find_render_node(const char *root, struct jm_drm_card *card)
{
    jm_strings nodes = {0};
    card->render_minor = -1;
    int status = list_below(card->device, "drm", "renderD", &nodes);
    if (nodes.count > 0) {
        take_render_node(card, nodes.at[0]);
        jm_read_log_text(nodes.at[0], "");
    } else if (status == 0) {
        status = list_below(root, "sys/class/drm", "renderD", &nodes);
    }
    for (size_t i = 0; i < nodes.count && card->render_minor < 0 && status == 0; i++) {
        char *device = jm_format("%s/device", nodes.at[i]);
        if (!device)
            status = jm_out_of_memory();
        else if (is_same_place(device, card->device))
            take_render_node(card, nodes.at[i]);
        free(device);
    }
    jm_strings_free(&nodes);
    return status;
}

static int by_address(const void *left, const void *right)
{
    const struct jm_drm_card *a = left, *b = right;
    int order = strcmp(a->address, b->address);
    return order != 0 ? order : strverscmp(a->device, b->device);
}

int jm_drm_list(const struct jm_machine *machine, const char *driver, jm_drm_cards *cards)
{
    int status = 0;
    /* A container may show only one of the two classes. */
    for (int by_hwmon = 0; by_hwmon < 2 && cards->count == 0 && status == 0; by_hwmon++) {
        jm_strings owners = {0};
        status = list_below(machine->root, by_hwmon ? "sys/class/hwmon" : "sys/class/drm",
                            by_hwmon ? "hwmon" : "card", &owners);
        for (size_t i = 0; i < owners.count && status == 0; i++)
            status = add_owner(cards, owners.at[i], by_hwmon, driver);
        jm_strings_free(&owners);
    }
    for (size_t i = 0; i < cards->count && status == 0; i++) {
        find_address(&cards->at[i]);
        status = find_render_node(machine->root, &cards->at[i]);
    }
    if (status == 0 && cards->count > 1)
        qsort(cards->at, cards->count, sizeof *cards->at, by_address);
    return status;
}

static double hwmon_value(const char *directory, const char *name, double scale)
{
    uint64_t value;
    return jm_sysfs_u64(directory, name, &value) == 0 ? scale * (double)value : NAN;
}

/* The first of these files that holds more than 0, which stands for none. NaN if there is none. */
static double first_value(const char *directory, const char *const *names, double scale)
{
    for (; *names; names++) {
        double value = hwmon_value(directory, *names, scale);
        if (!isnan(value) && value > 0)
            return value;
    }
    return NAN;
}

/* The highest that the card states, since the one in force may be raised at any time. */
static double stated_limit(const struct jm_drm_card *card)
{
    static const char *const limits[] = {"cap", "cap_max", "max", "rated_max", "crit"};
    double watts = 0;
    for (size_t h = 0; h < card->hwmons.count; h++) {
        for (size_t i = 0; i < 2 * JM_COUNT_OF(limits); i++) {
            char name[32];
            jm_format_into(name, sizeof name, "power%zu_%s", 1 + i % 2, limits[i / 2]);
            watts = fmax(watts, hwmon_value(card->hwmons.at[h], name, 1e-6));
        }
    }
    return watts;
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
    channel->limit_watts = stated_limit(card);
    return channel;
}

void jm_drm_inspect(const struct jm_channel *channel, struct jm_condition *condition)
{
    /* An MI300 has no edge sensor (amdgpu_pm.c), and xe's first is its package's, number 2. */
    static const char *const temperatures[] = {"temp1_input", "temp2_input", NULL};
    /* AMD's name, and Intel's for the card and for its package. */
    static const char *const limits[] = {"power1_cap", "power1_max", "power2_max", NULL};
    char hwmon[PATH_MAX];
    const char *path = channel->inputs[channel->model.readout_count - 1][0].path;
    if (!path || !strrchr(path, '/'))
        return;
    jm_format_into(hwmon, sizeof hwmon, "%.*s", (int)(strrchr(path, '/') - path), path);
    condition->celsius = fmax(condition->celsius, first_value(hwmon, temperatures, 1e-3));
    condition->core_hertz = hwmon_value(hwmon, "freq1_input", 1);
    condition->memory_hertz = hwmon_value(hwmon, "freq2_input", 1);
    condition->limit_watts = first_value(hwmon, limits, 1e-6);
}
