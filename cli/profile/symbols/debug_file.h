/* Finds the files into which symbols and debug information were split off, in the places that the
 * GDB manual lists under "Separate Debug Files". It looks on this machine only. */
#ifndef CLI_PROFILE_SYMBOLS_DEBUG_FILE_H
#define CLI_PROFILE_SYMBOLS_DEBUG_FILE_H

#include "cli/profile/symbols/elf_file.h"

/* Both return a descriptor, or -1. `path` is where `elf` lies. */
int cli_debug_file_open(const struct cli_elf *elf, const char *path);
/* The file that dwz made of what several debug files have in common. */
int cli_debug_file_open_shared(const struct cli_elf *elf, const char *path);

#endif
