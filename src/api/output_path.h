/* The paths of reports as users write them: relative, and with %p or %r for the process or rank. */
#ifndef JM_OUTPUT_PATH_H
#define JM_OUTPUT_PATH_H

#include <stdbool.h>

/* Makes a pattern absolute, for free(). NULL and "" leave `path` alone. */
int jm_path_anchor(const char *value, char **path);

/* The same for a pattern that is not empty, in this directory. With NULL it is only copied. */
int jm_path_anchor_in(const char *directory, const char *value, char **path);

/* Replaces "out.json" by "out.copy2.json", and a prefix such as "out" by "out.copy2". */
int jm_path_mark_with_copy(char **path, unsigned copy, bool has_extension);
/* Replaces %p by the process id, %r by the rank and %% by %. For free(); NULL without memory. */
char *jm_path_expand(const char *pattern);

/* Whether it has %p, for a `code` of 'p', or %r. */
bool jm_path_has(const char *pattern, char code);

#endif
