#include "base/packing.h"

#include <string.h>

void jm_pack_bytes(struct jm_packing *packing, void *value, size_t size)
{
    if (packing->out) {
        jm_text_write(packing->out, value, size);
    } else if (packing->damaged || size > (size_t)(packing->end - packing->in)) {
        packing->damaged = true;
    } else {
        memcpy(value, packing->in, size);
        packing->in += size;
    }
}

const char *jm_pack_string(struct jm_packing *packing, const char *string)
{
    if (packing->out) {
        string = string ? string : "";
        jm_text_write(packing->out, string, strlen(string) + 1);
        return string;
    }
    const char *terminator = memchr(packing->in, '\0', (size_t)(packing->end - packing->in));
    packing->damaged |= !terminator;
    if (packing->damaged)
        return "";
    string = packing->in;
    packing->in = terminator + 1;
    return string;
}
