/*
 * The type Region. A block that cannot be suspended is a region of its thread, which is cheapest
 * and has gauges, kernels and the regions of C code. Any other is a call of calls.h.
 */
#include "thread.h"

struct region {
    PyObject base;
    jm_region *handle;
    PyObject *name;
    PyObject *bound[2]; /* its __enter__ and __exit__, once they have been looked up */
};

/*
 * Stands in the type for one of those two methods. `with` would otherwise bind both anew each time,
 * which costs as much as all the rest. A region is never freed, so it can keep them.
 */
struct edge {
    PyObject base;
    PyObject *method;
    size_t index;
};

static PyObject *region_type, *regions; /* by name */

static bool is_loop_running(void)
{
    PyObject *answer = PyObject_CallNoArgs(jm_py_package.is_loop_running);
    if (!answer)
        PyErr_Clear();
    Py_XDECREF(answer);
    return answer == Py_True;
}

static int enter_on_thread(jm_region *handle, PyObject *frame, struct jm_py_call *call)
{
    int status = jm_py_thread_enter((struct jm_py_entry){.region = handle, .frame = frame}, call);
    /* A request goes on. The report says that regions nested too deep. */
    if (status == 0 || (status == -EOVERFLOW && (call || is_loop_running())))
        return 0;
    jm_py_fail(status);
    /* A region that nests too deep must be left all the same, and `with` will not do it. */
    if (status == -EOVERFLOW)
        jm_py_thread_leave(handle);
    return -1;
}

static PyObject *enter(PyObject *self, PyObject *nothing)
{
    (void)nothing;
    jm_region *handle = ((struct region *)self)->handle;
    PyObject *frame = (PyObject *)PyEval_GetFrame();
    int site = jm_py_run_hook() ? jm_py_site_of_enter(&frame) : -1;
    if (site < 0)
        return NULL;
    bool is_span = site == JM_SITE_BY_HAND ? frame || is_loop_running() || jm_py_current_call(NULL)
                                           : site != JM_SITE_PLAIN;
    int status = is_span
                     ? jm_py_call_begin(handle, (enum jm_py_site)site, frame, jm_py_thread_anchor())
                     : enter_on_thread(handle, frame, jm_py_current_call(frame));
    if (status != 0)
        return NULL;
    Py_INCREF(self);
    return self;
}

/* The later of `held` and this task's call by hand, unless that is a consumer's of `held`. */
static struct jm_py_call *innermost_call(const jm_region *handle, struct jm_py_call *held)
{
    struct jm_py_call *by_hand = jm_py_call_by_hand_in_task(handle);
    if (!by_hand || !held)
        return held ? held : by_hand;
    bool is_consumers = held->site == JM_SITE_YIELDS && by_hand->in_generator != held;
    return by_hand->number > held->number && !is_consumers ? by_hand : held;
}

/* NULL if the region that ends here is the thread's. Helpers may leave it from any depth. */
static struct jm_py_call *ending_call(const jm_region *handle)
{
    const struct jm_py_entry *entry = jm_py_thread_innermost();
    if (entry && entry->region != handle)
        entry = NULL;
    PyObject *frame = (PyObject *)PyEval_GetFrame();
    if (entry && entry->frame == frame)
        return NULL;
    /* A call in a frame nearer than the entry's is a generator's, and the entry its consumer's. */
    bool is_in_entry = false;
    struct jm_py_call *held = NULL;
    for (; frame; frame = jm_py_caller(frame)) {
        is_in_entry |= entry && entry->frame == frame;
        if (is_in_entry && entry->calls_before == jm_py_calls_begun)
            return NULL;
        if ((held = jm_py_call_in_frame(handle, frame)))
            break;
    }
    struct jm_py_call *call = innermost_call(handle, held);
    if (entry && (is_in_entry || !held))
        return call && call->number > entry->calls_before ? call : NULL;
    /* One that was entered by hand may have been handed over by another task or a generator. */
    return call ? call : jm_py_call_anywhere(handle);
}

static int leave_either(jm_region *handle)
{
    struct jm_py_call *call = jm_py_open_calls > 0 ? ending_call(handle) : NULL;
    if (!call)
        return jm_py_thread_leave(handle);
    jm_py_call_end(call);
    return 0;
}

