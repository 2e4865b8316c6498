/* NVIDIA's cards, and which of them this process is meant to use. */
#ifndef JM_SOURCES_NVML_CARDS_H
#define JM_SOURCES_NVML_CARDS_H

#include "sources/nvml_api.h"
#include "sources/source.h"

struct jm_card {
    const struct jm_nvml *nvml;
    jm_nvml_device device; /* NULL if it is asleep or failed */
    int failure;           /* NVML's code from looking it up */
    char name[JM_NVML_TEXT_SIZE], uuid[JM_NVML_TEXT_SIZE];
    bool asleep, visible, partitioned;
    uint64_t cuda_numbers;
    const struct jm_sensor *sensor; /* NULL for a card that is not measured */
    int module_size;                /* how many GPUs its superchip has; 0 if it is on none */
    int module;
};

/* More than the driver can hold, and than a machine can have channels. */
enum { JM_MOST_LISTED_CARDS = 256 };

/* Sets `asleep` for the cards on the PCI bus, in NVML's order, without waking any. */
size_t jm_cards_on_bus(const char *root, struct jm_card *cards, size_t room);

/*
 * Applies CUDA_VISIBLE_DEVICES, and gives the cards CUDA's numbers. False if it cannot be told
 * which cards the variable means.
 */
bool jm_cards_choose_visible(struct jm_card *cards, size_t count, struct jm_machine *machine);

#endif
