/* Output files. */
#ifndef JM_BASE_FILE_H
#define JM_BASE_FILE_H

#include <stddef.h>

/* Writes everything, without raising SIGPIPE or SIGXFSZ in the host. -1 with errno on failure. */
int jm_write_all(int fd, const void *bytes, size_t length);

/* Replaces a file atomically, so that a failure leaves the old one whole. */
int jm_file_replace(const char *path, const void *bytes, size_t length);

/* Whether jm_file_replace() can be expected to work. Creates nothing. */
int jm_file_check_writable(const char *path);

#endif
