#include "calls.h"

#include "api/private.h"

size_t jm_py_open_calls;
uint64_t jm_py_calls_begun;

static size_t open_in_generators;
static PyObject *call_type;
static PyObject *get_task_call, *set_task_call; /* the methods of a context variable */
static PyObject *by_frame;                      /* each frame's innermost call */

static struct jm_py_call *hold(struct jm_py_call *call)
{
    Py_XINCREF((PyObject *)call);
    return call;
}

static void destroy(PyObject *self)
{
    struct jm_py_call *call = (struct jm_py_call *)self;
    Py_XDECREF((PyObject *)call->in_task);
    Py_XDECREF((PyObject *)call->in_generator);
    Py_XDECREF((PyObject *)call->in_frame);
    Py_XDECREF(call->inner);
    PyObject_Free(self);
    Py_DECREF(call_type);
}

int jm_py_calls_init(void)
{
    static PyType_Slot slots[] = {
        {Py_tp_new, JM_PY_SLOT(jm_py_refuse_new)}, {Py_tp_dealloc, JM_PY_SLOT(destroy)}, {0}};
    static PyType_Spec spec = {"joulemark._native.Call", sizeof(struct jm_py_call), 0,
                               Py_TPFLAGS_DEFAULT, slots};
    PyObject *module = PyImport_ImportModule("joulemark._sites");
    PyObject *variable = module ? PyObject_GetAttrString(module, "task_call") : NULL;
    bool is_made = variable && (get_task_call = PyObject_GetAttrString(variable, "get")) &&
                   (set_task_call = PyObject_GetAttrString(variable, "set")) &&
                   (call_type = PyType_FromSpec(&spec)) && (by_frame = PyDict_New());
    Py_XDECREF(variable);
    Py_XDECREF(module);
    return is_made ? 0 : -1;
}

/*
 * A call that has ended takes no more children: a server's handlers inherit the context in which it
 * was started. So the variable need not be set back at the end of a call either.
 */
static struct jm_py_call *task_call(void)
{
    PyObject *value = PyObject_CallNoArgs(get_task_call);
    struct jm_py_call *call = value == Py_None ? NULL : (struct jm_py_call *)value;
    Py_XDECREF(value);
    while (call && !call->is_open)
        call = call->in_task;
    return call;
}

struct jm_py_call *jm_py_call_of(PyObject *frame)
{
    return frame ? (struct jm_py_call *)PyDict_GetItemWithError(by_frame, frame) : NULL;
}

static struct jm_py_call *generator_call(PyObject *frame)
{
    for (; frame && open_in_generators > 0; frame = jm_py_caller(frame)) {
        for (struct jm_py_call *call = jm_py_call_of(frame); call; call = call->in_frame) {
            if (call->site == JM_SITE_YIELDS)
                return call;
        }
    }
    return NULL;
}

static struct jm_py_call *innermost(struct jm_py_call *of_task, struct jm_py_call *of_generator)
{
    return !of_generator || (of_task && of_task->in_generator == of_generator) ? of_task
                                                                               : of_generator;
}

struct jm_py_call *jm_py_current_call(PyObject *frame)
{
    return jm_py_open_calls > 0 ? innermost(task_call(), generator_call(frame)) : NULL;
}

/* Makes it the parent of what its task or generator begins from now on. */
static int make_current(struct jm_py_call *call)
{
    struct jm_py_call *outer = call->in_generator;
    if (call->site == JM_SITE_YIELDS) {
        if (outer && !outer->inner && !(outer->inner = PySet_New(NULL)))
            return -1;
        return outer ? PySet_Add(outer->inner, &call->base) : 0;
    }
    PyObject *token = PyObject_CallFunctionObjArgs(set_task_call, call, NULL);
    Py_XDECREF(token);
    return token ? 0 : -1;
}

