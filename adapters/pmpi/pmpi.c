/*
 * Makes MPI calls regions. It is preloaded, and takes the names that MPI's profiling interface
 * leaves to tools. Each call is passed on under the same name, so another tool behind this one, or
 * a serial stand-in that has no PMPI names, still gets it.
 *
 * MPI libraries differ in ABI: a communicator is a pointer in Open MPI and an int in MPICH. But
 * every argument of these calls, in C and Fortran, is an integer or a pointer, and Linux's calling
 * conventions give each a whole register or word of the stack. So the words are passed on unread,
 * and one build serves every MPI without its header. Words beyond a call's own are never used.
 */
#include "common/adapter.h"
#include "pmpi/calls.h"
#include "pmpi/next.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HOOK "mpi"

/* The most are the 14 of MPI_Rget_accumulate in Fortran. */
#define WORDS(EACH)                                                                                \
    EACH(0), EACH(1), EACH(2), EACH(3), EACH(4), EACH(5), EACH(6), EACH(7), EACH(8), EACH(9),      \
        EACH(10), EACH(11), EACH(12), EACH(13)
#define PARAMETER(n) uintptr_t word##n
#define ARGUMENT(n) word##n
#define ELEMENT(n) words[n]

typedef uintptr_t mpi_function(WORDS(PARAMETER));

/* Any code but 0 is an error. This one is MPI_ERR_OTHER in Open MPI, and MPI_ERR_INTERN in MPICH.
 */
enum { NO_SUCH_FUNCTION = 16 };

struct call {
    struct jm_next next;
    const char *region;
    _Atomic(struct jm_name *) name;
};

/* Fortran's layer may call C's, and a collective may call MPI_Send. Its address is our stack's. */
static _Thread_local bool is_in_call __attribute__((tls_model("initial-exec")));

/* "rank 3", or NULL if such rows are not wanted. The launcher tells, since MPI cannot. */
static struct jm_name *rank_name(const struct jm_host *host)
{
    static _Atomic(struct jm_name *) name;
    static atomic_bool has_looked;
    if (!has_looked) {
        const char *shows_ranks = getenv(JM_RANKS_VARIABLE);
        char text[32];
        uint64_t rank;
        if (shows_ranks && *shows_ranks && host->rank(&rank)) {
            snprintf(text, sizeof text, "rank %" PRIu64, rank);
            name = host->name(text);
        }
        has_looked = true;
    }
    return name;
}

static uintptr_t pass_on(struct call *call, const void *caller, const uintptr_t *words)
{
    mpi_function *function;
    void *address = jm_next_find(&call->next, caller);
    memcpy((void *)&function, (void *)&address, sizeof address);
    if (!function)
        return NO_SUCH_FUNCTION;
    const struct jm_host *host = is_in_call ? NULL : jm_adapter_fire(HOOK);
    if (!host)
        return function(WORDS(ELEMENT));
    struct jm_name *rank = rank_name(host);
    if (!call->name)
        call->name = host->name(call->region);
    is_in_call = true;
    host->push(&is_in_call, call->name);
    if (rank)
        host->push(&is_in_call, rank);
    uintptr_t result = function(WORDS(ELEMENT));
    if (rank)
        host->pop(&is_in_call);
    host->pop(&is_in_call);
    is_in_call = false;
    return result;
}

/* The words beyond a call's own lie in its caller's frame, where a sanitizer would not look. */
#define WRAP(symbol, c_name)                                                                       \
    JM_ADAPTER_API __attribute__((no_sanitize("address"))) uintptr_t symbol(WORDS(PARAMETER))      \
    {                                                                                              \
        static struct call call = {.next.name = #symbol, .region = "MPI_" #c_name};                \
        return pass_on(&call, __builtin_return_address(0), (uintptr_t[]){WORDS(ARGUMENT)});        \
    }

/*
 * Fortran's layers may call PMPI directly, so they need wrappers too: for mpif.h and `use mpi`, and
 * for `use mpi_f08` with either way of passing buffers.
 */
#define WRAP_ALL(c_name, fortran_name)                                                             \
    WRAP(MPI_##c_name, c_name)                                                                     \
    WRAP(mpi_##fortran_name##_, c_name)                                                            \
    WRAP(mpi_##fortran_name##_f08_, c_name)                                                        \
    WRAP(mpi_##fortran_name##_f08ts_, c_name)

JM_MPI_CALLS(WRAP_ALL)
