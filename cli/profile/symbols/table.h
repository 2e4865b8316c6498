/* Where the functions of one ELF file lie, and what they are called. Addresses are those that the
 * linker gave, before the file was loaded anywhere. */
#ifndef CLI_PROFILE_SYMBOLS_TABLE_H
#define CLI_PROFILE_SYMBOLS_TABLE_H

#include "cli/profile/symbols/elf_file.h"
#include "cli/profile/symbols/extents.h"

/* All zero is an empty one. */
struct cli_table {
    cli_extents segments; /* by offset in the file; the item is the address */
    cli_extents named;    /* the item is an offset in `names` */
    cli_extents unnamed;  /* every function that has unwinding information */
    struct jm_text names;
    uint64_t entry;
    bool is_stripped; /* it has names only for what it exports */
};

/* `debug` is the file's debug file, or NULL. What is damaged is left out. 0 or -ENOMEM. */
int cli_table_read(struct cli_table *table, const struct cli_elf *elf, const struct cli_elf *debug);
void cli_table_free(struct cli_table *table);

/* Whether this offset of the file is loaded, and at which address. */
bool cli_table_address(const struct cli_table *table, uint64_t offset, uint64_t *address);

size_t cli_table_bytes(const struct cli_table *table);

#endif
