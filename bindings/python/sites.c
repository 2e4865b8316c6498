#include "sites.h"

enum { REMEMBERED_SITES = 1021 }; /* a prime, since addresses are multiples of 16 */

static struct site {
    PyObject *code;
    long offset; /* -1 for the function as a whole */
    int kind;
} sites[REMEMBERED_SITES];

static PyObject *back_name, *offset_name, *function_name;

int jm_py_sites_init(void)
{
    back_name = PyUnicode_InternFromString("f_back");
    offset_name = PyUnicode_InternFromString("f_lasti");
    function_name = PyUnicode_InternFromString("co_name");
    return back_name && offset_name && function_name ? 0 : -1;
}

PyObject *jm_py_caller(PyObject *frame)
{
    PyObject *back = PyObject_GetAttr(frame, back_name);
    if (!back)
        PyErr_Clear();
    Py_XDECREF(back);
    return back == Py_None ? NULL : back;
}

static PyObject *code_of(PyObject *frame)
{
    PyObject *code = (PyObject *)PyFrame_GetCode((PyFrameObject *)frame);
    Py_DECREF(code);
    return code;
}

static bool is_named(PyObject *frame, const char *wanted)
{
    PyObject *name = frame ? PyObject_GetAttr(code_of(frame), function_name) : NULL;
    bool is_same = name && PyUnicode_CompareWithASCIIString(name, wanted) == 0;
    Py_XDECREF(name);
    return is_same;
}

static int take_number(PyObject *number)
{
    int value = number ? (int)PyLong_AsLong(number) : -1;
    Py_XDECREF(number);
    return value;
}

static int look_up(PyObject *code, long offset)
{
    struct site *site = &sites[((uintptr_t)code + (uintptr_t)offset) % REMEMBERED_SITES];
    if (site->code == code && site->offset == offset)
        return site->kind;
    int kind = take_number(PyObject_CallFunction(jm_py_package.classify, "Ol", code, offset));
    if (kind >= 0) {
        PyObject *evicted = site->code;
        Py_INCREF(code);
        *site = (struct site){code, offset, kind};
        Py_XDECREF(evicted);
    }
    return kind;
}

static int kind_of(PyObject *frame)
{
    PyObject *code = code_of(frame);
    int kind = look_up(code, -1);
    if (kind != JM_SITE_DEPENDS)
        return kind;
    int offset = take_number(PyObject_GetAttr(frame, offset_name));
    return offset < 0 ? -1 : look_up(code, offset);
}

int jm_py_site_of_enter(PyObject **frame)
{
    while (*frame) {
        int kind = kind_of(*frame);
        if (kind != JM_SITE_WRAPPER && kind != JM_SITE_YIELDS)
            return kind;
        PyObject *caller = jm_py_caller(*frame);
        /* The generator behind contextlib's decorators yields so that its user's block can run. */
        if (kind == JM_SITE_YIELDS && !is_named(caller, "__enter__"))
            return is_named(caller, "__aenter__") ? JM_SITE_AWAITS : JM_SITE_YIELDS;
        *frame = kind == JM_SITE_YIELDS ? jm_py_caller(caller) : caller;
    }
    return JM_SITE_BY_HAND;
}

PyObject *jm_py_leaves_for(PyObject *frame)
{
    PyObject *caller = jm_py_caller(frame);
    return is_named(frame, "__exit__") || is_named(caller, "__exit__") ? caller : NULL;
}
