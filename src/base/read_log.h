/* Notes down the files that this thread reads, so that a machine can be rebuilt for a test. */
#ifndef JM_BASE_READ_LOG_H
#define JM_BASE_READ_LOG_H

#include "base/text.h"

#include <stdint.h>

/* Until it is given NULL. Paths are noted without `root`, and those outside it not at all. */
void jm_read_log_start(struct jm_text *notes, const char *root);

bool jm_read_log_is_on(void);

/* "text<TAB>path<TAB>value". Several for one path are the lines of that file. */
void jm_read_log_text(const char *path, const char *value);

/* "bytes<TAB>path<TAB>offset<TAB>hex". */
void jm_read_log_bytes(const char *path, uint64_t offset, const void *bytes, size_t length);

/* "denied<TAB>path", if that is what the errno value means. */
void jm_read_log_failure(const char *path, int error);

#endif
