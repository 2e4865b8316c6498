/* The functions of libdw, and of the libelf that it brings. */
#ifndef CLI_PROFILE_SYMBOLS_LIBDW_FUNCTIONS_H
#define CLI_PROFILE_SYMBOLS_LIBDW_FUNCTIONS_H

#include "base/libraries.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define CLI_LIBDW_FUNCTIONS(X)                                                                     \
    X(dwarf_attr)                                                                                  \
    X(dwarf_begin_elf)                                                                             \
    X(dwarf_cfi_addrframe)                                                                         \
    X(dwarf_cfi_end)                                                                               \
    X(dwarf_child)                                                                                 \
    X(dwarf_cu_die)                                                                                \
    X(dwarf_dieoffset)                                                                             \
    X(dwarf_end)                                                                                   \
    X(dwarf_filesrc)                                                                               \
    X(dwarf_formref_die)                                                                           \
    X(dwarf_formstring)                                                                            \
    X(dwarf_formudata)                                                                             \
    X(dwarf_frame_cfa)                                                                             \
    X(dwarf_frame_info)                                                                            \
    X(dwarf_frame_register)                                                                        \
    X(dwarf_getcfi_elf)                                                                            \
    X(dwarf_getsrcfiles)                                                                           \
    X(dwarf_haspc)                                                                                 \
    X(dwarf_nextcu)                                                                                \
    X(dwarf_offdie)                                                                                \
    X(dwarf_ranges)                                                                                \
    X(dwarf_setalt)                                                                                \
    X(dwarf_siblingof)                                                                             \
    X(dwarf_tag)                                                                                   \
    X(elf64_getshdr)                                                                               \
    X(elf_begin)                                                                                   \
    X(elf_cntl)                                                                                    \
    X(elf_end)                                                                                     \
    X(elf_getdata)                                                                                 \
    X(elf_getshdrstrndx)                                                                           \
    X(elf_nextscn)                                                                                 \
    X(elf_strptr)                                                                                  \
    X(elf_version)

/* Filled by cli_libdw_why_absent(). */
extern struct cli_libdw {
    CLI_LIBDW_FUNCTIONS(JM_FUNCTION_MEMBER)
} cli_dw;

#endif
