/*
 * ROCm numbers devices in three steps. It takes the nodes of the kernel's compute driver, KFD,
 * whose render node it can open (libhsakmt's topology.c), which is how cgroups and containers hand
 * out cards. ROCR_VISIBLE_DEVICES picks from those (amd_filter_device.cpp). HIP_VISIBLE_DEVICES, or
 * else CUDA_VISIBLE_DEVICES, picks from the rest (rocdevice.cpp).
 */
#include "sources/rocm.h"

#include "base/number.h"
#include "base/read_log.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A card, or a partition of one. */
struct device {
    size_t card; /* beyond the cards if it is none of them */
    int render_minor;
    int error;     /* of opening the render node */
    size_t number; /* that ROCm gives it, or NO_NUMBER */
    size_t new_number;
    char uuid[24]; /* "" if unknown */
};

#define NO_NUMBER SIZE_MAX

typedef JM_ARRAY(struct device) devices;

/* A sysfs file holds at most a page. */
enum { PAGE_BYTES = 4096 };

/* Not noted in the record of a machine, which must hold no unique id. */
static int read_privately(const char *directory, const char *name, char *text, size_t size)
{
    char *path = jm_format("%s/%s", directory, name);
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);
    int status = length < 0 ? jm_sysfs_note_trouble(path ? errno : ENOMEM) : 0;
    text[length < 0 ? 0 : length] = '\0';
    if (fd >= 0)
        close(fd);
    free(path);
    return status;
}

/* The number on the line "name number", or 0. */
static uint64_t property(const char *text, const char *name)
{
    uint64_t value;
    for (const char *at = text; (at = strstr(at, name)); at++) {
        const char *rest = at + strlen(name);
        if ((at == text || at[-1] == '\n') && jm_starts_with(rest, " "))
            return jm_scan_u64(rest + 1, &value) ? value : 0;
    }
    return 0;
}

static void note_properties(const char *node, const char *text)
{
    static const char *const names[] = {"drm_render_minor", "domain", "location_id"};
    char *path = jm_read_log_is_on() ? jm_format("%s/properties", node) : NULL, line[48];
    for (size_t i = 0; i < JM_COUNT_OF(names) && path; i++) {
        jm_format_into(line, sizeof line, "%s %" PRIu64, names[i], property(text, names[i]));
        jm_read_log_text(path, line);
    }
    free(path);
}

/*
 * A partition has a render node of its own, which sysfs does not tie to the card. Its location is
 * the card's, with its own number for the PCI function (kfd_topology.c).
 */
static size_t card_of(const jm_drm_cards *cards, int render_minor, const char *properties)
{
    char slot[sizeof cards->at->address];
    uint64_t location = property(properties, "location_id");
    jm_format_into(slot, sizeof slot, "%04" PRIx64 ":%02x:%02x.", property(properties, "domain"),
                   (unsigned)(location >> 8 & 0xFF), (unsigned)(location >> 3 & 0x1F));
    size_t found = cards->count;
    for (size_t i = 0; i < cards->count; i++) {
        if (cards->at[i].render_minor == render_minor)
            return i;
        if (found == cards->count && jm_starts_with(cards->at[i].address, slot))
            found = i;
    }
    return found;
}

static int add_node(const jm_drm_cards *cards, const char *node, char *text, devices *list)
{
    /* A cgroup that withholds a node makes its properties unreadable too. */
    if (read_privately(node, "properties", text, PAGE_BYTES) != 0)
        return 0;
    note_properties(node, text);
    uint64_t minor = property(text, "drm_render_minor"), id = property(text, "unique_id");
    if (minor == 0 || minor > INT_MAX)
        return 0;
    struct device device = {.card = card_of(cards, (int)minor, text), .render_minor = (int)minor};
    if (id != 0)
        jm_format_into(device.uuid, sizeof device.uuid, "GPU-%016" PRIx64, id);
    return JM_APPEND(*list, device);
}

static int list_kfd_nodes(const char *root, const jm_drm_cards *cards, devices *list)
{
    static const char *const parents[] = {"class", "devices/virtual"};
    jm_strings nodes = {0};
    char *text = malloc(PAGE_BYTES);
    int status = text ? 0 : jm_out_of_memory();
    for (size_t i = 0; i < JM_COUNT_OF(parents) && nodes.count == 0 && status == 0; i++) {
        char *directory = jm_format("%s/sys/%s/kfd/kfd/topology/nodes", root, parents[i]);
        if (!directory || jm_sysfs_list(directory, "", &nodes) == -ENOMEM)
            status = jm_out_of_memory();
        free(directory);
    }
    jm_strings_sort_by_number(&nodes);
    for (size_t i = 0; i < nodes.count && status == 0; i++)
        status = add_node(cards, nodes.at[i], text, list);
    jm_strings_free(&nodes);
    free(text);
    return status;
}

