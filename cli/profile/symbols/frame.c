#include "cli/profile/symbols/frame.h"

#include "base/array.h"

#include <string.h>

#if defined(__aarch64__)
/* x0 to x30 and sp, which perf and DWARF number alike. */
#define SAMPLED 0xFFFFFFFFULL
#define POSITION(number) (number)
/* Pointer authentication signs a return address in the bits above these. */
#define ADDRESS_BITS 0xFFFFFFFFFFFFULL
#elif defined(__x86_64__)
/* ax, bx, cx, dx, si, di, bp, sp, ip, and r8 to r15. */
#define SAMPLED 0xFF01FFULL
static const uint8_t positions[CLI_REGISTERS] = {0,  3,  2,  1,  4,  5,  6,  7, 9,
                                                 10, 11, 12, 13, 14, 15, 16, 8};
#define POSITION(number) positions[number]
#define ADDRESS_BITS UINT64_MAX
#else
#define SAMPLED 0
#define POSITION(number) (number)
#define ADDRESS_BITS UINT64_MAX
#endif

#define BIT(number) (1ULL << (number))

uint64_t cli_frame_register_mask(void)
{
    return SAMPLED;
}

void cli_frame_begin(struct cli_frame *frame, uint64_t address, const uint64_t *sampled,
                     const void *stack, size_t stack_size)
{
    *frame = (struct cli_frame){.address = address, .stack = stack, .stack_size = stack_size};
    if (!sampled || cli_frame_register_mask() == 0)
        return;
    for (size_t i = 0; i < CLI_REGISTERS; i++)
        frame->registers[i] = sampled[POSITION(i)];
    frame->known = BIT(CLI_REGISTERS) - 1;
    frame->stack_start = frame->registers[CLI_STACK_POINTER];
}

/*
 * In an epilogue gcc's rule still names the slot of a register that has been popped. The slot is
 * then below the copy, or is reckoned from a frame pointer that is the caller's again.
 */
static bool is_restored(const struct cli_frame *frame, const struct cli_recovery *recovery,
                        uint64_t slot)
{
    if (recovery->target == CLI_CFA || recovery->target == CLI_RETURN_ADDRESS ||
        !(frame->known & BIT(recovery->target)))
        return false;
    if (recovery->base == CLI_FRAME_POINTER &&
        frame->registers[CLI_FRAME_POINTER] >= frame->registers[CLI_CFA])
        return true;
    return slot < frame->stack_start;
}

static bool recover(const struct cli_frame *frame, const struct cli_recovery *recovery,
                    uint64_t *value)
{
    if (!(frame->known & BIT(recovery->base)))
        return false;
    *value = frame->registers[recovery->base] + (uint64_t)(int64_t)recovery->offset;
    if (recovery->is_loaded) {
        uint64_t inside = *value - frame->stack_start;
        if (is_restored(frame, recovery, *value))
            *value = frame->registers[recovery->target];
        else if (inside < frame->stack_size && frame->stack_size - inside >= sizeof *value)
            memcpy(value, frame->stack + inside, sizeof *value);
        else
            return false;
    }
    *value += (uint64_t)(int64_t)recovery->addend;
    return true;
}

bool cli_frame_step(struct cli_frame *frame, const struct cli_recovery *recoveries, size_t count)
{
    uint64_t cfa;
    if (count == 0 || !recover(frame, &recoveries[0], &cfa))
        return false;
    frame->registers[CLI_CFA] = cfa;
    frame->known |= BIT(CLI_CFA);
    struct cli_frame caller = *frame;
    caller.registers[CLI_STACK_POINTER] = cfa;
    caller.known = (caller.known | BIT(CLI_STACK_POINTER)) & ~BIT(CLI_CFA);
    for (const struct cli_recovery *next = recoveries + 1; next < recoveries + count; next++) {
        if (recover(frame, next, &caller.registers[next->target]))
            caller.known |= BIT(next->target);
        else
            caller.known &= ~BIT(next->target);
    }
    caller.address = caller.registers[CLI_RETURN_ADDRESS] & ADDRESS_BITS;
    uint64_t before = frame->registers[CLI_STACK_POINTER],
             after = caller.registers[CLI_STACK_POINTER];
    if (!(caller.known & BIT(CLI_RETURN_ADDRESS)) || after < before ||
        (after == before && caller.address == frame->address))
        return false;
    *frame = caller;
    return true;
}

/* The frame pointer leads to the caller's, with the return address above it. */
bool cli_frame_follow_pointer(struct cli_frame *frame)
{
    static const struct cli_recovery linked[] = {
        {CLI_CFA, CLI_FRAME_POINTER, false, 16, 0},
        {CLI_FRAME_POINTER, CLI_CFA, true, -16, 0},
        {CLI_RETURN_ADDRESS, CLI_CFA, true, -8, 0},
    };
    uint64_t pointer = frame->registers[CLI_FRAME_POINTER];
    if (pointer < frame->registers[CLI_STACK_POINTER] || pointer % sizeof pointer != 0 ||
        !cli_frame_step(frame, linked, JM_COUNT_OF(linked)))
        return false;
    /* Nothing tells where such a function saved the others. Only on x86-64 is the link at the top
     * of its frame, which gives the stack pointer too. */
    frame->known &= BIT(CLI_FRAME_POINTER) | BIT(CLI_RETURN_ADDRESS) | BIT(CLI_STACK_POINTER);
#if defined(__aarch64__)
    frame->known &= ~BIT(CLI_STACK_POINTER);
#endif
    return true;
}

/* On x86-64 it makes room for one word and calls. Only some versions put a link in that word. */
bool cli_frame_leave_trampoline(struct cli_frame *frame, bool has_called)
{
#if defined(__x86_64__)
    static const struct cli_recovery one_word[] = {
        {CLI_CFA, CLI_STACK_POINTER, false, 16, 0},
        {CLI_RETURN_ADDRESS, CLI_CFA, true, -8, 0},
    };
    if (frame->registers[CLI_FRAME_POINTER] != frame->registers[CLI_STACK_POINTER])
        return has_called && cli_frame_step(frame, one_word, JM_COUNT_OF(one_word));
#endif
    return has_called && cli_frame_follow_pointer(frame);
}
