/*
 * "cuda:N": the GPUs as CUDA numbers them for this process. A card that is split into partitions
 * can have several numbers, so they are given as a set of bits.
 *
 * Once the program has started CUDA, that is asked. Before, the numbers are those that discovery
 * worked out from the environment, since a program that has started CUDA cannot use it after a
 * fork.
 */
#ifndef JM_SOURCES_CUDA_NUMBERS_H
#define JM_SOURCES_CUDA_NUMBERS_H

#include "sources/machine.h"

/* Whether this is such a name, and if so the bit of its number: 0 if that is too large. */
bool jm_cuda_name_parse(const char *name, uint64_t *bit);

/* Fills in an entry for each channel. False, and all 0, if the numbers cannot be known. */
bool jm_machine_cuda_numbers(const struct jm_machine *machine, bool may_start_cuda,
                             uint64_t numbers[JM_MAX_CHANNELS]);

/* Such as "cuda:0", or "cuda:2 cuda:3", or nothing. */
void jm_cuda_names_write(struct jm_text *text, uint64_t numbers);

#endif
