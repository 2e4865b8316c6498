/* Lists of channels, as users write them, and the choice of those that make the total. */
#ifndef JM_SOURCES_SELECTION_H
#define JM_SOURCES_SELECTION_H

#include "sources/machine.h"

/* The kinds that a list such as "cpu,gpu:1" may need, or -EINVAL for a name that cannot exist. */
int jm_selection_kinds(const char *list);

/* Whether the list names this very channel, or its kind. */
bool jm_selection_names(const char *list, const struct jm_channel *channel);

/* If the list has a name such as "cuda:0", fixes the channels' numbers, or fails with -ENODEV. */
int jm_machine_settle_cuda_numbers(struct jm_machine *machine, const char *list);

/* Sets `selected` and `in_total`. */
void jm_machine_select(struct jm_machine *machine, const char *list);

/*
 * The selected channels in a sum such as "cpu+gpu:1", readable or not, leaving out any that
 * another contains. Fails with -ENODEV if a term has none.
 */
int jm_machine_resolve(const struct jm_machine *machine, const char *sum, jm_channel_set *set);

/* The selected parts that take the place of any whole of the total in the set, should it fail. */
jm_channel_set jm_machine_stand_ins(const struct jm_machine *machine, jm_channel_set set);

/* The set, and every channel inside one of its own. */
jm_channel_set jm_machine_with_parts(const struct jm_machine *machine, jm_channel_set set);

#endif
