/* What only libdw can read of one ELF file: how to unwind its frames, what was inlined where, and
 * where functions are declared. A build without libdw has libdw_absent.c, which knows nothing.
 *
 * Only libdw's lower layer is used, on descriptors that we open. Its upper layer, libdwfl, is what
 * asks debuginfod servers, and it would also read every file anew for each process. */
#ifndef CLI_PROFILE_SYMBOLS_LIBDW_H
#define CLI_PROFILE_SYMBOLS_LIBDW_H

#include "cli/profile/symbols/elf_file.h"
#include "cli/profile/symbols/frame.h"

/* Loads libdw. NULL if it is there, or else what to install, borrowed until the next failure. */
const char *cli_libdw_why_absent(void);

struct cli_frame_rules;

/* NULL if the file has none. The descriptor is not kept. */
struct cli_frame_rules *cli_frame_rules_read(int fd);
void cli_frame_rules_free(struct cli_frame_rules *rules);
/* `rules` may be NULL. */
void cli_frame_rules_find(struct cli_frame_rules *rules, uint64_t address,
                          struct cli_frame_rule *rule);

struct cli_debug_info;

/* Its strings are borrowed until the debug information is freed, and each may be NULL. */
struct cli_declaration {
    const char *name, *file;
    unsigned line;
};

/* NULL if there is none. `shared_fd` is dwz's file, or -1. The descriptors are not kept. */
struct cli_debug_info *cli_debug_info_read(int fd, int shared_fd);
void cli_debug_info_free(struct cli_debug_info *info);

/* Gives the function at an address, and then those inlined there, from the outermost inwards.
 * Returns how many. `info` may be NULL. */
size_t cli_debug_info_find(struct cli_debug_info *info, uint64_t address,
                           struct cli_declaration *functions, size_t most);

#endif