static void close_call(struct jm_py_call *call)
{
    call->is_open = false;
    jm_py_open_calls--;
    open_in_generators -= call->site == JM_SITE_YIELDS;
    if (call->site == JM_SITE_YIELDS && call->in_generator && call->in_generator->inner)
        PySet_Discard(call->in_generator->inner, &call->base);
    Py_CLEAR(call->inner);
    PyThreadState *state = jm_py_before_edge();
    if (call->span != 0)
        jm_span_end(call->span); /* which fails, rightly, in a forked child */
    jm_py_after_edge(state);
}

int jm_py_call_begin(jm_region *region, enum jm_py_site site, PyObject *frame,
                     const struct jm_py_call *anchor)
{
    struct jm_py_call *call =
        (struct jm_py_call *)PyType_GenericAlloc((PyTypeObject *)call_type, 0);
    if (!call)
        return -1;
    call->region = region;
    call->number = ++jm_py_calls_begun;
    call->site = site;
    call->frame = site == JM_SITE_BY_HAND ? Py_None : frame;
    if (jm_py_open_calls > 0) {
        call->in_task = hold(task_call());
        call->in_generator = hold(generator_call(frame));
    }
    const struct jm_py_call *parent = innermost(call->in_task, call->in_generator);
    call->place = parent && parent != anchor ? parent->place : JM_HERE;
    PyThreadState *state = jm_py_before_edge();
    if (jm_span_enter(&call->span, region, call->place) == 0)
        call->place = call->span;
    jm_py_after_edge(state);
    call->is_open = true;
    jm_py_open_calls++;
    open_in_generators += site == JM_SITE_YIELDS;
    int status = call->span != 0 ? make_current(call) : 0;
    /* Not before the edge, during which other threads may begin and end calls by hand. */
    call->in_frame = hold(jm_py_call_of(call->frame));
    if (status == 0)
        status = PyDict_SetItem(by_frame, call->frame, &call->base);
    if (status != 0)
        close_call(call);
    Py_DECREF(&call->base);
    return status;
}

struct jm_py_call *jm_py_call_in_frame(const jm_region *region, PyObject *frame)
{
    struct jm_py_call *call = jm_py_call_of(frame);
    while (call && call->region != region)
        call = call->in_frame;
    return call;
}

struct jm_py_call *jm_py_call_by_hand_in_task(const jm_region *region)
{
    struct jm_py_call *call = task_call();
    while (call && !(call->is_open && call->region == region && call->site == JM_SITE_BY_HAND))
        call = call->in_task;
    return call;
}

struct jm_py_call *jm_py_call_anywhere(const jm_region *region)
{
    struct jm_py_call *call = jm_py_call_in_frame(region, Py_None);
    PyObject *frame;
    for (Py_ssize_t position = 0; !call && PyDict_Next(by_frame, &position, &frame, NULL);)
        call = jm_py_call_in_frame(region, frame);
    return call;
}

void jm_py_call_end(struct jm_py_call *call)
{
    /* Releasing a frame can run any code, so that comes last. */
    PyObject *frame = call->frame;
    Py_INCREF(frame);
    struct jm_py_call *earlier = call->in_frame, *later = jm_py_call_of(frame);
    call->in_frame = NULL;
    if (later == call) {
        hold(call);
        /* The key is there already, so neither can fail. */
        if (earlier)
            PyDict_SetItem(by_frame, frame, &earlier->base);
        else
            PyDict_DelItem(by_frame, frame);
        Py_XDECREF((PyObject *)earlier);
    } else {
        while (later->in_frame != call)
            later = later->in_frame;
        later->in_frame = earlier; /* which takes over that reference, and gives us the call's */
    }
    close_call(call);
    Py_DECREF(&call->base);
    Py_DECREF(frame);
}

/* NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than regions nest */
void jm_py_call_pause(struct jm_py_call *call, bool pauses)
{
    PyThreadState *state = jm_py_before_edge();
    if (call->span != 0)
        jm_private_span_pause(call->span, pauses);
    jm_py_after_edge(state);
    PyObject *inner = call->inner ? PySequence_List(call->inner) : NULL;
    for (Py_ssize_t i = 0; inner && i < PyList_Size(inner); i++)
        jm_py_call_pause((struct jm_py_call *)PyList_GetItem(inner, i), pauses);
    Py_XDECREF(inner);
}
