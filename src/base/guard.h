/*
 * The border between the host's code and the library's.
 *
 * Inside it, no floating-point operation traps, rounding is to nearest, and the thread cannot be
 * cancelled. On the way out the host gets back its traps, flags, rounding mode, errno and
 * cancellation. Each macro here holds until the end of the block in which it stands.
 */
#ifndef JM_BASE_GUARD_H
#define JM_BASE_GUARD_H

#include <stdbool.h>

/*
 * Whether this thread is behind a guard. Where the host calls in, that means that a signal handler
 * or the log callback has interrupted the library, which may hold any lock, malloc's too.
 * Safe in a signal handler.
 */
bool jm_is_inside_library(void);

/* Guards the rest of the block. It may be nested. For a public function, see JM_ENTRY. */
#define JM_GUARD                                                                                   \
    const bool jm_guard __attribute__((cleanup(jm_guard_leave), unused)) = jm_guard_enter()

/*
 * Lifts the guard, for a callback or a long sleep. What that does to the thread's state stays done.
 * No lock may be held, and the thread may never come back: see workspace.h.
 */
#define JM_AS_HOST                                                                                 \
    const bool jm_as_host __attribute__((cleanup(jm_guard_resume), unused)) = jm_guard_suspend()

/* For a callback while locks are held: it gets only the host's floating-point state. */
void jm_guard_lend_floats(void);
void jm_guard_reclaim_floats(void);

/* The parts of those macros. The flags say whether anything was changed. */
bool jm_guard_enter(void);
void jm_guard_leave(const bool *has_entered);
bool jm_guard_suspend(void);
void jm_guard_resume(const bool *has_suspended);

#endif
