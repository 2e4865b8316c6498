/*
 * Holds each channel against the channels that it contains. A whole, such as a module or the
 * machine's own meter, that cannot be right gives up its place in the total to its parts.
 */
#ifndef JM_ATTRIBUTE_WHOLES_H
#define JM_ATTRIBUTE_WHOLES_H

#include "attribute/findings.h"

/* Whether `part` takes its place in the total if `whole` fails. Both are the result's indices. */
bool jm_result_stands_in(const struct jm_result *result, size_t part, size_t whole);

/* Whether a whole's figure is less than its parts' can be. */
bool jm_is_less_than_parts(struct jm_quantity whole, struct jm_quantity parts);

/* Warns that this channel of the total measures more than was asked for, if it does. */
int jm_result_warn_of_whole(struct jm_result *result, size_t channel);

/*
 * Judges the channels' energies over a span of this length, and chooses the total anew where it
 * must. What that means for each channel's figures is added to its diagnosis.
 */
int jm_result_judge_wholes(struct jm_result *result, double seconds,
                           struct jm_diagnosis *diagnoses);

#endif
