/* Ranges of addresses, sorted once and then searched. */
#ifndef CLI_PROFILE_SYMBOLS_EXTENTS_H
#define CLI_PROFILE_SYMBOLS_EXTENTS_H

#include "base/array.h"

#include <stdint.h>

struct cli_extent {
    uint64_t start, size;
    uint64_t item;              /* what lies there, in the owner's terms */
    uint32_t rank;              /* of several with one start, the lowest is kept */
    uint32_t function_plus_one; /* 0 until it has been sampled */
};

typedef JM_ARRAY(struct cli_extent) cli_extents;

void cli_extents_sort(cli_extents *extents);

/* The innermost that holds the address, or NULL. */
struct cli_extent *cli_extents_find(const cli_extents *extents, uint64_t address);

#endif
