/* What Python has opened on this thread, as a stack beside the library's own. */
#ifndef JM_PYTHON_THREAD_H
#define JM_PYTHON_THREAD_H

#include "calls.h"

struct jm_py_entry {
    jm_region *region;     /* NULL for an entry that only attaches the thread */
    const PyObject *frame; /* only ever compared */
    jm_place place;        /* to attach to, if that is not a call's; else JM_TOP */
    /*
     * A mark is opened by a hook, whose partner may never run: Ctrl-C skips it. So a mark also ends
     * with whatever is around it, or once `module_call` has left the stack.
     */
    bool is_mark;
    PyObject *module_call; /* a frame, which the entry holds; or NULL */

    /* Set by jm_py_thread_enter(). */
    uint64_t calls_before; /* jm_py_calls_begun */
    bool has_attached, holds_anchor;
    struct jm_py_call *anchor; /* the call that it is under, or NULL */
};

int jm_py_thread_init(void);

size_t jm_py_thread_depth(void);

/* These may return NULL. */
const struct jm_py_entry *jm_py_thread_top(void);
const struct jm_py_entry *jm_py_thread_innermost(void); /* the last that is not a mark */
struct jm_py_call *jm_py_thread_anchor(void);

/* Where the running code's work goes: the place of its task's or generator's call, or JM_HERE. */
jm_place jm_py_thread_place(void);

/* Goes under `call`, unless that is NULL. After -EOVERFLOW it must still be left. */
int jm_py_thread_enter(struct jm_py_entry entry, struct jm_py_call *call);
int jm_py_thread_leave(jm_region *region);

/* Leaves the marks at the top of the stack, down to that depth. */
void jm_py_thread_leave_marks(size_t depth);

/* Leaves the marks of calls that were interrupted, and counts those of the running ones. */
size_t jm_py_thread_sweep_marks(void);

/* A list of one number: this thread's place, kept up to date for other threads to read. */
PyObject *jm_py_thread_follow(void);

#endif
