/*
 * Memory that one process grows and others read, in a file that they all map.
 *
 * The owner keeps ordinary pointers in it. A reader maps it at another address, and turns each
 * pointer into its own with jm_segment_locate(), which also checks it: the owner is somebody's
 * program, and may have written anything there.
 *
 * The owner's mapping holds a lock on the file, and no descriptor that the program could close. The
 * kernel drops the lock with the mapping, so a reader sees every kind of end: exit, exec or
 * SIGKILL.
 */
#ifndef JM_BASE_SEGMENT_H
#define JM_BASE_SEGMENT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct jm_segment {
    struct jm_segment_header *header; /* NULL if none is mapped */
    size_t size;                      /* that it can grow to */
    int fd;                           /* a reader's; otherwise -1 */
};

/*
 * Makes a file that only this user can open, from a template for mkstemp(). Its first `root_size`
 * bytes are the root, from which readers find the rest. It can grow to `room`, or less under the
 * process's limits. Only what is used takes memory, but all of it takes address space.
 */
int jm_segment_create(struct jm_segment *segment, char *template, size_t root_size, size_t room);

/* For the owner: at least `*size` more zeroed bytes, or NULL. Safe in a signal handler. */
void *jm_segment_grow(struct jm_segment *segment, size_t *size);

int jm_segment_open(struct jm_segment *segment, const char *path, size_t root_size);

/* A forked child closes its parent's segment, or the parent would seem to live on in it. */
void jm_segment_close(struct jm_segment *segment);

void *jm_segment_root(const struct jm_segment *segment);

/* Where the owner's `size` bytes at `pointer` are in this process. NULL unless they are inside. */
void *jm_segment_locate(const struct jm_segment *segment, const void *pointer, size_t size);

/* The same for a string, which is copied for free(). */
char *jm_segment_copy_string(const struct jm_segment *segment, const char *pointer);

bool jm_segment_has_owner(const struct jm_segment *segment);

#endif
