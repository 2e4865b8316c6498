/* joulemark._native: what ctypes cannot do well: cheap edges, and exceptions in a benchmark. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "joulemark.h"

#include <pthread.h>
#include <stdbool.h>

struct region {
    PyObject base;
    jm_region *handle;
    PyObject *name;
};

static PyObject *regions;                      /* by name */
static PyObject *make_error, *decorate, *hook; /* the package's own functions, and the user's */
static bool has_started, edges_wait, is_forked;
static _Thread_local long depth;

static void start_child(void)
{
    is_forked = true;
    depth = 0;
}

static PyObject *fail(int status)
{
    PyObject *error = PyObject_CallFunction(make_error, "i", status);
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return NULL;
}

static PyObject *call_hook(void)
{
    if (!hook)
        Py_RETURN_NONE;
    PyObject *called = hook;
    Py_INCREF(called);
    PyObject *result = PyObject_CallNoArgs(called);
    Py_DECREF(called);
    return result;
}

/* The first edge finds the sensors, and any may wait for a GPU. */
static int cross(int (*edge)(jm_region *), jm_region *handle)
{
    if (has_started && !edges_wait)
        return edge(handle);
    PyThreadState *state = PyEval_SaveThread();
    int status = edge(handle);
    PyEval_RestoreThread(state);
    has_started = true;
    return status;
}

static PyObject *enter(PyObject *self, PyObject *nothing)
{
    (void)nothing;
    PyObject *result = call_hook();
    if (!result)
        return NULL;
    Py_DECREF(result);
    int status = cross(jm_enter, ((struct region *)self)->handle);
    if (status != 0) {
        fail(status);
        /* A region that nests too deep must be left all the same, and `with` will not do it. */
        if (status == -EOVERFLOW)
            jm_leave(((struct region *)self)->handle);
        return NULL;
    }
    depth++;
    Py_INCREF(self);
    return self;
}

static PyObject *leave(PyObject *self, PyObject *const *arguments, Py_ssize_t count)
{
    (void)arguments, (void)count;
    /* A forked child starts with no open region, but may still unwind its parent's. */
    if (is_forked && depth == 0)
        Py_RETURN_NONE;
    PyObject *result = call_hook();
    int status = cross(jm_leave, ((struct region *)self)->handle);
    depth -= status == 0;
    if (!result)
        return NULL;
    Py_DECREF(result);
    if (status != 0)
        return fail(status);
    Py_RETURN_NONE;
}

static PyObject *call_region(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    PyObject *function;
    (void)keywords;
    return PyArg_ParseTuple(arguments, "O", &function)
               ? PyObject_CallFunctionObjArgs(decorate, self, function, NULL)
               : NULL;
}

static PyObject *get_name(PyObject *self, void *closure)
{
    (void)closure;
    Py_INCREF(((struct region *)self)->name);
    return ((struct region *)self)->name;
}

static PyObject *describe(PyObject *self)
{
    return PyUnicode_FromFormat("joulemark.region(%R)", ((struct region *)self)->name);
}

static void destroy(PyObject *self)
{
    Py_DECREF(((struct region *)self)->name);
    PyObject_Free(self);
}

static PyMethodDef region_methods[] = {
    {"__enter__", enter, METH_NOARGS, NULL},
    {"__exit__", (PyCFunction)(void (*)(void))leave, METH_FASTCALL, NULL},
    {0},
};

static PyGetSetDef region_attributes[] = {{"name", get_name, NULL, NULL, NULL}, {0}};

static PyTypeObject region_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "joulemark.Region",
    .tp_doc = "A context manager and a decorator. Any thread may use it, also recursively.",
    .tp_basicsize = sizeof(struct region),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = destroy,
    .tp_repr = describe,
    .tp_call = call_region,
    .tp_methods = region_methods,
    .tp_getset = region_attributes,
};

static PyObject *add_region(PyObject *name)
{
    char *text;
    PyObject *bytes = PyUnicode_AsEncodedString(name, "utf-8", "surrogateescape");
    bool is_text = bytes && PyBytes_AsStringAndSize(bytes, &text, NULL) == 0;
    jm_region *handle = is_text ? jm_region_get(text) : NULL;
    Py_XDECREF(bytes);
    if (!handle)
        return is_text ? fail(-EINVAL) : NULL;
    struct region *region = PyObject_New(struct region, &region_type);
    if (!region)
        return NULL;
    Py_INCREF(name);
    region->name = name;
    region->handle = handle;
    if (PyDict_SetItem(regions, name, &region->base) == 0)
        return &region->base;
    Py_DECREF(region);
    return NULL;
}

static PyObject *find_region(PyObject *module, PyObject *name)
{
    (void)module;
    if (!PyUnicode_Check(name) && PyCallable_Check(name))
        return PyObject_CallFunctionObjArgs(decorate, Py_None, name, NULL);
    if (!PyUnicode_Check(name))
        return PyErr_Format(PyExc_TypeError, "a region's name must be a str, not %s",
                            Py_TYPE(name)->tp_name);
    PyObject *region = PyDict_GetItemWithError(regions, name);
    Py_XINCREF(region);
    return region || PyErr_Occurred() ? region : add_region(name);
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
    PyObject *error_maker, *decorator;
    (void)module;
    if (!PyArg_ParseTuple(arguments, "OO", &error_maker, &decorator))
        return NULL;
    keep(&make_error, error_maker);
    keep(&decorate, decorator);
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
        return fail(status);
    keep(&hook, given);
    edges_wait = by_driver;
    Py_RETURN_NONE;
}

static PyObject *run_hook(PyObject *module, PyObject *nothing)
{
    (void)module, (void)nothing;
    return call_hook();
}

struct benched {
    PyObject *work, *reset;
    PyThreadState *state;
    bool raised; /* the exception waits in that state */
};

static void call_benched(struct benched *benched, PyObject *function)
{
    PyEval_RestoreThread(benched->state);
    PyObject *result = PyObject_CallNoArgs(function), *finished = result ? call_hook() : NULL;
    benched->raised = !finished || PyErr_CheckSignals() != 0;
    Py_XDECREF(result);
    Py_XDECREF(finished);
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
        return benched.raised ? NULL : fail(status);
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"region", find_region, METH_O,
     "region($module, name, /)\n--\n\nThe region of that name, for `with` or as a "
     "decorator.\n\nGiven a function, it decorates that under the function's own name."},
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
    pthread_atfork(NULL, NULL, start_child);
    PyObject *module = (regions = PyDict_New()) ? PyModule_Create(&definition) : NULL;
    if (module && PyModule_AddType(module, &region_type) != 0)
        Py_CLEAR(module);
    return module;
}
