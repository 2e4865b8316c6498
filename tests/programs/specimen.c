/* A library with known functions, which the tests and the fuzzer of symbols build in several ways.
 */
#include <stdlib.h>

#define KEPT __attribute__((noinline))

int specimen_outer(int (*callback)(void), int depth);
void *specimen_hidden_address(void);

static volatile int sink;

/* Its array is aligned further than the stack, which takes an expression to unwind. */
static KEPT int realigned(int (*callback)(void), int count)
{
    _Alignas(64) volatile char aligned[64];
    volatile char sized[count];
    aligned[0] = sized[0] = 1;
    return callback() + (int)strtol("1", NULL, 10) + aligned[0] + sized[0];
}

static inline __attribute__((always_inline)) int inlined(int (*callback)(void))
{
    sink = realigned(callback, sink % 2 + 2);
    return sink;
}

static KEPT int hidden(int (*callback)(void), int depth) /* NOLINT(misc-no-recursion) */
{
    int result = depth > 0 ? hidden(callback, depth - 1) : inlined(callback);
    sink = result;
    return result + depth;
}

int specimen_outer(int (*callback)(void), int depth)
{
    sink = hidden(callback, depth);
    return sink;
}

void *specimen_hidden_address(void)
{
    return (void *)hidden;
}
