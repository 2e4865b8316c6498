/* Finds out, from the code that enters a region, whether other code may run before it ends. */
#ifndef JM_PYTHON_SITES_H
#define JM_PYTHON_SITES_H

#include "native.h"

/* _sites.py has the same numbers, and explains them. */
enum jm_py_site {
    JM_SITE_PLAIN,
    JM_SITE_AWAITS,
    JM_SITE_YIELDS,
    JM_SITE_BY_HAND,
    JM_SITE_WRAPPER,
    JM_SITE_CONTEXTLIB,
    JM_SITE_ASYNC_CONTEXTLIB
};

int jm_py_sites_init(void);

/* Frames here are running ones, which the interpreter keeps alive, so all are borrowed. */
PyObject *jm_py_caller(PyObject *frame);

/*
 * One of the first four kinds, or -1 with an exception. *frame moves up to the one that holds the
 * region open. Where a context manager enters the region for its user, that is the user's. For one
 * entered by hand it is the nearest generator's or coroutine's, or else NULL.
 */
int jm_py_site_of_enter(PyObject **frame);

#endif
