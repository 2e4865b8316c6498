/* Addresses become functions: ELF files, address spaces and JIT maps. */
#include "specimen.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>

/* Pids above the kernel's limit belong to no real process. */
enum { PARENT = 5000000, CHILD, BASE = 0x10000000, LENGTH = 0x100000 };

static uint32_t function_at(pid_t pid, uint64_t address)
{
    uint32_t function;
    assert_ok(cli_symbols_find(symbols, pid, address, &function));
    assert_true(function < cli_symbols_count(symbols));
    return function;
}

static const char *name_at(pid_t pid, uint64_t address)
{
    return described(function_at(pid, address)).name;
}

static const char *warnings(void)
{
    static struct jm_text text;
    jm_text_truncate(&text, 0);
    for (size_t i = 0; cli_symbols_warning(symbols, i); i++)
        jm_text_add(&text, cli_symbols_warning(symbols, i));
    return jm_text_string(&text);
}

static void map_file(pid_t pid, uint64_t start, const char *name)
{
    struct stat status;
    assert_int_equal(stat(here(name), &status), 0);
    assert_ok(cli_symbols_map(
        symbols, pid,
        &(struct cli_mapping){start, LENGTH, .inode = status.st_ino, .path = here(name)}));
}

static void map_anonymous(pid_t pid, uint64_t start, uint64_t length)
{
    assert_ok(
        cli_symbols_map(symbols, pid, &(struct cli_mapping){start, length, .path = "//anon"}));
}

/* By binutils, which is the reference here. */
static uint64_t offset_of(const char *file, const char *label)
{
    assert_shell(0, "objdump -dF %s | sed -n 's/.* <%s> (File Offset: \\(.*\\)):$/\\1/p' | grep .",
                 file, label);
    return strtoull(shell_output.out, NULL, 16);
}

TEST(a_loaded_library_has_names_and_with_libdw_lines)
{
    build_specimen("-g", "true");
    load_specimen();
    struct cli_function_name name = described(function_at(getpid(), specimen.hidden + 1));
    assert_string_equal(name.name, "hidden");
    assert_string_equal(name.module, "s.so");
    assert_string_equal(name_at(getpid(), (uintptr_t)specimen.outer), "specimen_outer");
    assert_string_equal(name_at(getpid(), (uintptr_t)map_anonymous), "map_anonymous");
    assert_string_equal(name_at(getpid(), 16), "[unknown]");
    assert_string_equal(warnings(), "");
    assert_fails(cli_symbols_attach(symbols, PARENT), ESRCH, "no process");
    if (cli_symbols_why_no_stacks())
        assert_null(name.file);
    else
        assert_shell(0, "sed -n %up %s | grep 'int hidden('", name.line, name.file);
}

TEST(the_vdso_has_names)
{
    void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
    void *function = vdso ? dlsym(vdso, "__vdso_clock_getres") : NULL;
    if (!function)
        skip();
    forget_symbols();
    assert_ok(cli_symbols_attach(symbols, getpid()));
    assert_string_equal(name_at(getpid(), (uintptr_t)function), "clock_getres");
    assert_string_equal(described(0).module, "[vdso]");
}

TEST(a_program_at_a_fixed_address_has_names)
{
    build_specimen("", "echo 'int main(void) { return 0; }' >m.c && cc -no-pie m.c -o m");
    forget_symbols();
    map_file(PARENT, BASE, "m");
    assert_string_equal(name_at(PARENT, BASE + offset_of("m", "main")), "main");
}

TEST(stubs_are_named_after_their_functions)
{
#ifndef __x86_64__
    skip();
#endif
    static const char *const kinds[] = {"", "-fcf-protection -Wl,-z,ibtplt"};
    for (size_t i = 0; i < JM_COUNT_OF(kinds); i++) {
        build_specimen(kinds[i], "true");
        forget_symbols();
        map_file(PARENT, BASE, "s.so");
        assert_contains(name_at(PARENT, BASE + offset_of("s.so", ".*strtol@plt") + 5),
                        "strtol@plt");
    }
}

