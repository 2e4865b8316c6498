#include "sources/nvml_modules.h"

#include "base/sysfs.h"

#include <limits.h>

/* These return the module of the card with this index, or -1. */

/* Linux numbers the processors' NUMA nodes first, and a GPU's bus belongs to its processor's. */
static int by_numa_node(const char *root, const struct jm_card *card, size_t index)
{
    char directory[PATH_MAX];
    struct jm_nvml_pci pci;
    uint64_t node;
    (void)index;
    if (!card->nvml->pci || card->nvml->pci(card->device, &pci) != 0)
        return -1;
    jm_format_into(directory, sizeof directory, "%s/sys/bus/pci/devices/%04x:%02x:%02x.0", root,
                   pci.domain, pci.bus, pci.device);
    return jm_sysfs_u64(directory, "numa_node", &node) == 0 && node < JM_MAX_CHANNELS ? (int)node
                                                                                      : -1;
}

/* Each Grace has 16 PCI domains, of which its GPUs have numbers 8 and 9. */
static int by_pci_domain(const char *root, const struct jm_card *card, size_t index)
{
    struct jm_nvml_pci pci;
    (void)root, (void)index;
    return card->nvml->pci && card->nvml->pci(card->device, &pci) == 0 && pci.domain < 0x100 &&
                   (pci.domain % 16 == 8 || pci.domain % 16 == 9)
               ? (int)(pci.domain / 16)
               : -1;
}

/* Right only if NVML lists every GPU of the machine. */
static int by_index(const char *root, const struct jm_card *card, size_t index)
{
    (void)root;
    return (int)index / card->module_size;
}

/* A virtual machine may put all its GPUs on one node. */
static bool is_possible(const struct jm_card *cards, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int together = 0;
        for (size_t other = 0; other < count; other++)
            together += cards[other].module_size > 0 && cards[other].module == cards[i].module;
        if (cards[i].module_size > 0 && (cards[i].module < 0 || together > cards[i].module_size))
            return false;
    }
    return true;
}

void jm_cards_find_modules(const char *root, struct jm_card *cards, size_t count)
{
    static int (*const ways[])(const char *, const struct jm_card *,
                               size_t) = {by_numa_node, by_pci_domain, by_index};
    for (size_t way = 0; way < JM_COUNT_OF(ways); way++) {
        for (size_t i = 0; i < count; i++)
            cards[i].module = cards[i].module_size > 0 ? ways[way](root, &cards[i], i) : -1;
        if (is_possible(cards, count))
            return;
    }
}
