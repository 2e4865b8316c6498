#include "cli/profile/symbols/libdw_functions.h"

#include "base/array.h"
#include "base/error.h"
#include "cli/profile/symbols/libdw.h"

#include <pthread.h>

struct cli_libdw cli_dw;

static char failure[512];

#define SYMBOL(name) JM_SYMBOL_IN(struct cli_libdw, name)

static void load(void)
{
    static const struct jm_symbol symbols[] = {CLI_LIBDW_FUNCTIONS(SYMBOL)};
    if (jm_library_load(JM_LIBDW, symbols, JM_COUNT_OF(symbols), &cli_dw) == 0)
        cli_dw.elf_version(EV_CURRENT);
    else
        jm_format_into(failure, sizeof failure, "%s", jm_error_message());
}

const char *cli_libdw_why_absent(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return *failure ? failure : NULL;
}
