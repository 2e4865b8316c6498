/* Whole stacks, from registers and a copy of the stack that the test takes of itself. */
#include "specimen.h"

#ifdef __x86_64__
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

static struct cli_stack stack;
static size_t copied_bytes;

/* As the kernel does it, and in the order of its registers. */
__attribute__((no_sanitize("address"))) static void unwind(const ucontext_t *context)
{
    static const int order[] = {REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI,
                                REG_RBP, REG_RSP, REG_RIP, REG_R8,  REG_R9,  REG_R10,
                                REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    uint64_t registers[JM_COUNT_OF(order)];
    static uint64_t copy[8192];
    for (size_t i = 0; i < JM_COUNT_OF(order); i++)
        registers[i] = (uint64_t)context->uc_mcontext.gregs[order[i]];
    const volatile uint64_t *top = (void *)registers[7]; /* NOLINT(performance-no-int-to-ptr) */
    size_t words = 0;
    /* The name of the program lies above the first frame. */
    for (; words < copied_bytes / 8 &&
           (uintptr_t)&top[words + 1] < (uintptr_t)program_invocation_name;
         words++)
        copy[words] = top[words];
    struct cli_stack_sample sample = {getpid(), registers[8], registers, copy, 8 * words};
    if (cli_symbols_unwind(symbols, &sample, &stack) != 0)
        abort();
}

static int sample_here(void)
{
    static ucontext_t context;
    getcontext(&context);
    unwind(&context);
    return (int)stack.count;
}

static const char *stack_text(void)
{
    static struct jm_text text;
    jm_text_truncate(&text, 0);
    for (size_t i = 0; i < stack.count; i++) {
        const char *name = described(stack.functions[i]).name;
        jm_text_printf(&text, "%.*s ", (int)strcspn(name, "."), name);
    }
    return jm_text_string(&text);
}

static void prepare(const char *flags, const char *commands)
{
    if (cli_symbols_why_no_stacks()) {
        print_message("skipped: %s\n", cli_symbols_why_no_stacks());
        skip();
    }
    assert_int_equal(__builtin_popcountll(cli_symbols_register_mask()), 17);
    build_specimen(flags, commands);
    load_specimen();
    copied_bytes = 65536;
}

TEST(a_stack_is_whole_without_frame_pointers_and_has_inlined_functions)
{
    static const char *const flags[] = {"-g", "-gdwarf-4 -gz"};
    for (size_t i = 0; i < JM_COUNT_OF(flags); i++) {
        prepare(flags[i], "objcopy -R .debug_aranges s.so");
        specimen.outer(sample_here, 2);
        assert_false(stack.cut);
        assert_contains(stack_text(),
                        "sample_here realigned inlined hidden hidden hidden specimen_outer ");
        assert_string_equal(described(stack.functions[stack.count - 1]).name, "_start");
        struct cli_function_name inlined = described(stack.functions[2]);
        assert_shell(0, "sed -n %up %s | grep 'int inlined('", inlined.line, inlined.file);
    }
}

TEST(a_stack_that_does_not_fit_is_said_to_be_cut)
{
    prepare("", "true");
    specimen.outer(sample_here, 2 * CLI_STACK_DEPTH);
    assert_true(stack.cut);
    assert_int_equal(stack.count, CLI_STACK_DEPTH);
    copied_bytes = 1024;
    specimen.outer(sample_here, 100);
    assert_true(stack.cut);
    assert_contains(stack_text(), "sample_here realigned hidden hidden ");
    assert_lacks(stack_text(), "specimen_outer");
    assert_ok(cli_symbols_unwind(
        symbols, &(struct cli_stack_sample){getpid(), .address = specimen.hidden}, &stack));
    assert_true(stack.cut);
    assert_string_equal(stack_text(), "hidden ");
}

TEST(code_without_rules_is_unwound_by_its_frame_pointers)
{
    prepare("-fno-omit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables", "true");
    specimen.outer(sample_here, 1);
    assert_contains(stack_text(), "sample_here realigned hidden hidden specimen_outer ");
}

TEST(the_trampolines_of_python_are_passed)
{
    /* sub $8, %rsp; call *%rdi; add $8, %rsp; ret. Then the same with push %rbp; mov %rsp, %rbp. */
    static const char code[2][16] = {"\x48\x83\xEC\x08\xFF\xD7\x48\x83\xC4\x08\xC3",
                                     "\x55\x48\x89\xE5\xFF\xD7\x5D\xC3"};
    prepare("", "true");
    char *page = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        skip();
    memcpy(page, code, sizeof code);
    assert_ok(cli_symbols_attach(symbols, getpid()));
    assert_shell(0, "echo '%p 20 py::f' >/tmp/perf-%d.map", (void *)page, getpid());
    for (size_t i = 0; i < JM_COUNT_OF(code); i++) {
        ((int (*)(int (*)(void)))(page + i * sizeof *code))(sample_here);
        assert_contains(stack_text(), "sample_here py::f the_trampolines_of_python_are_passed ");
        assert_false(stack.cut);
    }
    assert_shell(0, "rm /tmp/perf-%d.map", getpid());
    munmap(page, sizeof code);
}

static size_t steps, bad_steps;

static void on_step(int number, siginfo_t *information, void *context)
{
    (void)number, (void)information;
    unwind(context);
    struct cli_stack interrupted = stack;
    sample_here();
    /* From within the handler, the way leads through the signal's frame to the same functions. */
    bad_steps += interrupted.cut || stack.cut || stack.count <= interrupted.count ||
                 memcmp(interrupted.functions, stack.functions + stack.count - interrupted.count,
                        interrupted.count * sizeof *stack.functions) != 0;
    steps++;
}

static int nothing(void)
{
    return 0;
}

/* With the trap flag set, the processor raises SIGTRAP after each instruction. */
void toggle_stepping(void);
__asm__(".pushsection .text\n"
        "toggle_stepping: .cfi_startproc\n"
        "pushfq; .cfi_adjust_cfa_offset 8\n"
        "xorq $0x100, (%rsp)\n"
        "popfq; .cfi_adjust_cfa_offset -8\n"
        "ret; .cfi_endproc\n"
        ".popsection");

static void step_through(const char *flags)
{
    prepare(flags, "true");
    steps = 0;
    struct sigaction action = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, before;
    sigaction(SIGTRAP, &action, &before);
    toggle_stepping();
    specimen.outer(nothing, 2);
    toggle_stepping();
    sigaction(SIGTRAP, &before, NULL);
    assert_true(steps > 100);
    assert_int_equal(bad_steps, 0);
}

TEST(a_stack_is_whole_at_every_instruction)
{
    step_through("-g");
    step_through("-g -fno-omit-frame-pointer");
}

RUN_TESTS(CASE(a_stack_is_whole_without_frame_pointers_and_has_inlined_functions),
          CASE(a_stack_that_does_not_fit_is_said_to_be_cut),
          CASE(code_without_rules_is_unwound_by_its_frame_pointers),
          CASE(the_trampolines_of_python_are_passed), CASE(a_stack_is_whole_at_every_instruction))
#else
int main(void)
{
    print_message("skipped, because the test takes its samples as x86-64 does\n");
    return 0;
}
#endif
