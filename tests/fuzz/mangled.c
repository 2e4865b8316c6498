/* A symbol. C++ is left out, since another's code decodes it, in a process of its own. */
#include "cli/profile/symbols/demangle.h"
#include "fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    char *symbol = strndup((const char *)bytes, length);
    struct jm_text name = {0};
    symbol[strcspn(symbol, "\n")] = '\0';
    cli_demangle(&(struct cli_cxx_demangler){.is_missing = true}, symbol, &name);
    if (name.failed || strlen(name.bytes) != name.length || (name.length == 0 && *symbol))
        abort();
    jm_text_free(&name);
    free(symbol);
    return 0;
}
