/* The kernel's small text files. These return negative errno values and set no message. */
#ifndef JM_BASE_SYSFS_H
#define JM_BASE_SYSFS_H

#include "base/string_list.h"

#include <stdbool.h>
#include <stdint.h>

/* Reads the start of directory/name, without trailing white space. A NULL name adds nothing. */
int jm_sysfs_text(const char *directory, const char *name, char *text, size_t size);
int jm_sysfs_u64(const char *directory, const char *name, uint64_t *value);

/* Also true for a file that may not be looked at. */
bool jm_sysfs_exists(const char *directory, const char *name);

/* Reads the number in an open file afresh. -EBADMSG if it holds anything else. */
int jm_sysfs_reread_u64(int fd, uint64_t *value);

/* The value of the first "key : value" line in root/proc/cpuinfo, or "". */
void jm_cpuinfo_field(const char *root, const char *key, char *value, size_t size);

/*
 * The last of this thread's failures above and below that says nothing of the machine: a lack of
 * descriptors or of memory, or else EIO. It is then forgotten.
 */
int jm_sysfs_take_trouble(void);
/* For a file that is read in another way. Returns the negated error. */
int jm_sysfs_note_trouble(int error);

/* Appends the sorted paths of the entries whose names start with `prefix`. */
int jm_sysfs_list(const char *directory, const char *prefix, jm_strings *paths);

#endif
