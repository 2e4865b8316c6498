#include "thread.h"

#include <pthread.h>

/* A little more than regions nest. Any that are deeper are only counted. */
enum { MOST_ENTRIES = 1024 };

static _Thread_local struct stack {
    size_t depth;
    bool is_followed; /* see jm_py_thread_follow() */
    struct jm_py_entry entries[MOST_ENTRIES];
} thread_stack;

static bool is_forked;
static PyObject *followed_key; /* in the thread state's dict, which Python frees with its thread */

static void start_child(void)
{
    is_forked = true;
    thread_stack.depth = 0;
}

int jm_py_thread_init(void)
{
    pthread_atfork(NULL, NULL, start_child);
    followed_key = PyUnicode_InternFromString("joulemark.place");
    return followed_key ? 0 : -1;
}

size_t jm_py_thread_depth(void)
{
    return thread_stack.depth;
}

static struct jm_py_entry *top(struct stack *stack)
{
    return stack->depth > 0 && stack->depth <= MOST_ENTRIES ? &stack->entries[stack->depth - 1]
                                                            : NULL;
}

const struct jm_py_entry *jm_py_thread_top(void)
{
    return top(&thread_stack);
}

const struct jm_py_entry *jm_py_thread_innermost(void)
{
    const struct stack *stack = &thread_stack;
    size_t depth = stack->depth < MOST_ENTRIES ? stack->depth : MOST_ENTRIES;
    while (depth > 0 && stack->entries[depth - 1].is_mark)
        depth--;
    return depth > 0 ? &stack->entries[depth - 1] : NULL;
}

struct jm_py_call *jm_py_thread_anchor(void)
{
    const struct jm_py_entry *entry = top(&thread_stack);
    return entry ? entry->anchor : NULL;
}

jm_place jm_py_thread_place(void)
{
    const struct jm_py_call *call =
        jm_py_open_calls > 0 ? jm_py_current_call((PyObject *)PyEval_GetFrame()) : NULL;
    return call && call != jm_py_thread_anchor() ? call->place : JM_HERE;
}

/* Borrowed, or NULL. A thread that Python did not start may get a new state for each callback. */
static PyObject *followed(void)
{
    PyObject *state = PyThreadState_GetDict();
    return state ? PyDict_GetItem(state, followed_key) : NULL;
}

static void publish(const struct stack *stack)
{
    PyObject *list = stack->is_followed && !PyErr_Occurred() ? followed() : NULL;
    if (!list)
        return;
    jm_place place = jm_py_thread_place();
    PyObject *number = PyLong_FromUnsignedLongLong(place == JM_HERE ? jm_thread_place() : place);
    if (!number || PyList_SetItem(list, 0, number) != 0)
        PyErr_Clear();
}

PyObject *jm_py_thread_follow(void)
{
    PyObject *state = PyThreadState_GetDict(), *list = followed();
    if (!state)
        return PyErr_NoMemory();
    Py_XINCREF(list);
    if (!list && (list = Py_BuildValue("[i]", JM_TOP)) &&
        PyDict_SetItem(state, followed_key, list) != 0)
        Py_CLEAR(list);
    thread_stack.is_followed = true;
    publish(&thread_stack);
    return list;
}

static int cross(int (*edge)(jm_region *), jm_region *region)
{
    PyThreadState *state = jm_py_before_edge();
    int status = region ? edge(region) : 0;
    jm_py_after_edge(state);
    return status;
}

static void pop(struct stack *stack)
{
    const struct jm_py_entry *entry = top(stack);
    stack->depth -= stack->depth > 0;
    if (entry && entry->has_attached)
        jm_thread_detach();
    /* Releasing these may run code that uses the stack. */
    PyObject *anchor = entry && entry->holds_anchor ? &entry->anchor->base : NULL;
    Py_XDECREF(entry ? entry->module_call : NULL);
    Py_XDECREF(anchor);
}

static bool is_running(const PyObject *wanted)
{
    PyObject *frame = (PyObject *)PyEval_GetFrame();
    while (frame && frame != wanted)
        frame = jm_py_caller(frame);
    return frame != NULL;
}

static void sweep(struct stack *stack)
{
    while (top(stack) && top(stack)->module_call && !is_running(top(stack)->module_call) &&
           cross(jm_leave, top(stack)->region) == 0)
        pop(stack);
}

size_t jm_py_thread_sweep_marks(void)
{
    struct stack *stack = &thread_stack;
    size_t count = 0;
    sweep(stack);
    for (size_t i = 0; i < stack->depth && i < MOST_ENTRIES; i++)
        count += stack->entries[i].module_call != NULL;
    return count;
}

int jm_py_thread_enter(struct jm_py_entry entry, struct jm_py_call *call)
{
    struct stack *stack = &thread_stack;
    if (!entry.is_mark)
        sweep(stack);
    entry.calls_before = jm_py_calls_begun;
    entry.anchor = top(stack) ? top(stack)->anchor : NULL;
    if (stack->depth++ < MOST_ENTRIES) {
        if (call && call != entry.anchor) {
            Py_INCREF(&call->base);
            entry.anchor = call;
            entry.holds_anchor = true;
            entry.place = entry.place != JM_TOP ? entry.place : call->place;
        }
        entry.has_attached = entry.place != JM_TOP && jm_thread_attach(entry.place) == 0;
        Py_XINCREF(entry.module_call);
        *top(stack) = entry;
    }
    int status = cross(jm_enter, entry.region);
    if (status != 0 && status != -EOVERFLOW)
        pop(stack);
    else if (!entry.is_mark)
        publish(stack);
    return status;
}

static void leave_marks(struct stack *stack, size_t depth)
{
    while (stack->depth > depth && top(stack) && top(stack)->is_mark &&
           cross(jm_leave, top(stack)->region) == 0)
        pop(stack);
}

void jm_py_thread_leave_marks(size_t depth)
{
    leave_marks(&thread_stack, depth);
    publish(&thread_stack);
}

int jm_py_thread_leave(jm_region *region)
{
    struct stack *stack = &thread_stack;
    leave_marks(stack, 0);
    /* A forked child starts with no open region, but may still unwind its parent's. */
    if (is_forked && stack->depth == 0)
        return 0;
    int status = cross(jm_leave, region);
    if (status == 0) {
        pop(stack);
        publish(stack);
    }
    return status;
}
