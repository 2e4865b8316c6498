/* The headers of a 64-bit ELF file, and pieces of it. The file is read and never mapped, so that
 * one that shrinks meanwhile cannot raise SIGBUS. Nothing in it is trusted. */
#ifndef CLI_PROFILE_SYMBOLS_ELF_FILE_H
#define CLI_PROFILE_SYMBOLS_ELF_FILE_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* Owned: free(at). A zero byte follows the last, so that every string in it ends. */
struct cli_bytes {
    char *at;
    size_t size;
};

struct cli_elf {
    int fd; /* borrowed */
    uint64_t size;
    Elf64_Ehdr header;
    Elf64_Phdr *segments;
    Elf64_Shdr *sections;
    size_t segment_count, section_count;
    struct cli_bytes section_names;
};

/* A descriptor, or -1 for anything but a regular file: a FIFO would block, and opening a device
 * can have effects. */
int cli_open_regular(const char *path, struct stat *status);

/* Whether the file is such an ELF file. Free it in either case. */
bool cli_elf_read(struct cli_elf *elf, int fd);
void cli_elf_free(struct cli_elf *elf);

/* Whether the sections are all in the file, and have names. libelf is given no other file. */
bool cli_elf_is_sound(const struct cli_elf *elf);

/* These are empty if the piece is not all there. `section` may be NULL. */
struct cli_bytes cli_elf_bytes(const struct cli_elf *elf, uint64_t offset, uint64_t size);
struct cli_bytes cli_elf_contents(const struct cli_elf *elf, const Elf64_Shdr *section);

/* NULL if there is none, or none with contents. */
const Elf64_Shdr *cli_elf_section(const struct cli_elf *elf, const char *name);
const Elf64_Shdr *cli_elf_linked(const struct cli_elf *elf, const Elf64_Shdr *section);

/* Room for the hexadecimal form of a 512-bit hash. */
enum { CLI_BUILD_ID_SIZE = 129 };

/* Empty if there is none. */
void cli_elf_build_id(const struct cli_elf *elf, char id[CLI_BUILD_ID_SIZE]);
void cli_build_id_format(const char *bytes, size_t size, char id[CLI_BUILD_ID_SIZE]);

#endif
