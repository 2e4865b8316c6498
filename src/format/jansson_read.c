#include "format/jansson_read.h"

#include "base/array.h"

struct jm_jansson jm_jansson;

#define SYMBOL(name) JM_SYMBOL_IN(struct jm_jansson, name)

int jm_jansson_load(void)
{
    static const struct jm_symbol symbols[] = {JM_JANSSON_FUNCTIONS(SYMBOL)};
    return jm_library_load(JM_JANSSON, symbols, JM_COUNT_OF(symbols), &jm_jansson);
}
