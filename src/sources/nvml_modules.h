/* Which superchip module each of NVIDIA's GPUs sits on. */
#ifndef JM_SOURCES_NVML_MODULES_H
#define JM_SOURCES_NVML_MODULES_H

#include "sources/nvml_cards.h"

/*
 * Sets `module` for the cards that have a `module_size`. It is the number of the module's
 * processor, so it does not change when a container hides some GPUs and numbers the rest anew.
 */
void jm_cards_find_modules(const char *root, struct jm_card *cards, size_t count);

#endif
