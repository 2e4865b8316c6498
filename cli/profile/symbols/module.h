/* The files whose code processes have mapped. Each is read when it is first sampled, and once for
 * all processes. What was read of a file that is no longer mapped is kept only while there is
 * room. */
#ifndef CLI_PROFILE_SYMBOLS_MODULE_H
#define CLI_PROFILE_SYMBOLS_MODULE_H

#include "base/index.h"
#include "cli/profile/symbols/libdw.h"
#include "cli/profile/symbols/mapping.h"
#include "cli/profile/symbols/table.h"

#include <sys/types.h>
#include <time.h>

/* What a file can lack. Each is a bit, and has a warning. */
enum cli_module_fault {
    CLI_MODULE_GONE = 1,
    CLI_MODULE_UNREADABLE = 2,
    CLI_MODULE_STRIPPED = 4,
    CLI_MODULE_TOO_LARGE = 8,
};

/* All that unwinding needs to know of one address, since libdw is slow to tell it. */
struct cli_site {
    uint64_t offset; /* in the file */
    uint32_t first_function, first_recovery;
    uint8_t function_count, recovery_count; /* the innermost function is first */
    enum cli_frame_kind kind;
};

struct cli_sites {
    JM_ARRAY(struct cli_site) all;
    JM_ARRAY(uint32_t) functions;
    JM_ARRAY(struct cli_recovery) recoveries;
    struct jm_index index;
};

/* Tells one version of a file from another, since a rebuilt one often gets the same inode. */
struct cli_file_version {
    uint64_t inode, size;
    int64_t modified_ns;
};

struct cli_module {
    char *path, *name;
    struct cli_file_version version;
    int fd;       /* held while it is mapped, in case it is deleted; or -1 */
    size_t users; /* mappings */
    unsigned faults;
    bool has_table, has_rules, has_debug_info; /* whether each has been looked for */
    struct cli_table table;
    struct cli_frame_rules *rules;
    struct cli_debug_info *debug_info;
    size_t debug_bytes;
    struct cli_sites sites;
};

struct cli_modules {
    struct timespec began; /* the profile, by the calendar */
    JM_ARRAY(struct cli_module *) all;
    struct jm_index index;
    JM_ARRAY(struct cli_module *) idle; /* read but not mapped, the oldest first */
    size_t held_descriptors;
};

/* Finds or adds the module of a mapping, and counts one more user of it. */
int cli_modules_acquire(struct cli_modules *modules, pid_t pid, const struct cli_mapping *mapping,
                        struct cli_module **module);
void cli_modules_release(struct cli_modules *modules, struct cli_module *module);
void cli_modules_free(struct cli_modules *modules);

/* Where a process has the file mapped. It can be reached through there if its path fails. */
struct cli_mapped_at {
    pid_t pid;
    uint64_t start, end;
};

/* Each reads a part, unless that has been done. */
int cli_module_need_table(struct cli_module *module, const struct cli_mapped_at *mapped);
void cli_module_need_rules(struct cli_module *module, const struct cli_mapped_at *mapped);
void cli_module_need_debug_info(struct cli_module *module, const struct cli_mapped_at *mapped);

void cli_module_forget_sites(struct cli_module *module);
void cli_module_forget(struct cli_module *module);

#endif
