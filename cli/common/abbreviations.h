/* Keeps the meaning of a shortened long option when a later release adds one that begins alike. */
#ifndef JM_CLI_COMMON_ABBREVIATIONS_H
#define JM_CLI_COMMON_ABBREVIATIONS_H

#include <stddef.h>

/*
 * Finds what the first `length` letters of `word` meant in the oldest release in which any of the
 * command's options began with them. Returns the length of that option's name, which is static and
 * is not terminated, or 0 if it is not just one.
 */
size_t cli_abbreviation_expand(const char *command, const char *word, size_t length,
                               const char **name);

#endif
