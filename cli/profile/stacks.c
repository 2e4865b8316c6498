#include "cli/profile/stacks.h"

#include <stdlib.h>

/* A recursive program finds new stacks for ever. This many take about 30 MB. */
enum { MOST_FRAMES = 200000 };

/* Returns the frame, -ENOSPC if it is new and may not be added, or -ENOMEM. */
static int frame_under(struct cli_stacks *stacks, uint32_t parent, uint32_t function, bool may_add)
{
    uint32_t hash = jm_hash_under(function * 0x85EBCA6BU, parent), found;
    hash ^= hash >> 15;
    for (size_t cursor = 0; jm_index_next(&stacks->index, hash, &cursor, &found);) {
        if (stacks->frames.at[found].function == function &&
            stacks->frames.at[found].parent == parent)
            return (int)found;
    }
    if (!may_add)
        return -ENOSPC;
    if (JM_EXTEND(stacks->functions, (size_t)function + 1) != 0 ||
        cli_tally_add_item(&stacks->tally, function) != 0 ||
        JM_APPEND(stacks->frames, (struct cli_frame){function, parent, 0}) != 0 ||
        jm_index_add(&stacks->index, hash, stacks->frames.count - 1) != 0)
        return -ENOMEM;
    return (int)stacks->frames.count - 1;
}

int cli_stacks_open(struct cli_stacks *stacks, struct jm_session *session, double begin,
                    double holdback)
{
    int status = cli_tally_open(&stacks->tally, session, begin, holdback);
    for (uint32_t function = 0; function < CLI_FIRST_SYMBOL && status >= 0; function++)
        status = frame_under(stacks, JM_TOP_LEVEL, function, true);
    return status < 0 ? status : 0;
}

void cli_stacks_close(struct cli_stacks *stacks)
{
    cli_tally_close(&stacks->tally);
    free(stacks->frames.at);
    free(stacks->functions.at);
    jm_index_free(&stacks->index);
    *stacks = (struct cli_stacks){0};
}

int cli_stacks_add(struct cli_stacks *stacks, const struct cli_stack *stack)
{
    uint32_t parent = stack->cut ? CLI_CUT_STACK : JM_TOP_LEVEL;
    int frame = 0;
    for (size_t i = stack->count; i-- > 0 && frame >= 0; parent = (uint32_t)frame)
        frame = frame_under(stacks, parent, CLI_FIRST_SYMBOL + stack->functions[i],
                            stacks->frames.count < MOST_FRAMES);
    if (frame == -ENOSPC) {
        stacks->is_full = true;
        frame = frame_under(stacks, CLI_CUT_STACK, CLI_FIRST_SYMBOL + stack->functions[0], true);
    }
    if (frame >= 0)
        stacks->frames.at[frame].samples++;
    return frame;
}

void cli_stacks_note_change(struct cli_stacks *stacks, uint32_t before, uint32_t after)
{
    const struct cli_frame *frames = stacks->frames.at;
    struct cli_stack_function *functions = stacks->functions.at;
    if (before == after)
        return;
    if (frames[before].function != frames[after].function) {
        functions[frames[before].function].changes++;
        functions[frames[after].function].changes++;
    }
    uint64_t in_before = ++stacks->visits, in_after = ++stacks->visits;
    for (uint32_t f = before; f != JM_TOP_LEVEL; f = frames[f].parent) {
        struct cli_stack_function *function = &functions[frames[f].function];
        function->inclusive_changes += function->visit != in_before;
        function->visit = in_before;
    }
    for (uint32_t f = after; f != JM_TOP_LEVEL; f = frames[f].parent) {
        struct cli_stack_function *function = &functions[frames[f].function];
        if (function->visit != in_after)
            function->inclusive_changes += function->visit == in_before ? -1 : 1;
        function->visit = in_after;
    }
}
