/*
 * A descriptor that stays open. The host may close it, as daemons do, and get its number again for
 * a file of its own, which we must then neither read, write nor close.
 */
#ifndef JM_BASE_DESCRIPTOR_H
#define JM_BASE_DESCRIPTOR_H

#include <stdbool.h>
#include <stdint.h>

/* All zero is none. */
struct jm_descriptor {
    bool is_open;
    int fd;
    uint64_t device, inode;
    uint64_t event; /* perf's id, since all its events share one inode; or 0 */
};

/* Takes what open() returned, and leaves errno as it is. */
struct jm_descriptor jm_descriptor_take(int fd);
/* The number if it is still ours, or else -1. */
int jm_descriptor_number(const struct jm_descriptor *descriptor);
/* The same, but it opens the path again if the number is not. -1 with errno on failure. */
int jm_descriptor_revive(struct jm_descriptor *descriptor, const char *path, int flags);
/* -1 with errno on failure. */
int jm_descriptor_close(struct jm_descriptor *descriptor);

#endif
