/*
 * The other libraries that the command uses. Only the command holds this file.
 *
 * Each is optional at build time, where only its header is needed. It is loaded when a feature
 * calls for it: linking them would slow the start of every `joulemark run`, and a wheel's command
 * could not tell the loader where its copies are.
 */
#ifndef JM_BASE_LIBRARIES_H
#define JM_BASE_LIBRARIES_H

#include "base/symbols.h"

enum jm_library { JM_JANSSON, JM_LIBDW, JM_YAJL, JM_ZLIB, JM_SQLITE, JM_LIBRARIES };

/* For a list X(name) of a library's functions: a struct's members, and their jm_symbols. */
#define JM_FUNCTION_MEMBER(name) __typeof__(name) *(name);
#define JM_SYMBOL_IN(type, name) {offsetof(type, name), #name, NULL, true},
#define JM_FUNCTION_SYMBOL(name) JM_SYMBOL_IN(struct functions, name)

/*
 * Prefers the copy that `make dist` has put beside the adapters. Returns -ENOSYS, with the package
 * to install, if the build or the machine lacks the library.
 */
int jm_library_load(enum jm_library which, const struct jm_symbol *symbols, size_t count,
                    void *functions);

#endif
