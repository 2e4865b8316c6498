/* The names that a runtime gives to the code it compiles, in lines of a hexadecimal start, a
 * hexadecimal size and a name. The file only grows, and a later line replaces an earlier one. */
#ifndef CLI_PROFILE_SYMBOLS_JIT_MAP_H
#define CLI_PROFILE_SYMBOLS_JIT_MAP_H

#include "base/array.h"
#include "base/index.h"

/* An entry is listed under each page that it touches, the newest first. */
struct cli_jit_link {
    uint64_t start;
    uint32_t size, name, older_plus_one;
};

struct cli_jit_page {
    uint64_t number;
    uint32_t newest_plus_one;
};

/* All zero is an empty one. */
struct cli_jit_map {
    JM_ARRAY(struct cli_jit_link) links;
    JM_ARRAY(struct cli_jit_page) pages;
    struct jm_index index;
    struct jm_text names;
    uint64_t bytes_read;
    bool is_inside_long_line;
    size_t bad_lines; /* also those for which there was no room */
};

/* Reads the whole lines that have been added since the last call. */
int cli_jit_map_read(struct cli_jit_map *map, int fd);

/* NULL, or a name borrowed until the next read. `is_reused` tells whether the address also had
 * another. */
const char *cli_jit_map_find(const struct cli_jit_map *map, uint64_t address, bool *is_reused);

void cli_jit_map_free(struct cli_jit_map *map);

#endif
