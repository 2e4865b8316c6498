#include "sites.h"

enum { REMEMBERED_SITES = 1021 }; /* a prime, since addresses are multiples of 16 */
enum { WHOLE_FUNCTION = -1 };     /* in place of an offset */

static struct site {
    PyObject *code;
    long offset;
    int kind;
} sites[REMEMBERED_SITES];

static PyObject *back_name, *offset_name;

int jm_py_sites_init(void)
{
    back_name = PyUnicode_InternFromString("f_back");
    offset_name = PyUnicode_InternFromString("f_lasti");
    return back_name && offset_name ? 0 : -1;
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

/* The generator behind contextlib's decorators yields so that its user's block can run. */
static int kind_of_generator(PyObject *frame)
{
    PyObject *caller = jm_py_caller(frame);
    int driver = caller ? look_up(code_of(caller), WHOLE_FUNCTION) : JM_SITE_PLAIN;
    if (driver == JM_SITE_CONTEXTLIB)
        return JM_SITE_WRAPPER;
    if (driver == JM_SITE_ASYNC_CONTEXTLIB)
        return JM_SITE_AWAITS;
    return driver < 0 ? -1 : JM_SITE_YIELDS;
}

static int kind_at(PyObject *frame, long offset)
{
    int kind = look_up(code_of(frame), offset);
    return kind == JM_SITE_YIELDS ? kind_of_generator(frame) : kind;
}

/* No block says where this region ends, so any frame that can be suspended may do so inside it. */
static int site_by_hand(PyObject **frame)
{
    for (; *frame; *frame = jm_py_caller(*frame)) {
        int kind = kind_at(*frame, WHOLE_FUNCTION);
        if (kind < 0 || kind == JM_SITE_YIELDS)
            return kind;
        if (kind == JM_SITE_AWAITS)
            break;
    }
    return JM_SITE_BY_HAND;
}

int jm_py_site_of_enter(PyObject **frame)
{
    for (; *frame; *frame = jm_py_caller(*frame)) {
        int offset = take_number(PyObject_GetAttr(*frame, offset_name));
        int kind = offset < 0 ? -1 : kind_at(*frame, offset);
        if (kind != JM_SITE_WRAPPER)
            return kind == JM_SITE_BY_HAND ? site_by_hand(frame) : kind;
    }
    return JM_SITE_BY_HAND;
}
