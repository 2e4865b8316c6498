/*
 * Memory that one user's processes find by a name, and that vanishes with the last of them, however
 * it ends.
 *
 * A file would outlive a job that is killed. So this is a System V segment with mode 0600, which is
 * marked for removal as soon as it is made. Linux still lets processes attach such a segment, but
 * it has lost its key, so they look through the user's segments of that size for the name. No
 * descriptor is kept that the host could close.
 */
#ifndef JM_BASE_SHARED_MEMORY_H
#define JM_BASE_SHARED_MEMORY_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Attaches the memory of that name and size. The first process gets it zeroed, and calls `set_up`
 * before any other can have it. NULL if the system offers none.
 */
void *jm_shared_memory_join(uint64_t name, size_t size, void (*set_up)(void *memory));

/* Accepts NULL. */
void jm_shared_memory_leave(void *memory);

/* A lock in such memory. Its holder may die at any instruction, and the next then gets it. */
void jm_shared_lock_init(pthread_mutex_t *lock);

/* Also takes an ordinary mutex. */
void jm_shared_lock(pthread_mutex_t *lock);

#endif
