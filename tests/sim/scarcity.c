#include "sim/scarcity.h"

#include <errno.h>
#include <stddef.h>

static _Thread_local struct {
    bool armed, lasting, fired;
    long countdown;
} fault;

void sim_fail_allocation(long number, bool lasting)
{
    fault.armed = true;
    fault.fired = false;
    fault.lasting = lasting;
    fault.countdown = number;
}

bool sim_allow_allocations(void)
{
    bool fired = fault.armed && fault.fired;
    fault.armed = false;
    return fired;
}

static bool fails(void)
{
    if (!fault.armed || !(fault.countdown-- == 0 || (fault.fired && fault.lasting)))
        return false;
    errno = ENOMEM;
    return fault.fired = true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
#define WRAP(type, name, parameters, arguments)                                                    \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return fails() ? NULL : __real_##name arguments;                                           \
    }

WRAP(void *, malloc, (size_t size), (size))
WRAP(void *, calloc, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, (void *old, size_t size), (old, size))
WRAP(void *, reallocarray, (void *old, size_t count, size_t size), (old, count, size))
WRAP(char *, strdup, (const char *text), (text))
WRAP(char *, strndup, (const char *text, size_t length), (text, length))
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
