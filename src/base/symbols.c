#include "base/symbols.h"

#include <dlfcn.h>
#include <string.h>

const char *jm_symbols_load(void *library, const struct jm_symbol *symbols, size_t count,
                            void *functions)
{
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address && symbols[i].older_name)
            address = dlsym(library, symbols[i].older_name);
        if (!address && symbols[i].required)
            return symbols[i].name;
        memcpy((char *)functions + symbols[i].offset, &address, sizeof address);
    }
    return NULL;
}