static PyObject *leave(PyObject *self, PyObject *const *arguments, Py_ssize_t count)
{
    (void)arguments, (void)count;
    PyObject *type = NULL, *value = NULL, *traceback = NULL;
    if (!jm_py_run_hook())
        PyErr_Fetch(&type, &value, &traceback);
    int status = leave_either(((struct region *)self)->handle);
    if (type) {
        PyErr_Restore(type, value, traceback);
        return NULL;
    }
    if (status != 0)
        return jm_py_fail(status);
    Py_RETURN_NONE;
}

static PyObject *call_region(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    static char *names[] = {(char *)"", NULL};
    PyObject *function;
    return PyArg_ParseTupleAndKeywords(arguments, keywords, "O:region", names, &function)
               ? PyObject_CallFunctionObjArgs(jm_py_package.decorate, self, function, NULL)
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
    Py_DECREF(region_type);
}

static PyObject *add_region(PyObject *name)
{
    char *text;
    PyObject *bytes = PyUnicode_AsEncodedString(name, "utf-8", "surrogateescape");
    bool is_text = bytes && PyBytes_AsStringAndSize(bytes, &text, NULL) == 0;
    jm_region *handle = is_text ? jm_region_get(text) : NULL;
    Py_XDECREF(bytes);
    if (!handle)
        return is_text ? jm_py_fail(-EINVAL) : NULL;
    struct region *region = PyObject_New(struct region, (PyTypeObject *)region_type);
    if (!region)
        return NULL;
    Py_INCREF(name);
    region->name = name;
    region->handle = handle;
    region->bound[0] = region->bound[1] = NULL;
    if (PyDict_SetItem(regions, name, &region->base) == 0)
        return &region->base;
    Py_DECREF(&region->base);
    return NULL;
}

static PyObject *find_region(PyObject *module, PyObject *name)
{
    (void)module;
    if (!PyUnicode_CheckExact(name) && !PyUnicode_Check(name))
        return PyCallable_Check(name)
                   ? PyObject_CallFunctionObjArgs(jm_py_package.decorate, Py_None, name, NULL)
                   : PyErr_Format(PyExc_TypeError, "a region's name must be a str, not %R",
                                  Py_TYPE(name));
    PyObject *region = PyDict_GetItemWithError(regions, name);
    Py_XINCREF(region);
    return region || PyErr_Occurred() ? region : add_region(name);
}

jm_region *jm_py_region_handle(PyObject *region)
{
    if (Py_TYPE(region) == (PyTypeObject *)region_type)
        return ((struct region *)region)->handle;
    PyErr_Format(PyExc_TypeError, "%R is not a region", region);
    return NULL;
}

static PyObject *count_work(PyObject *module, PyObject *arguments, PyObject *keywords)
{
    static char *names[] = {(char *)"unit", (char *)"amount", NULL};
    const char *unit;
    double amount = 1;
    (void)module;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "s|d:work", names, &unit, &amount))
        return NULL;
    jm_place place = jm_py_thread_place();
    PyThreadState *state = jm_py_before_edge();
    int status = place == JM_HERE ? jm_work(unit, amount) : jm_span_work(place, unit, amount);
    jm_py_after_edge(state);
    if (status != 0 && !is_loop_running())
        return jm_py_fail(status);
    /* A request goes on. */
    if (status != 0 && PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "this work is not counted: %s",
                                        jm_last_error()) != 0)
        return NULL;
    Py_RETURN_NONE;
}

/* The call that the running generator has open across its yields, or NULL. */
static struct jm_py_call *own_call(void)
{
    struct jm_py_call *call = jm_py_call_of((PyObject *)PyEval_GetFrame());
    return call && call->site == JM_SITE_YIELDS ? call : NULL;
}

static PyObject *pause_own(PyObject *module, PyObject *pauses)
{
    (void)module;
    struct jm_py_call *call = own_call();
    if (call && jm_py_run_hook())
        jm_py_call_pause(call, pauses == Py_True);
    if (PyErr_Occurred())
        return NULL;
    Py_RETURN_NONE;
}

