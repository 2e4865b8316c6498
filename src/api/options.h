/* Options that begin with their size, so that they can grow. */
#ifndef JM_API_OPTIONS_H
#define JM_API_OPTIONS_H

#include <stddef.h>

/*
 * Copies `given`, which may be NULL, and zeroes the rest. A shorter struct is an older program's.
 * A longer one may only ask for what we know.
 */
int jm_options_take(const void *given, void *options, size_t size, const char *type);

#endif
