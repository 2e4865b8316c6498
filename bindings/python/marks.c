/* What the hooks of joulemark.torch call. A refusal of the library never fails the model. */
#include "thread.h"

static PyObject *push_mark(jm_region *region, jm_place place)
{
    size_t depth = jm_py_thread_depth();
    struct jm_py_entry entry = {.region = region, .place = place, .is_mark = true};
    PyObject *hook = (PyObject *)PyEval_GetFrame();
    entry.module_call = region && hook ? jm_py_caller(hook) : NULL;
    jm_py_thread_enter(entry, jm_py_current_call(hook));
    return PyLong_FromSize_t(depth);
}

/* This and the next return the depth for leave_marks(). */
static PyObject *enter_mark(PyObject *module, PyObject *region)
{
    (void)module;
    jm_region *handle = jm_py_region_handle(region);
    return handle && jm_py_run_hook() ? push_mark(handle, JM_TOP) : NULL;
}

static PyObject *attach_mark(PyObject *module, PyObject *number)
{
    (void)module;
    jm_place place = PyLong_AsUnsignedLongLong(number);
    return PyErr_Occurred() ? NULL : push_mark(NULL, place);
}

static PyObject *leave_marks(PyObject *module, PyObject *number)
{
    (void)module;
    size_t depth = PyLong_AsSize_t(number);
    const struct jm_py_entry *innermost = jm_py_thread_top();
    if (PyErr_Occurred() || (innermost && innermost->region && !jm_py_run_hook()))
        return NULL;
    jm_py_thread_leave_marks(depth);
    Py_RETURN_NONE;
}

static PyObject *sweep_marks(PyObject *module, PyObject *nothing)
{
    (void)module, (void)nothing;
    return PyLong_FromSize_t(jm_py_thread_sweep_marks());
}

static PyObject *follow_place(PyObject *module, PyObject *nothing)
{
    (void)module, (void)nothing;
    return jm_py_thread_follow();
}

/* Returns 0 for a span that was refused. */
static PyObject *enter_span(PyObject *module, PyObject *arguments)
{
    PyObject *region;
    unsigned long long parent;
    jm_span span;
    (void)module;
    jm_region *handle =
        PyArg_ParseTuple(arguments, "OK", &region, &parent) ? jm_py_region_handle(region) : NULL;
    if (!handle || !jm_py_run_hook())
        return NULL;
    PyThreadState *state = jm_py_before_edge();
    jm_span_enter(&span, handle, parent);
    jm_py_after_edge(state);
    return PyLong_FromUnsignedLongLong(span);
}

static PyObject *end_span(PyObject *module, PyObject *number)
{
    (void)module;
    jm_span span = PyLong_AsUnsignedLongLong(number);
    if (PyErr_Occurred())
        return NULL;
    bool has_synchronised = jm_py_run_hook();
    PyThreadState *state = jm_py_before_edge();
    jm_span_end(span);
    jm_py_after_edge(state);
    if (!has_synchronised)
        return NULL;
    Py_RETURN_NONE;
}

int jm_py_add_marks(PyObject *module)
{
    static PyMethodDef functions[] = {
        {"enter_mark", enter_mark, METH_O, NULL},
        {"attach_mark", attach_mark, METH_O, NULL},
        {"leave_marks", leave_marks, METH_O, NULL},
        {"sweep_marks", sweep_marks, METH_NOARGS, NULL},
        {"follow_place", follow_place, METH_NOARGS, NULL},
        {"enter_span", enter_span, METH_VARARGS, NULL},
        {"end_span", end_span, METH_O, NULL},
        {0},
    };
    return PyModule_AddFunctions(module, functions);
}