/* Cards that KFD does not list follow by PCI address, which is the order that it usually has. */
static int add_unlisted_cards(const jm_drm_cards *cards, devices *list)
{
    int status = 0;
    for (size_t card = 0; card < cards->count && status == 0; card++) {
        struct device device = {.card = card, .render_minor = cards->at[card].render_minor};
        char id[17];
        size_t i = 0;
        while (i < list->count && list->at[i].card != card)
            i++;
        if (i < list->count)
            continue;
        if (read_privately(cards->at[card].device, "unique_id", id, sizeof id) == 0 && *id)
            jm_format_into(device.uuid, sizeof device.uuid, "GPU-%s", id);
        status = JM_APPEND(*list, device);
    }
    return status;
}

/* Opening the node would wake a sleeping card. Asking for access passes through cgroups too. */
static int try_render_node(const char *directory, int minor)
{
    char path[PATH_MAX];
    jm_format_into(path, sizeof path, "%s/renderD%d", directory, minor);
    int error = faccessat(AT_FDCWD, path, R_OK | W_OK, AT_EACCESS) == 0 ? 0 : errno;
    if (error == 0)
        jm_read_log_text(path, "");
    return -jm_sysfs_note_trouble(error);
}

/*
 * Someone who may use no card at all, for want of the group `render` or of /dev/dri, can only be
 * looking on, and is shown every card.
 */
static int number_devices(const char *root, devices *list)
{
    /* Where only the host's /sys is mounted below the root, the devices are still our own. */
    char *directory = jm_format("%s/dev/dri", jm_sysfs_exists(root, "dev/dri") ? root : "");
    if (!directory)
        return jm_out_of_memory();
    bool has_nodes = access(directory, F_OK) == 0, any_known = false, handed_out = false;
    for (struct device *device = list->at; device < JM_END(*list); device++) {
        if (device->render_minor < 0)
            continue;
        any_known = true;
        device->error = try_render_node(directory, device->render_minor);
        handed_out |= has_nodes && device->error != EACCES;
    }
    size_t next = 0;
    for (struct device *device = list->at; device < JM_END(*list); device++) {
        bool usable = device->render_minor < 0 ? !any_known : !handed_out || device->error == 0;
        device->number = usable ? next++ : NO_NUMBER;
    }
    free(directory);
    return 0;
}

/* An entry is a number, or a prefix of one device's UUID. */
static struct device *find_entry(const devices *list, const char *entry, size_t length)
{
    uint64_t number;
    const char *end = jm_scan_u64(entry, &number);
    struct device *found = NULL;
    for (struct device *device = list->at; device < JM_END(*list); device++) {
        bool matches = end ? end == entry + length && device->number == number
                           : length > strlen("GPU-") && !strncasecmp(device->uuid, entry, length);
        if (!matches || device->number == NO_NUMBER)
            continue;
        if (found && found->card != device->card)
            return NULL;
        found = found ? found : device;
    }
    return found;
}

/* A list ends at its first bad entry. With UUIDs that cannot be looked up, every device counts. */
static void pick(devices *list, const char *entries, bool ends_at_repeat)
{
    bool knows_uuids = false;
    size_t next = 0;
    for (struct device *device = list->at; device < JM_END(*list); device++) {
        knows_uuids |= device->uuid[0] != '\0';
        device->new_number = NO_NUMBER;
    }
    if (!entries || (!knows_uuids && strcasestr(entries, "GPU-")))
        return;
    for (; entries; entries = strchr(entries, ',') ? strchr(entries, ',') + 1 : NULL) {
        entries = jm_skip_space(entries);
        struct device *device = find_entry(list, entries, strcspn(entries, ", "));
        if (!device || (ends_at_repeat && device->new_number != NO_NUMBER))
            break;
        if (device->new_number == NO_NUMBER)
            device->new_number = next++;
    }
    for (struct device *device = list->at; device < JM_END(*list); device++)
        device->number = device->new_number;
}

static enum jm_rocm_access access_to(const devices *list, size_t card)
{
    bool some = false, all = true;
    for (const struct device *device = list->at; device < JM_END(*list); device++) {
        some |= device->card == card && device->number != NO_NUMBER;
        all &= device->card != card || device->number != NO_NUMBER;
    }
    return !some ? JM_ROCM_HIDDEN : all ? JM_ROCM_WHOLE : JM_ROCM_SOME_PARTITIONS;
}

int jm_rocm_find_access(const struct jm_machine *machine, const jm_drm_cards *cards,
                        struct jm_rocm_card *found)
{
    const struct jm_machine_options *options = &machine->options;
    devices list = {0};
    int status = list_kfd_nodes(machine->root, cards, &list);
    if (status == 0 && (status = add_unlisted_cards(cards, &list)) == 0 &&
        (status = number_devices(machine->root, &list)) == 0) {
        pick(&list, options->rocm_devices, true);
        pick(&list, options->hip_devices ? options->hip_devices : options->visible_devices, false);
        for (size_t card = 0; card < cards->count; card++)
            found[card] = (struct jm_rocm_card){access_to(&list, card), 0};
        for (const struct device *device = list.at; device < JM_END(list); device++) {
            if (device->card < cards->count)
                found[device->card].numbers |= jm_cuda_bit(device->number);
        }
    }
    free(list.at);
    return status;
}
