/* A mapped file, and stacks sampled in it. */
#include "cli/profile/symbols/symbols.h"
#include "fuzz.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PID = 5000000, BASE = 0x10000, STACK = 0x700000, WORDS = 16 };
/* The seeds have their code within these offsets. */
enum { FIRST = 0x2A0, PAST = 0x440, STRIDE = 13 };

static void sample(struct cli_symbols *symbols)
{
    uint64_t registers[64], words[WORDS];
    struct cli_stack stack;
    uint32_t function;
    for (size_t i = 0; i < JM_COUNT_OF(registers); i++)
        registers[i] = STACK;
    for (size_t i = 0; i < WORDS; i++)
        words[i] = BASE + FIRST + i * STRIDE % (PAST - FIRST);
    for (uint64_t at = FIRST; at < PAST; at += STRIDE) {
        struct cli_stack_sample taken = {PID, BASE + at, registers, words, sizeof words};
        if (cli_symbols_find(symbols, PID, taken.address + 7, &function) != 0 ||
            cli_symbols_unwind(symbols, &taken, &stack) != 0 || stack.count == 0 ||
            stack.functions[stack.count - 1] >= cli_symbols_count(symbols))
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    char path[32];
    struct cli_symbols *symbols;
    struct cli_function_name name;
    int fd = memfd_create("input", MFD_CLOEXEC);
    jm_format_into(path, sizeof path, "/proc/self/fd/%d", fd);
    if (write(fd, bytes, length) != (ssize_t)length || cli_symbols_new(&symbols) != 0 ||
        cli_symbols_map(symbols, PID, &(struct cli_mapping){BASE, 1 << 16, .path = path}) != 0)
        abort();
    sample(symbols);
    for (uint32_t i = 0; i < cli_symbols_count(symbols); i++) {
        if (cli_symbols_describe(symbols, i, &name) != 0 || !name.name || !name.module)
            abort();
    }
    cli_symbols_warning(symbols, 0);
    cli_symbols_free(symbols);
    close(fd);
    return 0;
}
