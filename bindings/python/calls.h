/*
 * Calls of regions that stay open while other code runs on their thread. Each is a span.
 *
 * One that is open across an await belongs to its task. It is kept in a context variable, so new
 * tasks and asyncio.to_thread() inherit it. One that is open across a yield belongs to its
 * generator, and is current only while that generator's frame is on the stack.
 *
 * The GIL guards all of this.
 */
#ifndef JM_PYTHON_CALLS_H
#define JM_PYTHON_CALLS_H

#include "sites.h"

struct jm_py_call {
    PyObject base;
    jm_region *region;
    jm_span span;    /* 0 if the library refused it, which its report then says */
    jm_place place;  /* for its children */
    uint64_t number; /* jm_py_calls_begun, once it had begun */
    bool is_open;
    enum jm_py_site site;
    struct jm_py_call *in_task, *in_generator; /* the calls that were current as it began */
    PyObject *frame; /* while it is open. None for a task's call that was entered by hand */
    struct jm_py_call *in_frame; /* that frame's open call before this one */
    PyObject *inner; /* of a generator's: the calls that pause with it, as a set; or NULL */
};

extern size_t jm_py_open_calls;
extern uint64_t jm_py_calls_begun;

int jm_py_calls_init(void);

/* The innermost open call that the code in this frame works for, or NULL. Borrowed. */
struct jm_py_call *jm_py_current_call(PyObject *frame);

/* The innermost open call that this frame has begun, or NULL. Borrowed. */
struct jm_py_call *jm_py_call_of(PyObject *frame);

/*
 * `anchor` is the call that the thread's own regions are under. Returns -1 with an exception only
 * if Python has no memory.
 */
int jm_py_call_begin(jm_region *region, enum jm_py_site site, PyObject *frame,
                     const struct jm_py_call *anchor);

/* These find the innermost open call of a region, or return NULL. Borrowed. */
struct jm_py_call *jm_py_call_in_frame(const jm_region *region, PyObject *frame);
struct jm_py_call *jm_py_call_by_hand_in_task(const jm_region *region);
struct jm_py_call *jm_py_call_anywhere(const jm_region *region);

void jm_py_call_end(struct jm_py_call *call);

void jm_py_call_pause(struct jm_py_call *call, bool pauses);

#endif
