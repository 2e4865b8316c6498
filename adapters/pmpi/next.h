/* Finds the function that a call would have reached, had this library not been preloaded. */
#ifndef JM_ADAPTERS_PMPI_NEXT_H
#define JM_ADAPTERS_PMPI_NEXT_H

#include <stdatomic.h>

/* Static, and zero but for the name. */
struct jm_next {
    const char *name;
    _Atomic(void *) global; /* once it has been found in the global scope, where it serves all */
};

/* `caller` is the call's return address. NULL if nothing else defines the name. */
void *jm_next_find(struct jm_next *next, const void *caller);

#endif
