/* Makes each run of a Python frame a call, for `python -m kprof`. A generator or a coroutine runs
 * once for each time that it is resumed, so frames nest strictly on their thread's stack. */
#include "python/native/stack.h"

#include <frameobject.h>

#if PY_VERSION_HEX < 0x030c0000
#define PyUnstable_Eval_RequestCodeExtraIndex _PyEval_RequestCodeExtraIndex
#define PyUnstable_Code_GetExtra _PyCode_GetExtra
#define PyUnstable_Code_SetExtra _PyCode_SetExtra
#endif

/* Deeper functions become added times of the deepest scope, so that their calls are still counted.
 * The rest of the library's depth is left to other scopes. */
enum { DEEPEST_SCOPE = 224 };

enum { NOT_FOLLOWED = 1 };

/* A code object owns this. */
struct traced_code {
    const kp_site_ *site; /* NULL if it is left out */
    bool is_coroutine;
    bool is_leaf;     /* what it calls is not traced */
    bool is_followed; /* its frames get entries */
};

static Py_ssize_t extra_index = -1;
/* It gives a code object's (place, is_leaf), False to follow it without recording, or None. */
static PyObject *describe;
/* The scopes that were open in each suspended coroutine, by frame. */
static PyObject *suspended;
/* What tells sys.monitoring not to report a place again. */
static PyObject *disable;

static inline const struct traced_code *known_about(PyObject *code) {
    void *known = NULL;
    return extra_index >= 0 && PyUnstable_Code_GetExtra(code, extra_index, &known) == 0 ? known
                                                                                        : NULL;
}

static __attribute__((noinline)) const struct traced_code *learn(PyObject *code) {
    PyObject *function = Py_NewRef(describe), *place = PyObject_CallOneArg(function, code);
    Py_DECREF(function);
    if (!place)
        return NULL;
    bool is_scope = PyTuple_Check(place) && PyTuple_GET_SIZE(place) == 2;
    struct traced_code learnt = {
        .site = is_scope ? site_of_place(PyTuple_GET_ITEM(place, 0)) : NULL,
        .is_leaf = is_scope && PyTuple_GET_ITEM(place, 1) == Py_True,
        .is_coroutine = ((PyCodeObject *)code)->co_flags & (CO_COROUTINE | CO_ASYNC_GENERATOR)};
    learnt.is_followed = place != Py_None || learnt.is_coroutine;
    Py_DECREF(place);
    if (PyErr_Occurred())
        return NULL;
    /* Another thread may have learnt it meanwhile. */
    if (known_about(code))
        return known_about(code);
    struct traced_code *traced = malloc(sizeof *traced);
    if (!traced)
        return (void *)PyErr_NoMemory();
    *traced = learnt;
    if (PyUnstable_Code_SetExtra(code, extra_index, traced) == 0)
        return traced;
    free(traced);
    return NULL;
}

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static __attribute__((noinline)) int resume_coroutine(void) {
    PyObject *frame = (PyObject *)PyEval_GetFrame();
    PyObject *scopes = frame ? Py_XNewRef(PyDict_GetItem(suspended, frame)) : NULL;
    if (!scopes)
        return 0;
    int result = PyDict_DelItem(suspended, frame) < 0 ? -1 : resume_scopes(scopes);
    Py_DECREF(scopes);
    return result;
}

static inline int enter_frame(stack *current, PyObject *code, const struct traced_code *traced,
                              const void *key) {
    if (UNLIKELY(!reserve_entry(current)))
        return -1;
    struct entry *entry = &current->entries[current->depth];
    *entry = (struct entry){.site = traced->site, .traced = traced, .key = key};
    /* A decorated function has its scope already. */
    if (UNLIKELY(current->depth > 0 && entry[-1].scope && entry[-1].site &&
                 entry[-1].scope->code == code)) {
        entry->site = NULL;
    } else if (UNLIKELY(current->depth >= DEEPEST_SCOPE) && entry->site) {
        entry->site = NULL;
        entry->start_ns = now_ns();
    }
    current->depth++;
    if (LIKELY(entry->site))
        kp_begin_at_(entry->site);
    return UNLIKELY(traced->is_coroutine && PyDict_GET_SIZE(suspended) > 0) ? resume_coroutine()
                                                                            : 0;
}

static inline int close_frame(stack *current) {
    const struct entry *entry = &current->entries[--current->depth];
    if (LIKELY(entry->site))
        kp_end_at_(entry->site);
    else if (entry->start_ns)
        kp_add_time(entry->traced->site->name, now_ns() - entry->start_ns);
    return UNLIKELY(current->depth > 0 && entry[-1].scope) ? close_ended_scopes(current) : 0;
}

/* Scopes that are open inside the frame wait with a coroutine, and otherwise go on in the caller.
 * A frame that began before the tracer did has no entry. */
static __attribute__((noinline)) int leave_frame_with_scopes(stack *current, const void *key) {
    size_t place = current->depth;
    while (place > 0 && current->entries[place - 1].scope)
        place--;
    if (place == 0 || current->entries[place - 1].key != key)
        return NOT_FOLLOWED;
    bool is_coroutine = current->entries[place - 1].traced->is_coroutine;
    PyObject *scopes = suspend_scopes(current, place, false),
             *frame = (PyObject *)PyEval_GetFrame();
    if (!scopes)
        return -1;
    int result = current->depth == place ? close_frame(current) : 0;
    if (result == 0 && PyList_GET_SIZE(scopes) > 0)
        result = is_coroutine && frame ? PyDict_SetItem(suspended, frame, scopes)
                                       : resume_scopes(scopes);
    Py_DECREF(scopes);
    return result;
}

