/* Functions of a vendor's library, looked up at run time. */
#ifndef JM_BASE_SYMBOLS_H
#define JM_BASE_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>

struct jm_symbol {
    size_t offset; /* of the function pointer in the caller's struct */
    const char *name, *older_name;
    bool required;
};

/* Returns the first required symbol that is absent, or NULL. Absent ones are left NULL. */
const char *jm_symbols_load(void *library, const struct jm_symbol *symbols, size_t count,
                            void *functions);

#endif
