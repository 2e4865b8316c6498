/* The first line of every public function that computes, allocates or takes a lock. */
#ifndef JM_API_ENTRY_H
#define JM_API_ENTRY_H

#include "base/error.h"
#include "base/guard.h"

/*
 * Guards the call. One that has interrupted the library is refused, since it could wait for ever
 * for a lock that its own thread holds. So public functions do not call each other behind this.
 */
#define JM_ENTRY JM_ENTRY_OR_RETURN(-EDEADLK)

/* For functions that return no status. The argument may be empty. */
#define JM_ENTRY_OR_RETURN(refusal)                                                                \
    if (jm_is_inside_library()) {                                                                  \
        jm_error_set_interrupted();                                                                \
        return refusal;                                                                            \
    }                                                                                              \
    JM_GUARD

#endif
