/*
 * Tests call the public functions as a Fortran program built with -ffpe-trap would. Traps cannot
 * stay on in between, where the tests and the library's inner functions compare NaNs freely.
 */
#ifndef TESTS_TRAPS_H
#define TESTS_TRAPS_H

#include "joulemark.h"

#include <fenv.h>

enum { USUAL_TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };

/* Returns the traps that were off. An old flag would set the x87 unit's trap off at once. */
static inline int traps_on(void)
{
    int added = USUAL_TRAPS & ~fegetexcept();
    feclearexcept(added);
    feenableexcept(added);
    return added;
}

static inline void traps_off(const int *added)
{
    fedisableexcept(*added);
}

#define WITH_TRAPS(call) WITH_TRAPS_AS(call, __COUNTER__)
#define WITH_TRAPS_AS(call, number) WITH_TRAPS_IN(call, number)
#define WITH_TRAPS_IN(call, number)                                                                \
    ({                                                                                             \
        const int added_##number __attribute__((cleanup(traps_off), unused)) = traps_on();         \
        call;                                                                                      \
    })

/* CMake writes a macro there for each function in src/joulemark.map. */
#include "trapped_calls.h"

#endif