static void check_stripped(const char *flags)
{
    build_specimen(flags, "strip s.so -o bare.so");
    uint64_t hidden = offset_of("s.so", "hidden"), outer = offset_of("s.so", "specimen_outer");
    char expected[64];
    jm_format_into(expected, sizeof expected, "bare.so+0x%llx", (unsigned long long)hidden);
    forget_symbols();
    map_file(PARENT, BASE, "bare.so");
    assert_string_equal(name_at(PARENT, BASE + hidden + 20), expected);
    assert_int_equal(function_at(PARENT, BASE + hidden), function_at(PARENT, BASE + hidden + 20));
    assert_string_equal(name_at(PARENT, BASE + outer), "specimen_outer");
    assert_contains(name_at(PARENT, BASE + offset_of("s.so", "_fini")), "..0x");
    assert_contains(warnings(), "shown as a file and an offset");
}

TEST(stripped_code_is_grouped_by_function_and_takes_no_neighbours_name)
{
    check_stripped("");
    check_stripped("-Wl,--no-eh-frame-hdr");
}

TEST(a_debug_file_is_used_only_if_it_is_of_the_same_build)
{
    static const char *const proofs[] = {"-g -Wl,--build-id", "-g -Wl,--build-id=none"};
    for (size_t i = 0; i < JM_COUNT_OF(proofs); i++) {
        build_specimen(proofs[i], "objcopy --only-keep-debug s.so s.debug && "
                                  "objcopy -S --add-gnu-debuglink=s.debug s.so bare.so && "
                                  "mkdir .debug && mv s.debug .debug && mkfifo s.debug");
        uint64_t hidden = BASE + offset_of("s.so", "hidden");
        forget_symbols();
        map_file(PARENT, BASE, "bare.so");
        assert_string_equal(name_at(PARENT, hidden), "hidden");
        assert_int_equal(described(0).file == NULL, cli_symbols_why_no_stacks() != NULL);

        assert_shell(0, "objcopy -R .note.gnu.build-id -R .comment .debug/s.debug");
        forget_symbols();
        map_file(PARENT, BASE, "bare.so");
        assert_contains(name_at(PARENT, hidden), "bare.so+0x");
    }
}

TEST(no_debuginfod_server_is_asked)
{
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    assert_int_equal(bind(listener, (void *)&address, size), 0);
    assert_int_equal(listen(listener, 8), 0);
    assert_int_equal(getsockname(listener, (void *)&address, &size), 0);
    char url[64];
    jm_format_into(url, sizeof url, "http://127.0.0.1:%d", ntohs(address.sin_port));
    build_specimen("-Wl,--build-id", "strip s.so");
    setenv("DEBUGINFOD_URLS", url, 1);
    setenv("DEBUGINFOD_TIMEOUT", "1", 1);
    load_specimen();
    struct cli_stack stack;
    assert_ok(cli_symbols_unwind(
        symbols, &(struct cli_stack_sample){getpid(), .address = specimen.hidden}, &stack));
    assert_contains(described(stack.functions[0]).name, "s.so+0x");
    unsetenv("DEBUGINFOD_URLS");
    assert_int_equal(accept(listener, NULL, NULL), -1);
    close(listener);
    /* libdw asks only where the client library is installed, so see that it has no way to ask. */
    assert_shell(1, "nm -u %s/joulemark | grep -E 'dwfl_|debuginfod'", JOULEMARK_BUILD);
}

