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

/* Scopes that wait with a coroutine count as open, so that an end from another task is owed. */
static void hold_open(PyObject *scopes, bool is_held) {
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(scopes); i++) {
        scope *each = (scope *)PyTuple_GET_ITEM(PyList_GET_ITEM(scopes, i), 0);
        each->open_calls = is_held ? each->open_calls + 1 : each->open_calls - 1;
    }
}

static __attribute__((noinline)) int resume_coroutine(stack *current) {
    PyObject *frame = (PyObject *)PyEval_GetFrame();
    PyObject *scopes = frame ? Py_XNewRef(PyDict_GetItem(suspended, frame)) : NULL;
    if (!scopes)
        return 0;
    int result = PyDict_DelItem(suspended, frame) < 0 ? -1 : resume_scopes(scopes, false);
    hold_open(scopes, false);
    Py_DECREF(scopes);
    return result < 0 ? -1 : close_ended_scopes(current);
}

/* The innermost frame's entry among the first `depth`, or NULL. */
static const struct entry *frame_within(const stack *current, size_t depth) {
    while (depth > 0 && current->entries[depth - 1].scope)
        depth--;
    return depth > 0 ? &current->entries[depth - 1] : NULL;
}

/* A decorated function has its scope already. A generator's own scopes are resumed inside that. */
static inline bool has_scope(const stack *current, const PyObject *code) {
    for (size_t place = current->depth; place-- > 0 && UNLIKELY(current->entries[place].scope);)
        if (current->entries[place].site && current->entries[place].scope->code == code)
            return true;
    return false;
}

static inline int enter_frame(stack *current, PyObject *code, const struct traced_code *traced,
                              const void *key) {
    if (UNLIKELY(!reserve_entry(current)))
        return -1;
    struct entry *entry = &current->entries[current->depth];
    *entry = (struct entry){.site = traced->site, .traced = traced, .key = key};
    if (has_scope(current, code)) {
        entry->site = NULL;
    } else if (UNLIKELY(current->depth >= DEEPEST_SCOPE) && entry->site) {
        entry->site = NULL;
        entry->start_ns = now_ns();
    }
    current->depth++;
    if (LIKELY(entry->site))
        kp_begin_at_(entry->site);
    return UNLIKELY(traced->is_coroutine && PyDict_GET_SIZE(suspended) > 0)
               ? resume_coroutine(current)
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

/* sys.setprofile reports a yield as a return. */
static bool is_suspended(PyFrameObject *frame) {
#if PY_VERSION_HEX < 0x030b0000
    return frame->f_state == FRAME_SUSPENDED;
#elif PY_VERSION_HEX < 0x030c0000
    PyGenObject *coroutine = (PyGenObject *)PyFrame_GetGenerator(frame);
    bool result = coroutine && coroutine->gi_frame_state < 0;
    Py_XDECREF(coroutine);
    return result;
#else
    return frame != NULL;
#endif
}

/* Scopes that are open inside the frame go on in its caller. A coroutine keeps them at an await,
 * and a task has no caller to give them to. A frame that began before the tracer did has no entry.
 */
static __attribute__((noinline)) int leave_frame_with_scopes(stack *current, const void *key,
                                                             PyObject *yielded) {
    const struct entry *own = frame_within(current, current->depth);
    if (!own || own->key != key)
        return NOT_FOLLOWED;
    size_t place = (size_t)(own - current->entries);
    const struct entry *caller = frame_within(current, place);
    bool is_coroutine = own->traced->is_coroutine;
    bool is_task = is_coroutine && !(caller && caller->traced->is_coroutine);
    PyFrameObject *frame = is_coroutine && yielded ? PyEval_GetFrame() : NULL;
    bool keeps =
        frame && is_suspended(frame) &&
        (is_task || strcmp(Py_TYPE(yielded)->tp_name, "async_generator_wrapped_value") != 0);
    PyObject *scopes = suspend_scopes(current, place + 1, keeps || !is_task);
    if (!scopes)
        return -1;
    int result = current->depth == place + 1 ? close_frame(current) : 0;
    if (result == 0 && keeps && PyList_GET_SIZE(scopes) > 0) {
        result = PyDict_SetItem(suspended, (PyObject *)frame, scopes);
        hold_open(scopes, true);
    } else if (result == 0 && !is_task) {
        result = resume_scopes(scopes, true);
    }
    Py_DECREF(scopes);
    return result;
}

static inline bool is_in_leaf(const stack *current) {
    const struct entry *top = current->depth > 0 ? &current->entries[current->depth - 1] : NULL;
    return top && !top->scope && top->traced->is_leaf;
}

/* These two return 0, NOT_FOLLOWED, or -1 with an exception. */

static inline __attribute__((always_inline)) int on_leave(const void *key, PyObject *yielded) {
    stack *current = current_stack();
    if (UNLIKELY(!current))
        return -1;
    return LIKELY(current->depth > 0 && current->entries[current->depth - 1].key == key)
               ? close_frame(current)
               : leave_frame_with_scopes(current, key, yielded);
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
    (void)unused;
    int result = 0;
    if (event == PyTrace_RETURN) {
        result = on_leave(frame, argument);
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

enum event { ENTRY, YIELD, EXIT };

/* The callbacks of sys.monitoring. The events of exceptions cannot be disabled. */
static inline PyObject *monitor(PyObject *const *arguments, Py_ssize_t count, enum event event,
                                bool may_disable) {
    if (UNLIKELY(count < 1 || !PyCode_Check(arguments[0]))) {
        PyErr_SetString(PyExc_TypeError, "expected a code object");
        return NULL;
    }
    PyObject *code = arguments[0];
    int result = event == ENTRY ? on_enter(code, code)
                                : on_leave(code, event == YIELD ? arguments[count - 1] : NULL);
    if (LIKELY(result == 0) || result < 0)
        return result < 0 ? NULL : Py_NewRef(Py_None);
    const struct traced_code *traced = known_about(code);
    return Py_NewRef(may_disable && traced && !traced->is_followed ? disable : Py_None);
}

#define CALLBACK(name, event, may_disable)                                                         \
    static PyObject *name(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {        \
        return (void)module, monitor(arguments, count, event, may_disable);                        \
    }
CALLBACK(on_start, ENTRY, true)
CALLBACK(on_throw, ENTRY, false)
CALLBACK(on_yield, YIELD, true)
CALLBACK(on_return, EXIT, true)
CALLBACK(on_unwind, EXIT, false)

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
                                      {"on_yield", METHOD(on_yield), METH_FASTCALL, NULL},
                                      {"on_return", METHOD(on_return), METH_FASTCALL, NULL},
                                      {"on_unwind", METHOD(on_unwind), METH_FASTCALL, NULL},
                                      {0}};
    suspended = PyDict_New();
    return suspended ? PyModule_AddFunctions(module, functions) : -1;
}
