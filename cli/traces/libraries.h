/*
 * The libraries that reading a trace takes. Each is optional at build time (JOULEMARK_YAJL,
 * JOULEMARK_ZLIB and JOULEMARK_SQLITE), where only its header is needed. It is loaded when a trace
 * calls for it, since linking them would slow the start of every `joulemark run`.
 */
#ifndef JM_CLI_TRACES_LIBRARIES_H
#define JM_CLI_TRACES_LIBRARIES_H

#include "base/symbols.h"

#include <stdio.h>

enum jm_trace_library { JM_YAJL, JM_ZLIB, JM_SQLITE, JM_TRACE_LIBRARIES };

/* For a list X(name) of a library's functions: a struct's members, and their jm_symbols. */
#define JM_FUNCTION_MEMBER(name) __typeof__(name) *(name);
#define JM_FUNCTION_SYMBOL(name) {offsetof(struct functions, name), #name, NULL, true},

/* -ENOSYS, with the package to install, if the build or the machine lacks it. */
int jm_trace_library_load(enum jm_trace_library library, const struct jm_symbol *symbols,
                          size_t count, void *functions);

/* A line for each library that the build or the machine lacks. */
void jm_trace_libraries_print_absent(FILE *out);

#endif
