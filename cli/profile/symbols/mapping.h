#ifndef CLI_PROFILE_SYMBOLS_MAPPING_H
#define CLI_PROFILE_SYMBOLS_MAPPING_H

#include <stdint.h>

/* Executable memory, as PERF_RECORD_MMAP2 describes it. It replaces whatever it overlaps. */
struct cli_mapping {
    uint64_t start, length, offset;
    uint32_t major, minor;
    uint64_t inode;   /* 0 if it is not known */
    const char *path; /* or a name such as "[vdso]" or "//anon" */
};

#endif
