/* What an output's path leads to. */
#ifndef JM_BASE_DESTINATION_H
#define JM_BASE_DESTINATION_H

#include <stdbool.h>

struct jm_destination {
    char *path;     /* after its links; it need not exist. The caller frees it, also on failure */
    int descriptor; /* of this process, that is open on the same file; or -1 */
    bool is_stream; /* it cannot be replaced, or must not be */
};

int jm_destination_find(const char *path, struct jm_destination *destination);

/* The directory that holds a path. The caller frees it. NULL without memory. */
char *jm_directory_of(const char *path);

#endif
