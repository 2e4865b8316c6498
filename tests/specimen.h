/* Builds programs/specimen.c, loads it into the test, and asks for names in the test's own process.
 */
#ifndef TESTS_SPECIMEN_H
#define TESTS_SPECIMEN_H

#include "cli/profile/symbols/symbols.h"
#include "shell.h"

#include <dlfcn.h>
#include <unistd.h>

static struct cli_symbols *symbols;
static struct {
    void *library;
    int (*outer)(int (*callback)(void), int depth);
    uint64_t hidden;
} specimen;

static void forget_symbols(void)
{
    cli_symbols_free(symbols);
    assert_ok(cli_symbols_new(&symbols));
}

/* Makes s.so, in a new directory, and then runs the other commands. */
static void build_specimen(const char *flags, const char *commands)
{
    if (specimen.library)
        dlclose(specimen.library);
    specimen.library = NULL;
    shell_needs("cc");
    assert_shell(0, "cc -O2 -shared -fPIC %s %s/tests/programs/specimen.c -o s.so && %s", flags,
                 JOULEMARK_SOURCE, commands);
}

static void load_specimen(void)
{
    specimen.library = dlopen(here("s.so"), RTLD_NOW);
    assert_non_null(specimen.library);
    specimen.outer = (int (*)(int (*)(void), int))dlsym(specimen.library, "specimen_outer");
    specimen.hidden =
        (uintptr_t)((void *(*)(void))dlsym(specimen.library, "specimen_hidden_address"))();
    forget_symbols();
    assert_ok(cli_symbols_attach(symbols, getpid()));
}

static struct cli_function_name described(uint32_t function)
{
    struct cli_function_name name;
    assert_ok(cli_symbols_describe(symbols, function, &name));
    return name;
}

#endif