/* Attached, the thread also charges the generator for its kernels and the regions of C code. */
static PyObject *run_step(PyObject *module, PyObject *arguments)
{
    PyObject *advance, *value;
    (void)module;
    if (!PyArg_ParseTuple(arguments, "OO", &advance, &value))
        return NULL;
    jm_py_thread_enter((struct jm_py_entry){0}, own_call());
    PyObject *item = PyObject_CallFunctionObjArgs(advance, value, NULL);
    jm_py_thread_leave(NULL);
    return item;
}

static PyObject *bind_edge(PyObject *self, PyObject *object, PyObject *type)
{
    (void)type;
    const struct edge *edge = (const struct edge *)self;
    PyObject *found = edge->method;
    if (object && Py_TYPE(object) == (PyTypeObject *)region_type) {
        PyObject **bound = &((struct region *)object)->bound[edge->index];
        found = *bound ? *bound : (*bound = PyObject_CallMethod(found, "__get__", "O", object));
    }
    Py_XINCREF(found);
    return found;
}

static int replace_edges(void)
{
    static const char *const names[] = {"__enter__", "__exit__"};
    static PyType_Slot slots[] = {
        {Py_tp_new, JM_PY_SLOT(jm_py_refuse_new)}, {Py_tp_descr_get, JM_PY_SLOT(bind_edge)}, {0}};
    static PyType_Spec spec = {"joulemark._native.Edge", sizeof(struct edge), 0, Py_TPFLAGS_DEFAULT,
                               slots};
    PyObject *type = PyType_FromSpec(&spec);
    int status = type ? 0 : -1;
    for (size_t i = 0; i < 2 && status == 0; i++) {
        struct edge *edge = (struct edge *)PyType_GenericAlloc((PyTypeObject *)type, 0);
        status = edge && (edge->method = PyObject_GetAttrString(region_type, names[i])) ? 0 : -1;
        if (status == 0) {
            edge->index = i;
            status = PyObject_SetAttrString(region_type, names[i], &edge->base);
        }
        Py_XDECREF((PyObject *)edge);
    }
    Py_XDECREF(type);
    return status;
}

int jm_py_add_regions(PyObject *module)
{
    static PyMethodDef functions[] = {
        {"region", find_region, METH_O,
         "region($module, name, /)\n--\n\nThe region of that name, for `with` or as a "
         "decorator.\n\nGiven a function, it decorates that under the function's own name."},
        {"work", (PyCFunction)(void (*)(void))count_work, METH_VARARGS | METH_KEYWORDS,
         "work($module, unit, amount=1)\n--\n\nCount work, such as 128 of \"token\", towards the "
         "innermost region.\n\nReports then give joules per unit and units per second."},
        {"pause", pause_own, METH_O, NULL},
        {"run_step", run_step, METH_VARARGS, NULL},
        {0},
    };
    static PyMethodDef methods[] = {
        {"__enter__", enter, METH_NOARGS, NULL},
        {"__exit__", (PyCFunction)(void (*)(void))leave, METH_FASTCALL, NULL},
        {0},
    };
    static PyGetSetDef attributes[] = {{"name", get_name, NULL, NULL, NULL}, {0}};
    static PyType_Slot slots[] = {
        {Py_tp_doc, (char *)"A context manager and a decorator. Any thread, task or generator may "
                            "use it, also recursively."},
        {Py_tp_new, JM_PY_SLOT(jm_py_refuse_new)},
        {Py_tp_dealloc, JM_PY_SLOT(destroy)},
        {Py_tp_repr, JM_PY_SLOT(describe)},
        {Py_tp_call, JM_PY_SLOT(call_region)},
        {Py_tp_methods, methods},
        {Py_tp_getset, attributes},
        {0},
    };
    static PyType_Spec spec = {"joulemark.Region", sizeof(struct region), 0, Py_TPFLAGS_DEFAULT,
                               slots};
    bool is_added = jm_py_thread_init() == 0 && jm_py_sites_init() == 0 &&
                    jm_py_calls_init() == 0 && (regions = PyDict_New()) &&
                    (region_type = PyType_FromSpec(&spec)) && replace_edges() == 0 &&
                    PyObject_SetAttrString(module, "Region", region_type) == 0;
    return is_added ? PyModule_AddFunctions(module, functions) : -1;
}
