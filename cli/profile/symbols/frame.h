/* The registers of one frame of a sampled stack, and the step from there to its caller's. Registers
 * have DWARF's numbers. The canonical frame address, or CFA, is the caller's stack pointer. */
#ifndef CLI_PROFILE_SYMBOLS_FRAME_H
#define CLI_PROFILE_SYMBOLS_FRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__aarch64__)
enum {
    CLI_FRAME_POINTER = 29,
    CLI_RETURN_ADDRESS = 30,
    CLI_STACK_POINTER = 31,
    CLI_REGISTERS = 32
};
#else
enum { CLI_FRAME_POINTER = 6, CLI_STACK_POINTER = 7, CLI_RETURN_ADDRESS = 16, CLI_REGISTERS = 17 };
#endif
enum { CLI_CFA = CLI_REGISTERS, CLI_NO_REGISTER };

/* target = (is_loaded ? memory[base + offset] : base + offset) + addend */
struct cli_recovery {
    uint8_t target, base; /* a base of CLI_NO_REGISTER means that the value is lost */
    bool is_loaded;
    int32_t offset, addend;
};

enum cli_frame_kind {
    CLI_FRAME_UNKNOWN,
    CLI_FRAME_CALLED,
    CLI_FRAME_SIGNAL, /* its caller was interrupted, and made no call */
    CLI_FRAME_ROOT,
};

struct cli_frame_rule {
    enum cli_frame_kind kind;
    size_t count;
    struct cli_recovery recoveries[CLI_REGISTERS + 1]; /* the CFA first; others keep their value */
};

struct cli_frame {
    uint64_t address;
    uint64_t registers[CLI_NO_REGISTER];
    uint64_t known; /* a bit for each */
    const char *stack;
    uint64_t stack_start;
    size_t stack_size;
};

/* What perf must sample. 0 on a processor whose registers are not described here. */
uint64_t cli_frame_register_mask(void);

void cli_frame_begin(struct cli_frame *frame, uint64_t address, const uint64_t *sampled,
                     const void *stack, size_t stack_size);

/* Both move to the caller, if the copy of the stack reaches that far. */
bool cli_frame_step(struct cli_frame *frame, const struct cli_recovery *recoveries, size_t count);
bool cli_frame_follow_pointer(struct cli_frame *frame);
/* The same for one of the trampolines by which CPython's -X perf names its functions. */
bool cli_frame_leave_trampoline(struct cli_frame *frame, bool has_called);

#endif
