/* The tree of sampled stacks. Its frames are a tally's items, and their functions are the keys. */
#ifndef CLI_PROFILE_STACKS_H
#define CLI_PROFILE_STACKS_H

#include "cli/profile/symbols/symbols.h"
#include "cli/profile/tally.h"

/* These come before the symbols' functions. Each is also the number of its one top-level frame. */
enum { CLI_KERNEL, CLI_LOST, CLI_CUT_STACK, CLI_FIRST_SYMBOL };

struct cli_frame {
    uint32_t function, parent; /* JM_TOP_LEVEL for none */
    uint64_t samples;
};

struct cli_stack_function {
    /* How often it was in only one of two successive samples: as the leaf, and anywhere. */
    double changes, inclusive_changes;
    uint64_t visit;
};

/* All zero at first. */
struct cli_stacks {
    struct cli_tally tally;
    JM_ARRAY(struct cli_frame) frames;
    JM_ARRAY(struct cli_stack_function) functions;
    struct jm_index index;
    uint64_t visits;
    bool is_full; /* new stacks have lost their callers */
};

/* The arguments are the tally's. Close it also on failure. */
int cli_stacks_open(struct cli_stacks *stacks, struct jm_session *session, double begin,
                    double holdback);
void cli_stacks_close(struct cli_stacks *stacks);

/* Counts a sample. Returns its frame, or -ENOMEM. */
int cli_stacks_add(struct cli_stacks *stacks, const struct cli_stack *stack);

/* Notes that successive samples of a CPU found these frames. */
void cli_stacks_note_change(struct cli_stacks *stacks, uint32_t before, uint32_t after);

#endif
