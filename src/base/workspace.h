/*
 * What a call holds while it runs the host's callbacks, from which it may never return.
 *
 * If the thread is cancelled there, or the callback throws or jumps out, the workspace is released
 * when the thread ends. pthread_cleanup_push() would serve only the first case, and would leave the
 * thread with a dangling frame in the others.
 */
#ifndef JM_BASE_WORKSPACE_H
#define JM_BASE_WORKSPACE_H

#include <stddef.h>

/* Zeroed memory, or NULL with the error set. `release`, if any, frees what it has come to hold. */
void *jm_workspace_new(size_t size, void (*release)(void *workspace));

/* On the same thread. */
void jm_workspace_free(void *workspace);

#endif