static inline bool is_in_leaf(const stack *current) {
    const struct entry *top = current->depth > 0 ? &current->entries[current->depth - 1] : NULL;
    return top && !top->scope && top->traced->is_leaf;
}

/* These two return 0, NOT_FOLLOWED, or -1 with an exception. */

static inline __attribute__((always_inline)) int on_leave(const void *key) {
    stack *current = current_stack();
    if (UNLIKELY(!current))
        return -1;
    return LIKELY(current->depth > 0 && current->entries[current->depth - 1].key == key)
               ? close_frame(current)
               : leave_frame_with_scopes(current, key);
}

static inline __attribute__((always_inline)) int on_enter(PyObject *code, const void *key) {
    if (UNLIKELY(!describe))
        return 0;
    stack *current = current_stack();
    if (UNLIKELY(!current || current->is_untraced || is_in_leaf(current)))
        return current ? 0 : -1;
    const struct traced_code *traced = known_about(code);
    if (UNLIKELY(!traced))
        traced = learn(code);
    if (UNLIKELY(!traced || !traced->is_followed))
        return traced ? NOT_FOLLOWED : -1;
    return enter_frame(current, code, traced, key);
}

/* The hook of Python 3.10 and 3.11. */
static int on_profile_event(PyObject *unused, PyFrameObject *frame, int event, PyObject *argument) {
    (void)unused, (void)argument;
    int result = 0;
    if (event == PyTrace_RETURN) {
        result = on_leave(frame);
    } else if (event == PyTrace_CALL) {
        PyObject *code = (PyObject *)PyFrame_GetCode(frame);
        result = on_enter(code, frame);
        Py_DECREF(code);
    }
    return result < 0 ? -1 : 0;
}

/* As the function of threading.setprofile(), it is called at a thread's first event. */
static PyObject *trace_thread(PyObject *module, PyObject *arguments) {
    PyFrameObject *frame = NULL;
    PyObject *event, *argument;
    if (!PyArg_ParseTuple(arguments, "|O!OO", &PyFrame_Type, &frame, &event, &argument))
        return NULL;
    PyObject *self = PyObject_GetAttrString(module, "trace_thread");
    if (!self)
        return NULL;
    bool is_call = frame && PyTuple_GET_SIZE(arguments) > 1 && PyUnicode_Check(event) &&
                   PyUnicode_CompareWithASCIIString(event, "call") == 0;
    PyEval_SetProfile(on_profile_event, self);
    Py_DECREF(self);
    return is_call && on_profile_event(NULL, frame, PyTrace_CALL, NULL) < 0 ? NULL
                                                                            : Py_NewRef(Py_None);
}

/* The callbacks of sys.monitoring. The events of exceptions cannot be disabled. */
static inline PyObject *monitor(PyObject *const *arguments, Py_ssize_t count, bool is_entry,
                                bool may_disable) {
    if (UNLIKELY(count < 1 || !PyCode_Check(arguments[0]))) {
        PyErr_SetString(PyExc_TypeError, "expected a code object");
        return NULL;
    }
    PyObject *code = arguments[0];
    int result = is_entry ? on_enter(code, code) : on_leave(code);
    if (LIKELY(result == 0) || result < 0)
        return result < 0 ? NULL : Py_NewRef(Py_None);
    const struct traced_code *traced = known_about(code);
    return Py_NewRef(may_disable && traced && !traced->is_followed ? disable : Py_None);
}

#define CALLBACK(name, is_entry, may_disable)                                                      \
    static PyObject *name(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {        \
        return (void)module, monitor(arguments, count, is_entry, may_disable);                     \
    }
CALLBACK(on_start, true, true)
CALLBACK(on_throw, true, false)
CALLBACK(on_return, false, true)
CALLBACK(on_unwind, false, false)

static PyObject *start_tracer(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *function, *signal;
    if (!PyArg_ParseTuple(arguments, "OO", &function, &signal))
        return NULL;
    if (extra_index < 0 && (extra_index = PyUnstable_Eval_RequestCodeExtraIndex(free)) < 0) {
        PyErr_SetString(PyExc_RuntimeError, "too many tools keep data in code objects");
        return NULL;
    }
    Py_XSETREF(disable, Py_NewRef(signal));
    Py_XSETREF(describe, Py_NewRef(function));
    tasks_have_stacks = false;
    Py_RETURN_NONE;
}

static PyObject *stop_tracer(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    Py_CLEAR(describe);
    Py_RETURN_NONE;
}

static PyObject *untrace_thread(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    stack *current = current_stack();
    if (!current)
        return NULL;
    current->is_untraced = true;
    Py_RETURN_NONE;
}

int add_tracer(PyObject *module) {
    static PyMethodDef functions[] = {{"start_tracer", start_tracer, METH_VARARGS, NULL},
                                      {"stop_tracer", stop_tracer, METH_NOARGS, NULL},
                                      {"trace_thread", trace_thread, METH_VARARGS, NULL},
                                      {"untrace_thread", untrace_thread, METH_NOARGS, NULL},
                                      {"on_start", METHOD(on_start), METH_FASTCALL, NULL},
                                      {"on_throw", METHOD(on_throw), METH_FASTCALL, NULL},
                                      {"on_return", METHOD(on_return), METH_FASTCALL, NULL},
                                      {"on_unwind", METHOD(on_unwind), METH_FASTCALL, NULL},
                                      {0}};
    suspended = PyDict_New();
    return suspended ? PyModule_AddFunctions(module, functions) : -1;
}