TEST(address_spaces_follow_fork_exec_and_new_mappings)
{
    build_specimen("", "true");
    uint64_t hidden = offset_of("s.so", "hidden");
    forget_symbols();
    map_file(PARENT, BASE, "s.so");
    assert_ok(cli_symbols_fork(symbols, PARENT, PARENT));
    assert_ok(cli_symbols_fork(symbols, PARENT, CHILD));
    uint32_t function = function_at(PARENT, BASE + hidden);
    assert_string_equal(described(function).name, "hidden");
    assert_int_equal(function_at(CHILD, BASE + hidden), function);

    map_anonymous(CHILD, BASE + hidden + 1, 2);
    assert_int_equal(function_at(CHILD, BASE + hidden), function);
    assert_string_equal(described(function_at(CHILD, BASE + hidden + 2)).module, "[jit]");
    assert_int_equal(function_at(CHILD, BASE + hidden + 3), function);
    assert_int_equal(function_at(PARENT, BASE + hidden + 2), function);

    cli_symbols_exec(symbols, CHILD);
    assert_string_equal(name_at(CHILD, BASE + hidden), "[unknown]");
    map_file(CHILD, BASE + LENGTH, "s.so");
    cli_symbols_exit(symbols, PARENT);
    assert_int_equal(function_at(CHILD, BASE + LENGTH + hidden), function);
    assert_string_equal(name_at(PARENT, BASE + hidden), "[unknown]");
}

TEST(a_file_that_is_replaced_never_lends_its_names)
{
    build_specimen("", "objcopy --redefine-sym hidden=rebuilt s.so new.so && cp s.so a.so");
    uint64_t hidden = BASE + offset_of("s.so", "hidden");
    struct stat old;
    forget_symbols();
    map_file(PARENT, BASE, "a.so");
    assert_int_equal(stat(here("a.so"), &old), 0);
    assert_shell(0, "cp new.so b.so && mv b.so a.so");
    assert_ok(cli_symbols_map(
        symbols, CHILD,
        &(struct cli_mapping){BASE, LENGTH, .inode = old.st_ino, .path = here("a.so")}));
    assert_string_equal(name_at(PARENT, hidden), "hidden");
    assert_contains(name_at(CHILD, hidden), "a.so+0x");
    assert_contains(warnings(), "a.so is shown by its offset, because the file was deleted");

    /* Written in place, it keeps its inode. */
    map_file(PARENT, BASE, "s.so");
    assert_shell(0, "cat new.so >s.so && touch -t 200101010000 s.so");
    map_file(CHILD, BASE, "s.so");
    assert_contains(name_at(PARENT, hidden), "s.so+0x");
    assert_string_equal(name_at(CHILD, hidden), "rebuilt");

    /* Of two processes that have mapped a file as new as this, only the living one surely has it.
     */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    assert_int_equal(utimensat(AT_FDCWD, here("s.so"), (struct timespec[]){now, now}, 0), 0);
    map_file(CHILD, BASE, "s.so");
    map_file(getpid(), BASE, "s.so");
    assert_contains(name_at(CHILD, hidden), "s.so+0x");
    assert_string_equal(name_at(getpid(), hidden), "rebuilt");
}

TEST(a_damaged_file_or_a_fifo_costs_only_its_names)
{
    build_specimen("-g", "head -c 5000 s.so >short.so && : >empty.so && mkfifo fifo.so");
    static const char *const names[] = {"short.so", "empty.so", "fifo.so"};
    uint64_t hidden = BASE + offset_of("s.so", "hidden");
    for (size_t i = 0; i < JM_COUNT_OF(names); i++) {
        forget_symbols();
        map_file(PARENT, BASE, names[i]);
        assert_contains(name_at(PARENT, hidden), ".so+0x");
        assert_contains(warnings(), names[i]);
    }
    map_file(PARENT, BASE, "s.so");
    struct cli_stack stack;
    struct cli_stack_sample sample = {PARENT, .address = hidden};
    assert_ok(cli_symbols_unwind(symbols, &sample, &stack));
    assert_int_equal(truncate(here("s.so"), 0), 0);
    for (; sample.address < hidden + 20; sample.address++) {
        assert_ok(cli_symbols_unwind(symbols, &sample, &stack));
        assert_string_equal(described(stack.functions[stack.count - 1]).name, "hidden");
    }
}

