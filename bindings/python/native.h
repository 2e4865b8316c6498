/* What the files of joulemark._native share. They keep to Python's limited API. */
#ifndef JM_PYTHON_NATIVE_H
#define JM_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x03090000 /* NOLINT(readability-identifier-naming) */
#include <Python.h>

#include "joulemark.h"

#include <stdbool.h>

/* Python 3.9 has this calling convention, but its limited API does not name it. */
#ifndef METH_FASTCALL
#define METH_FASTCALL 0x0080
#endif

/* Since 3.12, Python's own macro takes no reference, which would free None in an older Python. */
#undef Py_RETURN_NONE
#define Py_RETURN_NONE /* NOLINT(readability-identifier-naming) */                                 \
    return Py_INCREF(Py_None), Py_None

/* A type's slots hold functions as void *, which POSIX allows and ISO C does not. */
#define JM_PY_SLOT(function) (__extension__(void *)(function))

/* The package's own functions, which connect() names. */
extern struct jm_py_package {
    PyObject *make_error, *decorate, *classify, *is_loop_running;
} jm_py_package;

/* Raises the library's last error, and returns NULL. */
PyObject *jm_py_fail(int status);

/* Calls the user's synchroniser, if any. False if that raised. */
bool jm_py_run_hook(void);

/* The first edge finds the sensors, and any may wait for a GPU. Those let go of the GIL. */
PyThreadState *jm_py_before_edge(void);
void jm_py_after_edge(PyThreadState *state);

/* For the types that only this module makes. */
PyObject *jm_py_refuse_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords);

/* Adds the type Region and the functions on regions. */
int jm_py_add_regions(PyObject *module);

/* NULL, with an exception, if it is no Region. */
jm_region *jm_py_region_handle(PyObject *region);

/* Adds the functions for the hooks of joulemark.torch. */
int jm_py_add_marks(PyObject *module);

#endif
