/* Turns DWARF's call frame information into rules that take nanoseconds to apply. */
#include "cli/profile/symbols/libdw.h"
#include "cli/profile/symbols/libdw_functions.h"

#include <stdlib.h>

struct cli_frame_rules {
    Elf *elf;
    Dwarf_CFI *information;
};

struct cli_frame_rules *cli_frame_rules_read(int fd)
{
    struct cli_frame_rules *rules = cli_libdw_why_absent() ? NULL : calloc(1, sizeof *rules);
    if (!rules)
        return NULL;
    rules->elf = cli_dw.elf_begin(fd, ELF_C_READ, NULL);
    rules->information = rules->elf ? cli_dw.dwarf_getcfi_elf(rules->elf) : NULL;
    cli_dw.elf_cntl(rules->elf, ELF_C_FDDONE);
    return rules;
}

void cli_frame_rules_free(struct cli_frame_rules *rules)
{
    if (!rules)
        return;
    cli_dw.dwarf_cfi_end(rules->information);
    cli_dw.elf_end(rules->elf);
    free(rules);
}

static bool add_to(int32_t *sum, uint64_t number)
{
    return !__builtin_add_overflow(*sum, (int64_t)number, sum);
}

/* The linker's rule for all stubs: 8 more once the stub has pushed, by the address within it. */
static bool is_stub_rule(const Dwarf_Op *operations, size_t count)
{
    enum { ANY = 0 };
    static const uint8_t atoms[] = {DW_OP_breg7, DW_OP_breg16, DW_OP_lit15, DW_OP_and, ANY,
                                    DW_OP_ge,    DW_OP_lit3,   DW_OP_shl,   DW_OP_plus};
    for (size_t i = 0; count == sizeof atoms && i < count; i++) {
        if (atoms[i] != ANY && operations[i].atom != atoms[i])
            return false;
    }
    return count == sizeof atoms;
}

/*
 * Compilers, the C library's signal frames and OpenSSL's assembly code all write expressions of one
 * form: a base, additions, perhaps a load, and more additions. Any other loses the register.
 */
static bool translate(const Dwarf_Op *operations, size_t count, struct cli_recovery *recovery)
{
    for (const Dwarf_Op *next = operations; next < operations + count; next++) {
        uint64_t base = CLI_CFA, offset = 0;
        if (next->atom == DW_OP_deref && !recovery->is_loaded) {
            recovery->is_loaded = true;
            continue;
        }
        if (next->atom == DW_OP_plus_uconst) {
            if (!add_to(recovery->is_loaded ? &recovery->addend : &recovery->offset, next->number))
                return false;
            continue;
        }
        if (next->atom >= DW_OP_breg0 && next->atom <= DW_OP_breg31) {
            base = (uint64_t)(next->atom - DW_OP_breg0);
            offset = next->number;
        } else if (next->atom == DW_OP_bregx || next->atom == DW_OP_regx) {
            base = next->number;
            offset = next->atom == DW_OP_bregx ? next->number2 : 0;
        }
        if (base >= CLI_REGISTERS && next->atom != DW_OP_call_frame_cfa)
            return false;
        *recovery = (struct cli_recovery){.target = recovery->target, .base = (uint8_t)base};
        if (!add_to(&recovery->offset, offset))
            return false;
    }
    return recovery->base != CLI_NO_REGISTER;
}

static bool translate_cfa(Dwarf_Frame *frame, uint64_t address, struct cli_recovery *recovery)
{
    Dwarf_Op *operations;
    size_t count;
    *recovery = (struct cli_recovery){.target = CLI_CFA, .base = CLI_NO_REGISTER};
    if (cli_dw.dwarf_frame_cfa(frame, &operations, &count) != 0 || count == 0)
        return false;
    if (!is_stub_rule(operations, count))
        return translate(operations, count, recovery);
    bool has_pushed = (int)(address % 16) >= operations[4].atom - DW_OP_lit0;
    return translate(operations, 1, recovery) && add_to(&recovery->offset, has_pushed ? 8 : 0);
}

/* An expression gives the place of a value, unless it ends by saying that it gives the value. */
static struct cli_recovery translate_register(int number, const Dwarf_Op *operations, size_t count)
{
    struct cli_recovery lost = {.target = (uint8_t)number, .base = CLI_NO_REGISTER},
                        recovery = lost;
    uint8_t last = operations[count - 1].atom;
    if (!translate(operations, count - (last == DW_OP_stack_value), &recovery))
        return lost;
    if (last == DW_OP_stack_value || last == DW_OP_regx)
        return recovery;
    if (recovery.is_loaded)
        return lost;
    recovery.is_loaded = true;
    return recovery;
}

static enum cli_frame_kind translate_frame(Dwarf_Frame *frame, uint64_t address,
                                           struct cli_frame_rule *rule)
{
    bool is_signal;
    if (cli_dw.dwarf_frame_info(frame, NULL, NULL, &is_signal) != CLI_RETURN_ADDRESS)
        return CLI_FRAME_UNKNOWN;
    bool has_cfa = translate_cfa(frame, address, &rule->recoveries[rule->count++]);
    for (int number = 0; number < CLI_REGISTERS; number++) {
        Dwarf_Op room[3], *operations;
        size_t count;
        if (cli_dw.dwarf_frame_register(frame, number, room, &operations, &count) != 0)
            return CLI_FRAME_UNKNOWN;
        /* No operations means "undefined" with a pointer and "unchanged" without. Compilers say
         * nothing of a register that they leave alone, so only the return address is ever lost. */
        if (count == 0 && operations && number == CLI_RETURN_ADDRESS)
            return CLI_FRAME_ROOT;
        if (count > 0)
            rule->recoveries[rule->count++] = translate_register(number, operations, count);
    }
    /* A frame that has a rule is cut here rather than guessed from its frame pointer. */
    rule->count = has_cfa ? rule->count : 0;
    return is_signal ? CLI_FRAME_SIGNAL : CLI_FRAME_CALLED;
}

void cli_frame_rules_find(struct cli_frame_rules *rules, uint64_t address,
                          struct cli_frame_rule *rule)
{
    Dwarf_Frame *frame;
    *rule = (struct cli_frame_rule){.kind = CLI_FRAME_UNKNOWN};
    if (!rules || !rules->information ||
        cli_dw.dwarf_cfi_addrframe(rules->information, address, &frame) != 0)
        return;
    rule->kind = translate_frame(frame, address, rule);
    free(frame);
}
