/*
 * Ends the process with the host's last thread.
 *
 * Once main() has called pthread_exit(), libc calls exit(0) when the last thread ends. Our threads,
 * and any that a vendor's library has started for us, would put that off for ever. So then one
 * more thread looks in /proc for the host's threads, and makes that call when none is left.
 */
#ifndef JM_BASE_LAST_THREAD_H
#define JM_BASE_LAST_THREAD_H

#include <signal.h>
#include <stdbool.h>

/* When the library is loaded, and in a forked child: arranges to hear of the main thread's end. */
void jm_last_thread_set_up(void);

/* After threads may have been started. It starts none while the main thread is known to run. */
void jm_last_thread_watch(void);

/* Before the library's code goes away. */
void jm_last_thread_tear_down(void);

/* Threads that the caller starts between these two calls are not the host's. */
struct jm_vendor_scope {
    bool was_alone;
    char name[16];
    sigset_t signals;
};
void jm_vendor_scope_begin(struct jm_vendor_scope *scope);
void jm_vendor_scope_end(const struct jm_vendor_scope *scope);

#endif