static int open_descriptors(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

TEST(descriptors_do_not_pile_up)
{
    enum { FILES = 200 };
    build_specimen("", "true");
    uint64_t hidden = BASE + offset_of("s.so", "hidden");
    forget_symbols();
    int before = open_descriptors();
    for (int i = 0; i < FILES; i++) {
        char name[16], original[256];
        jm_format_into(name, sizeof name, "%d.so", i);
        jm_format_into(original, sizeof original, "%s", here("s.so"));
        assert_int_equal(link(original, here(name)), 0);
        map_file(PARENT + i, BASE, name);
        assert_int_equal(function_at(PARENT + i, hidden), i);
    }
    assert_in_range(open_descriptors() - before, 1, 64);
    for (int i = 0; i < FILES; i++)
        cli_symbols_exit(symbols, PARENT + i);
    assert_int_equal(open_descriptors(), before);
    /* The first has been forgotten by now, and is read again. */
    map_file(PARENT, BASE, "0.so");
    assert_int_equal(function_at(PARENT, hidden), 0);
}

static void start_runtime(void)
{
    shell_new_directory();
    assert_shell(0, "rm -f /tmp/perf-%d.map", getpid());
    forget_symbols();
    map_anonymous(getpid(), BASE, LENGTH);
}

static void write_map(const char *lines)
{
    assert_shell(0, "printf '%s' >>/tmp/perf-%d.map", lines, getpid());
}

TEST(compiled_code_has_the_name_that_it_had_when_it_was_sampled)
{
    start_runtime();
    write_map("10000000 2000 JS:*first a.js:1\\nnonsense\\n10003000 10 half");
    uint32_t first = function_at(getpid(), BASE + 0x1FFF);
    assert_int_equal(function_at(getpid(), BASE), first);
    write_map(" written\\n10001000 1000 second \\377\\n");
    assert_string_equal(name_at(getpid(), BASE + 0x1FFF), "second \xEF\xBF\xBD");
    assert_string_equal(described(first).name, "JS:*first a.js:1");
    assert_string_equal(name_at(getpid(), BASE + 0x3000), "half written");
    assert_string_equal(name_at(getpid(), BASE + 0x2000), "[unnamed compiled code]");
    assert_contains(warnings(), "were skipped");
    start_runtime();
}

TEST(a_map_that_is_written_at_exit_names_earlier_samples)
{
    start_runtime();
    uint32_t method = function_at(getpid(), BASE + 0x40),
             reused = function_at(getpid(), BASE + 0x200);
    write_map("0x0000000010000020 0x0000000000000100 int Main.work(int)\\n"
              "10000200 10 one\\n10000200 10 other\\n");
    cli_symbols_exit(symbols, getpid());
    assert_string_equal(described(method).name, "int Main.work(int)");
    assert_string_equal(described(reused).name, "[unnamed compiled code]");
    start_runtime();
}

TEST(the_map_of_an_earlier_process_is_ignored)
{
    start_runtime();
    write_map("10000000 100 stale\\n");
    assert_shell(0, "touch -t 200101010000 /tmp/perf-%d.map", getpid());
    assert_ok(cli_symbols_attach(symbols, getpid()));
    assert_string_equal(name_at(getpid(), BASE), "[unnamed compiled code]");
    assert_contains(warnings(), "--perf-basic-prof");
    assert_shell(0, "touch /tmp/perf-%d.map", getpid());
    assert_string_equal(name_at(getpid(), BASE), "stale");
    start_runtime();
}

RUN_TESTS(CASE(a_loaded_library_has_names_and_with_libdw_lines), CASE(the_vdso_has_names),
          CASE(a_program_at_a_fixed_address_has_names), CASE(stubs_are_named_after_their_functions),
          CASE(stripped_code_is_grouped_by_function_and_takes_no_neighbours_name),
          CASE(a_debug_file_is_used_only_if_it_is_of_the_same_build),
          CASE(no_debuginfod_server_is_asked),
          CASE(address_spaces_follow_fork_exec_and_new_mappings),
          CASE(a_file_that_is_replaced_never_lends_its_names),
          CASE(a_damaged_file_or_a_fifo_costs_only_its_names), CASE(descriptors_do_not_pile_up),
          CASE(compiled_code_has_the_name_that_it_had_when_it_was_sampled),
          CASE(a_map_that_is_written_at_exit_names_earlier_samples),
          CASE(the_map_of_an_earlier_process_is_ignored))
