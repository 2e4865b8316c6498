/*
 * Output files. Links are followed, even to a file that does not exist yet. "-" is the standard
 * output. A path that leads to one of this process's descriptors is written through that, so that
 * what the program has redirected there stays. Nothing here waits without end for a FIFO.
 */
#ifndef JM_BASE_FILE_H
#define JM_BASE_FILE_H

#include <stdbool.h>
#include <stddef.h>

/* Writes everything, without raising SIGPIPE or SIGXFSZ in the host. -1 with errno on failure. */
int jm_write_all(int fd, const void *bytes, size_t length);

/* Sets the message for such a failure, and returns the error. */
int jm_file_fail(const char *path);

/* Replaces a file atomically, so that a failure leaves the old one whole. A stream is added to. */
int jm_file_replace(const char *path, const void *bytes, size_t length);

/* Whether jm_file_replace() can be expected to work. Creates nothing. */
int jm_file_check_writable(const char *path);

/* Returns a descriptor for writing, or an error. Unless `appends`, a plain file starts anew. */
int jm_file_open(const char *path, bool appends);

/* Whether the path is a device, a pipe or a descriptor, which cannot be replaced. */
bool jm_file_is_stream(const char *path);

bool jm_file_is_stdout(const char *path);

#endif
