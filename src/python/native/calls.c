/* The library's calls that need only their arguments converted. */
#include "python/native/stack.h"

#define TEXT(x) #x
#define VERSION(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

/* Gives the name of a call that records under the current scope, or NULL with an exception. */
static const char *name_to_record(PyObject *name) {
    const kp_site_ *site = site_of_name(name);
    return site && current_stack() ? site->name : NULL;
}

static PyObject *call_with_label(void (*call)(const char *), PyObject *label) {
    const char *text = label == Py_None ? NULL : text_of(label);
    if ((!text && label != Py_None) || !current_stack())
        return NULL;
    call(text);
    Py_RETURN_NONE;
}

/* `format` takes a name and a number, which is 1 if the format lets it be left out. */
static PyObject *call_with_number(void (*call)(const char *, double), const char *format,
                                  char *keyword, PyObject *arguments, PyObject *keywords) {
    char *names[] = {"name", keyword, NULL};
    PyObject *name;
    double number = 1;
    const char *text;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, format, names, &name, &number) ||
        !(text = name_to_record(name)))
        return NULL;
    call(text, number);
    Py_RETURN_NONE;
}

static PyObject *count(PyObject *module, PyObject *arguments, PyObject *keywords) {
    (void)module;
    return call_with_number(kp_count, "U|d:count", "amount", arguments, keywords);
}

static PyObject *gauge(PyObject *module, PyObject *arguments, PyObject *keywords) {
    (void)module;
    return call_with_number(kp_gauge, "Ud:gauge", "level", arguments, keywords);
}

static PyObject *tag(PyObject *module, PyObject *label) {
    (void)module;
    return call_with_label(kp_tag, label);
}

static PyObject *mark(PyObject *module, PyObject *label) {
    (void)module;
    return call_with_label(kp_mark, label);
}

static PyObject *add_time(PyObject *module, PyObject *arguments, PyObject *keywords) {
    (void)module;
    static char *names[] = {"name", "seconds", NULL};
    PyObject *name, *seconds;
    int64_t ns;
    const char *text;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "UO:add_time", names, &name, &seconds) ||
        !ns_of(seconds, &ns) || !(text = name_to_record(name)))
        return NULL;
    kp_add_time(text, ns);
    Py_RETURN_NONE;
}

static PyObject *set_enabled(PyObject *module, PyObject *enabled) {
    (void)module;
    int is_true = PyObject_IsTrue(enabled);
    if (is_true < 0)
        return NULL;
    kp_set_enabled(is_true);
    Py_RETURN_NONE;
}

static PyObject *set_option(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *name, *value;
    return PyArg_ParseTuple(arguments, "sy", &name, &value)
               ? PyLong_FromLong(-kp_set_option(name, value))
               : NULL;
}

static PyObject *set_binding_cost(PyObject *module, PyObject *arguments) {
    (void)module;
    long long ns;
    if (!PyArg_ParseTuple(arguments, "L", &ns))
        return NULL;
    kp_set_binding_cost(ns);
    Py_RETURN_NONE;
}

/* The library takes the program's name from libc. Another thread may be reading the previous name,
 * so none is freed. */
static PyObject *set_program_name(PyObject *module, PyObject *name) {
    (void)module;
    const char *text = PyBytes_AsString(name);
    char *copy = text ? strdup(text) : NULL;
    if (!copy)
        return text ? PyErr_NoMemory() : NULL;
    __atomic_store_n(&program_invocation_name, copy, __ATOMIC_RELEASE);
    Py_RETURN_NONE;
}

static PyObject *last_call(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return Py_BuildValue("NL", str_of(kp_last_name()), (long long)kp_last_ns());
}

/* These may wait for a device, a file or another thread, so they let go of the GIL. */

static PyObject *without_gil(void (*call)(void)) {
    PyThreadState *thread = PyEval_SaveThread();
    call();
    PyEval_RestoreThread(thread);
    Py_RETURN_NONE;
}

static PyObject *reset(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return without_gil(kp_reset);
}

static PyObject *flush(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return without_gil(kp_flush);
}

static PyObject *write_profile(PyObject *module, PyObject *destination) {
    (void)module;
    const char *text = destination == Py_None ? NULL : PyBytes_AsString(destination);
    if (!text && destination != Py_None)
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    int result = kp_write(text);
    PyEval_RestoreThread(thread);
    return PyLong_FromLong(-result);
}

static PyObject *snapshot(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    if (!current_stack())
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    kp_profile *profile = kp_snapshot();
    PyEval_RestoreThread(thread);
    return snapshot_of(profile);
}

int add_calls(PyObject *module) {
    static PyMethodDef functions[] = {
        {"count", METHOD(count), METH_VARARGS | METH_KEYWORDS,
         "count(name, amount=1)\n--\n\nAdd to a counter of the current scope."},
        {"gauge", METHOD(gauge), METH_VARARGS | METH_KEYWORDS,
         "gauge(name, level)\n--\n\nRead a level, such as a queue's length, in the current scope."},
        {"tag", tag, METH_O,
         "tag(text, /)\n--\n\nTag the current call, in case it is among its scope's slowest."},
        {"mark", mark, METH_O,
         "mark(label, /)\n--\n\nEnd the process's current step, and start another unless `label` "
         "is None."},
        {"add_time", METHOD(add_time), METH_VARARGS | METH_KEYWORDS,
         "add_time(name, seconds)\n--\n\n"
         "Record a call that was measured elsewhere, as a child of the current scope."},
        {"set_enabled", set_enabled, METH_O,
         "set_enabled(enabled, /)\n--\n\nSay whether scopes that begin from now on are recorded."},
        {"reset", reset, METH_NOARGS,
         "reset()\n--\n\nForget what was recorded. Open scopes go on."},
        {"flush", flush, METH_NOARGS,
         "flush()\n--\n\nWait for the device times of all scopes that have ended."},
        {"set_option", set_option, METH_VARARGS, NULL},
        {"set_binding_cost", set_binding_cost, METH_VARARGS, NULL},
        {"set_program_name", set_program_name, METH_O, NULL},
        {"last_call", last_call, METH_NOARGS, NULL},
        {"write", write_profile, METH_O, NULL},
        {"snapshot", snapshot, METH_NOARGS, NULL},
        {0}};
    if (PyModule_AddStringConstant(
            module, "version", VERSION(KP_VERSION_MAJOR, KP_VERSION_MINOR, KP_VERSION_PATCH)) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
