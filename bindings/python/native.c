/* joulemark._native: what ctypes cannot do well: cheap edges, and exceptions in a benchmark. */
#include "native.h"

#include <stdlib.h>

struct jm_py_package jm_py_package;

static PyObject *hook;
static bool has_started, edges_wait;

PyObject *jm_py_fail(int status)
{
    PyObject *error = PyObject_CallFunction(jm_py_package.make_error, "i", status);
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return NULL;
}

bool jm_py_run_hook(void)
{
    if (!hook)
        return true;
    PyObject *called = hook;
    Py_INCREF(called);
    PyObject *result = PyObject_CallNoArgs(called);
    Py_DECREF(called);
    Py_XDECREF(result);
    return result != NULL;
}

PyThreadState *jm_py_before_edge(void)
{
    return has_started && !edges_wait ? NULL : PyEval_SaveThread();
}

void jm_py_after_edge(PyThreadState *state)
{
    if (!state)
        return;
    PyEval_RestoreThread(state);
    has_started = true;
}

PyObject *jm_py_refuse_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    (void)arguments, (void)keywords;
    return PyErr_Format(PyExc_TypeError, "cannot create %R: use joulemark.region()", type);
}

static void keep(PyObject **kept, PyObject *value)
{
    PyObject *old = *kept;
    *kept = value == Py_None ? NULL : value;
    Py_XINCREF(*kept);
    Py_XDECREF(old);
}

static PyObject *connect_package(PyObject *module, PyObject *arguments)
{
    PyObject *error_maker, *decorator, *classifier, *loop_check;
    (void)module;
    if (!PyArg_ParseTuple(arguments, "OOOO", &error_maker, &decorator, &classifier, &loop_check))
        return NULL;
    keep(&jm_py_package.make_error, error_maker);
    keep(&jm_py_package.decorate, decorator);
    keep(&jm_py_package.classify, classifier);
    keep(&jm_py_package.is_loop_running, loop_check);
    Py_RETURN_NONE;
}

/* The edges call the user's hook themselves, so that its exceptions reach the caller. */
static void already_synchronised(void *arg)
{
    (void)arg;
}

static PyObject *set_hook(PyObject *module, PyObject *arguments)
{
    PyObject *given;
    int by_driver;
    (void)module;
    if (!PyArg_ParseTuple(arguments, "Op", &given, &by_driver))
        return NULL;
    PyThreadState *state = PyEval_SaveThread();
    int status = given != Py_None ? jm_profile_set_synchroniser(NULL, already_synchronised, NULL)
                                  : jm_profile_synchronise(NULL, by_driver);
    PyEval_RestoreThread(state);
    if (status != 0)
        return jm_py_fail(status);
    keep(&hook, given);
    edges_wait = by_driver;
    Py_RETURN_NONE;
}

static PyObject *run_hook(PyObject *module, PyObject *nothing)
{
    (void)module, (void)nothing;
    if (!jm_py_run_hook())
        return NULL;
    Py_RETURN_NONE;
}

struct benched {
    PyObject *work, *reset;
    PyThreadState *state;
    bool raised; /* the exception waits in that state */
};

static void call_benched(struct benched *benched, PyObject *function)
{
    PyEval_RestoreThread(benched->state);
    PyObject *result = PyObject_CallNoArgs(function);
    benched->raised = !result || !jm_py_run_hook() || PyErr_CheckSignals() != 0;
    Py_XDECREF(result);
    benched->state = PyEval_SaveThread();
}

static void call_work(void *benched)
{
    call_benched(benched, ((struct benched *)benched)->work);
}

static void call_reset(void *benched)
{
    call_benched(benched, ((struct benched *)benched)->reset);
}

static int has_raised(void *benched)
{
    return ((struct benched *)benched)->raised;
}

static PyObject *bench(PyObject *module, PyObject *arguments)
{
    struct benched benched = {0};
    PyObject *options_address, *result_address;
    (void)module;
    if (!PyArg_ParseTuple(arguments, "OOO!O!", &benched.work, &benched.reset, &PyLong_Type,
                          &options_address, &PyLong_Type, &result_address))
        return NULL;
    jm_bench_options *options = PyLong_AsVoidPtr(options_address);
    jm_bench_result *result = PyLong_AsVoidPtr(result_address);
    options->reset = benched.reset == Py_None ? NULL : call_reset;
    options->is_cancelled = has_raised;
    benched.state = PyEval_SaveThread();
    int status = jm_bench(call_work, &benched, options, result);
    PyEval_RestoreThread(benched.state);
    if (benched.raised || status != 0)
        return benched.raised ? NULL : jm_py_fail(status);
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"connect", connect_package, METH_VARARGS, NULL},
    {"bench", bench, METH_VARARGS, NULL},
    {"set_hook", set_hook, METH_VARARGS, NULL},
    {"run_hook", run_hook, METH_NOARGS, NULL},
    {0},
};

PyMODINIT_FUNC PyInit__native(void)
{
    static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "joulemark._native",
                                            .m_size = -1, .m_methods = functions};
    edges_wait = getenv("JOULEMARK_SYNC") != NULL;
    PyObject *module = PyModule_Create(&definition);
    if (module && (jm_py_add_regions(module) != 0 || jm_py_add_marks(module) != 0))
        Py_CLEAR(module);
    return module;
}
