/* Values as bytes, for another process of this same build. */
#ifndef JM_BASE_PACKING_H
#define JM_BASE_PACKING_H

#include "base/text.h"

/* It writes if it has `out`, and otherwise reads, so one description of a layout serves both. */
struct jm_packing {
    struct jm_text *out;
    const char *in, *end;
    bool damaged; /* values that were not there are left as they were */
};

static inline struct jm_packing jm_unpacking(const struct jm_text *bytes)
{
    return (struct jm_packing){.in = jm_text_string(bytes),
                               .end = jm_text_string(bytes) + bytes->length};
}

void jm_pack_bytes(struct jm_packing *packing, void *value, size_t size);

#define JM_PACK(packing, value) jm_pack_bytes(packing, &(value), sizeof(value))

/* Returns the string that was written, or one inside the bytes that are read. NULL becomes "". */
const char *jm_pack_string(struct jm_packing *packing, const char *string);

#endif
