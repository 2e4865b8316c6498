/* The executable memory of each living process. */
#ifndef CLI_PROFILE_SYMBOLS_SPACES_H
#define CLI_PROFILE_SYMBOLS_SPACES_H

#include "cli/profile/symbols/jit.h"
#include "cli/profile/symbols/module.h"

struct cli_area {
    uint64_t start, end, offset;
    struct cli_module *module; /* NULL for memory that no file backs */
};

struct cli_space {
    pid_t pid;
    time_t not_before;               /* the process began no earlier */
    JM_ARRAY(struct cli_area) areas; /* ascending, without overlaps */
    struct cli_jit *jit;             /* NULL until its compiled code is sampled */
};

struct cli_spaces {
    JM_ARRAY(struct cli_space) all; /* by ascending pid */
    struct cli_modules modules;
};

/* Borrowed until a space is added or removed. NULL if there is none; `space` may be NULL. */
struct cli_space *cli_spaces_find(const struct cli_spaces *spaces, pid_t pid);
const struct cli_area *cli_space_area(const struct cli_space *space, uint64_t address);

int cli_spaces_map(struct cli_spaces *spaces, pid_t pid, const struct cli_mapping *mapping);
/* The child must have no space yet. */
int cli_spaces_copy(struct cli_spaces *spaces, pid_t parent, pid_t child);
int cli_spaces_read_proc(struct cli_spaces *spaces, pid_t pid);
void cli_spaces_remove(struct cli_spaces *spaces, pid_t pid);
void cli_spaces_free(struct cli_spaces *spaces);

#endif
