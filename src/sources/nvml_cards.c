#include "sources/nvml_cards.h"

#include "base/number.h"
#include "base/sysfs.h"
#include "sources/cuda.h"

#include <limits.h>
#include <string.h>

size_t jm_cards_on_bus(const char *root, struct jm_card *cards, size_t room)
{
    char path[PATH_MAX], text[32];
    jm_strings devices = {0};
    size_t count = 0;
    jm_format_into(path, sizeof path, "%s/sys/bus/pci/devices", root);
    jm_sysfs_list(path, "", &devices);
    for (size_t i = 0; i < devices.count && count < room; i++) {
        if (jm_sysfs_text(devices.at[i], "vendor", text, sizeof text) != 0 ||
            strcmp(text, "0x10de") != 0)
            continue;
        bool is_display = jm_sysfs_text(devices.at[i], "class", text, sizeof text) != 0 ||
                          jm_starts_with(text, "0x03");
        jm_sysfs_text(devices.at[i], "power/runtime_status", text, sizeof text);
        if (is_display)
            cards[count++].asleep = strcmp(text, "suspended") == 0;
    }
    jm_strings_free(&devices);
    return count;
}

/* A prefix must match one card only. */
static struct jm_card *by_uuid_prefix(struct jm_card *cards, size_t count, const char *prefix,
                                      size_t length)
{
    struct jm_card *found = NULL;
    for (size_t i = 0; i < count; i++) {
        if (strncmp(cards[i].uuid, prefix, length) != 0)
            continue;
        if (found)
            return NULL;
        found = &cards[i];
    }
    return found;
}

static struct jm_card *by_mig_name(struct jm_card *cards, size_t count, const char *name)
{
    const struct jm_nvml *nvml = cards[0].nvml;
    jm_nvml_device slice, parent;
    char uuid[JM_NVML_TEXT_SIZE];
    struct jm_card *card = NULL;
    /* Before driver 470 the name was MIG-<the card's UUID>/<instance>/<instance>. */
    if (jm_starts_with(name, "MIG-GPU-"))
        card = by_uuid_prefix(cards, count, name + 4, strcspn(name + 4, "/"));
    else if (nvml->by_uuid && nvml->mig_parent && nvml->uuid && nvml->by_uuid(name, &slice) == 0 &&
             nvml->mig_parent(slice, &parent) == 0 && nvml->uuid(parent, uuid, sizeof uuid) == 0)
        card = by_uuid_prefix(cards, count, uuid, sizeof uuid);
    if (card)
        card->partitioned = true;
    return card;
}

/* CUDA does not count the cards that a cgroup forbids. */
static struct jm_card *by_ordinal(struct jm_card *cards, size_t count, const char *text)
{
    uint64_t ordinal;
    if (!jm_parse_u64(text, &ordinal))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        if (cards[i].failure != JM_NVML_NO_PERMISSION && ordinal-- == 0)
            return &cards[i];
    }
    return NULL;
}

static struct jm_card *by_name(struct jm_card *cards, size_t count, const char *name)
{
    if (jm_starts_with(name, "MIG-"))
        return by_mig_name(cards, count, name);
    return by_uuid_prefix(cards, count, name, strlen(name));
}

/* The list ends at its first invalid entry. Returns whether it gave any card by number. */
static bool follow_list(struct jm_card *cards, size_t count, const char *list)
{
    bool numbered = false;
    for (uint64_t number = 0; *list; number++) {
        char entry[JM_NVML_TEXT_SIZE];
        list = jm_skip_space(list);
        size_t length = strcspn(list, ",");
        jm_format_into(entry, sizeof entry, "%.*s", (int)strcspn(list, ", "), list);
        list += length + (list[length] == ',');
        bool named = jm_starts_with(entry, "GPU-") || jm_starts_with(entry, "MIG-");
        struct jm_card *card =
            named ? by_name(cards, count, entry) : by_ordinal(cards, count, entry);
        if (!card)
            break;
        card->visible = true;
        card->cuda_numbers |= jm_cuda_bit(number);
        numbered |= !named;
    }
    return numbered;
}

static bool ask_cuda(struct jm_card *cards, size_t count, const struct jm_cuda *cuda)
{
    uint64_t numbers[JM_MOST_LISTED_CARDS] = {0};
    int ordinals;
    if (!cuda || cuda->device_count(&ordinals) != 0)
        return false;
    for (int ordinal = 0; ordinal < ordinals; ordinal++) {
        char uuid[JM_CUDA_UUID_SIZE], name[JM_NVML_TEXT_SIZE];
        if (!jm_cuda_uuid(cuda, ordinal, uuid, sizeof uuid))
            return false;
        jm_format_into(name, sizeof name, "GPU-%s", uuid);
        struct jm_card *card = by_name(cards, count, name);
        jm_format_into(name, sizeof name, "MIG-%s", uuid);
        if (!card && !(card = by_name(cards, count, name)))
            return false;
        numbers[card - cards] |= jm_cuda_bit((uint64_t)ordinal);
    }
    for (size_t i = 0; i < count; i++) {
        cards[i].visible = numbers[i] != 0;
        cards[i].cuda_numbers = numbers[i];
    }
    return true;
}

bool jm_cards_choose_visible(struct jm_card *cards, size_t count, struct jm_machine *machine)
{
    const struct jm_machine_options *options = &machine->options;
    bool numbered = options->visible_devices && follow_list(cards, count, options->visible_devices);
    bool all = true, mixed = false, unseen = false, partitioned = false;
    const char *model = NULL;
    uint64_t usable = 0;
    for (size_t i = 0; i < count; i++) {
        if (cards[i].failure == JM_NVML_NO_PERMISSION)
            continue;
        cards[i].visible |= !options->visible_devices;
        cards[i].cuda_numbers |= options->visible_devices ? 0 : jm_cuda_bit(usable);
        usable++;
        all &= cards[i].visible;
        unseen |= !cards[i].device;
        partitioned |= cards[i].partitioned;
        if (cards[i].device && model)
            mixed |= strcmp(cards[i].name, model) != 0;
        else if (cards[i].device)
            model = cards[i].name;
    }
    /*
     * CUDA numbers the fastest card first, and equal cards by bus address, as NVML does. Where a
     * card is partitioned, it counts slices in place of cards.
     */
    bool by_bus = options->device_order && strcmp(options->device_order, "PCI_BUS_ID") == 0;
    machine->cuda_order_is_unknown = usable > 1 && (numbered || !options->visible_devices) &&
                                     (partitioned || (!by_bus && (mixed || unseen)));
    if (!numbered || all || by_bus)
        return true;
    bool asked =
        ask_cuda(cards, count, options->may_start_cuda ? jm_cuda_start() : jm_cuda_running());
    machine->cuda_order_is_unknown &= !asked;
    return asked || !mixed;
}
