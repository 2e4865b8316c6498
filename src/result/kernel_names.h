/* The names of kernels, for people. */
#ifndef JM_RESULT_KERNEL_NAMES_H
#define JM_RESULT_KERNEL_NAMES_H

#include "base/string_list.h"
#include "base/text.h"
#include "result/kernels.h"

/* Appends the name for a C++ symbol, if it can. */
typedef bool jm_demangle_fn(void *arg, const char *symbol, struct jm_text *name);

/* Sets `demangled` in the rows that need it. One that cannot be demangled is left as it is. */
void jm_kernels_demangle(struct jm_result_kernels *kernels, jm_demangle_fn *demangle, void *arg);

/*
 * The same with the C++ runtime's demangler, in this process. A damaged symbol can stand for a name
 * of terabytes, so this is only for the kernels that the program itself has run.
 */
void jm_kernels_demangle_own(struct jm_result_kernels *kernels);

static inline const char *jm_kernel_full_name(const struct jm_result_kernel *row)
{
    return row->demangled ? row->demangled : row->name;
}

/*
 * A name that fits in a table for each row of JM_KERNELS, such as "elementwise_kernel<MulFunctor>".
 * Different kernels that would get one name are numbered. Free them also on failure.
 */
int jm_kernels_short_names(const struct jm_result_kernels *kernels, jm_strings *names);

/* One of those, for a launch or a call. It is `name` itself if no row has that. */
const char *jm_kernel_short_name(const struct jm_result_kernels *kernels, const jm_strings *names,
                                 const char *channel, const char *name);

#endif
