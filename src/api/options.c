#include "api/options.h"

#include "base/error.h"

#include <string.h>

int jm_options_take(const void *given, void *options, size_t size, const char *type)
{
    memset(options, 0, size);
    if (!given)
        return 0;
    size_t given_size = *(const size_t *)given;
    if (given_size < sizeof given_size || given_size % sizeof given_size != 0 || given_size > 4096)
        return jm_fail(EINVAL, "the options' size is %zu: set it to sizeof(%s)", given_size, type);
    for (size_t i = size; i < given_size; i++) {
        if (((const char *)given)[i])
            return jm_fail(E2BIG, "the options ask for something that joulemark %s does not have",
                           JOULEMARK_VERSION);
    }
    memcpy(options, given, given_size < size ? given_size : size);
    return 0;
}
