/* Profiles and their nodes, for kprof._results. What is absent or unknown is None. */
#include "python/native/native.h"

#include <kprof/load.h>

/* A profile or a node, with the snapshot that it is a part of. */
typedef struct view {
    PyObject_HEAD const void *pointer;
    PyObject *owner; /* NULL for a snapshot that owns its profile */
} view;

static PyTypeObject snapshot_type, node_type;

static PyObject *new_view(PyTypeObject *type, const void *pointer, PyObject *owner) {
    if (!pointer)
        Py_RETURN_NONE;
    view *self = PyObject_New(view, type);
    if (self) {
        self->pointer = pointer;
        self->owner = Py_XNewRef(owner);
    }
    return (PyObject *)self;
}

static void free_view(PyObject *object) {
    const view *self = (view *)object;
    if (self->owner)
        Py_DECREF(self->owner);
    else
        kp_profile_free((kp_profile *)self->pointer);
    PyObject_Free(object);
}

static const void *pointer_of(PyObject *self) {
    return ((view *)self)->pointer;
}

PyObject *snapshot_of(kp_profile *profile) {
    PyObject *self = profile ? new_view(&snapshot_type, profile, NULL) : PyErr_NoMemory();
    if (!self)
        kp_profile_free(profile);
    return self;
}

static PyObject *find(PyObject *self, PyObject *path) {
    const char *text = text_of(path);
    return text ? new_view(&node_type, kp_profile_find(pointer_of(self), text), self) : NULL;
}

static PyObject *first(PyObject *self, PyObject *unused) {
    (void)unused;
    return new_view(&node_type, kp_profile_first(pointer_of(self)), self);
}

static PyObject *steps(PyObject *self, PyObject *unused) {
    (void)unused;
    return new_view(&snapshot_type, kp_profile_steps(pointer_of(self)), self);
}

static PyObject *flatten(PyObject *self, PyObject *unused) {
    (void)unused;
    return snapshot_of(kp_profile_flatten(pointer_of(self)));
}

static PyObject *subtract(PyObject *self, PyObject *arguments) {
    PyObject *earlier;
    return PyArg_ParseTuple(arguments, "O!", &snapshot_type, &earlier)
               ? snapshot_of(kp_profile_subtract(pointer_of(self), pointer_of(earlier)))
               : NULL;
}

static PyObject *snapshot_or_error(kp_profile *profile, const kp_error *error) {
    return profile ? snapshot_of(profile) : PyErr_Format(PyExc_ValueError, "%s", error->text);
}

static PyObject *load(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *bytes;
    Py_ssize_t length;
    kp_error error;
    return PyArg_ParseTuple(arguments, "y#", &bytes, &length)
               ? snapshot_or_error(kp_profile_load_bytes(bytes, (size_t)length, &error), &error)
               : NULL;
}

static PyObject *merge(PyObject *module, PyObject *const *snapshots, Py_ssize_t count) {
    (void)module;
    const kp_profile **profiles = PyMem_Calloc((size_t)count, sizeof(kp_profile *));
    if (!profiles)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++)
        if (Py_IS_TYPE(snapshots[i], &snapshot_type))
            profiles[i] = pointer_of(snapshots[i]);
    kp_error error;
    kp_profile *sum = kp_profile_merge(profiles, (size_t)count, &error);
    PyMem_Free((void *)profiles);
    return snapshot_or_error(sum, &error);
}

static int append(void *array, const char *bytes, size_t length) {
    Py_ssize_t size = PyByteArray_GET_SIZE((PyObject *)array);
    if (PyByteArray_Resize(array, size + (Py_ssize_t)length) < 0)
        return -ENOMEM;
    memcpy(PyByteArray_AS_STRING((PyObject *)array) + size, bytes, length);
    return 0;
}

static PyObject *render(PyObject *self, PyObject *arguments) {
    const char *name;
    if (!PyArg_ParseTuple(arguments, "z:render", &name))
        return NULL;
    PyObject *array = PyByteArray_FromStringAndSize(NULL, 0);
    int result = array ? kp_profile_render(pointer_of(self), name, append, array) : 0;
    if (result == 0)
        return array;
    Py_DECREF(array);
    return result == -EINVAL ? PyErr_Format(PyExc_ValueError, "there is no view '%s'", name)
                             : PyErr_NoMemory();
}

static PyObject *diagnostic(PyObject *self, PyObject *arguments) {
    Py_ssize_t index;
    const char *kind, *message;
    if (!PyArg_ParseTuple(arguments, "n", &index))
        return NULL;
    long long times = kp_profile_diagnostic(pointer_of(self), (size_t)index, &kind, &message);
    return times < 0 ? Py_NewRef(Py_None)
                     : Py_BuildValue("NNL", str_of(kind), str_of(message), times);
}

static PyObject *integer_of(int64_t count) {
    return count < 0 ? Py_NewRef(Py_None) : PyLong_FromLongLong(count);
}

static PyObject *real_of(double value) {
    return isnan(value) ? Py_NewRef(Py_None) : PyFloat_FromDouble(value);
}

static PyObject *seconds_of(double ns) {
    return ns < 0 ? Py_NewRef(Py_None) : PyFloat_FromDouble(ns / 1e9);
}

#define NODE(node) new_view(&node_type, node, ((view *)self)->owner)
#define SECONDS(ns) seconds_of((double)(ns))

/* clang-format off */
#define PROPERTIES(X)                                                                              \
    X(next, kp_node_next, NODE) X(parent, kp_node_parent, NODE) X(device, kp_node_device, NODE)    \
    X(name, kp_node_name, str_of) X(file, kp_node_file, str_of) X(line, kp_node_line, integer_of)  \
    X(depth, kp_node_depth, integer_of) X(calls, kp_node_calls, integer_of)                        \
    X(open, kp_node_open_calls, integer_of) X(total, kp_node_total_ns, SECONDS)                    \
    X(own, kp_node_self_ns, SECONDS) X(least, kp_node_min_ns, SECONDS)                             \
    X(most, kp_node_max_ns, SECONDS) X(last, kp_node_last_ns, SECONDS)                             \
    X(mean, kp_node_mean_ns, SECONDS) X(stddev, kp_node_stddev_ns, SECONDS)
#define DEFINE(property, read, convert)                                                            \
    static PyObject *get_##property(PyObject *self, void *unused) {                                \
        return (void)unused, convert(read(pointer_of(self)));                                      \
    }
#define LIST(property, read, convert) {.name = #property, .get = get_##property},
PROPERTIES(DEFINE)
static PyGetSetDef node_properties[] = {PROPERTIES(LIST) {0}};
/* clang-format on */

static PyObject *quantile(PyObject *self, PyObject *arguments) {
    double q;
    return PyArg_ParseTuple(arguments, "d", &q) ? SECONDS(kp_node_quantile_ns(pointer_of(self), q))
                                                : NULL;
}

static PyObject *metric(PyObject *self, PyObject *name) {
    const char *text = text_of(name);
    if (!text)
        return NULL;
    return real_of(kp_node_metric(pointer_of(self), text));
}

static PyObject *counter(PyObject *self, PyObject *arguments) {
    Py_ssize_t index;
    if (!PyArg_ParseTuple(arguments, "n", &index))
        return NULL;
    const char *name = kp_node_counter_name(pointer_of(self), (size_t)index);
    return name ? Py_BuildValue("Nd", str_of(name), kp_node_counter(pointer_of(self), name))
                : Py_NewRef(Py_None);
}

static PyObject *gauge(PyObject *self, PyObject *arguments) {
    Py_ssize_t index;
    kp_readings read;
    if (!PyArg_ParseTuple(arguments, "n", &index))
        return NULL;
    const char *name = kp_node_gauge_name(pointer_of(self), (size_t)index);
    return kp_node_gauge(pointer_of(self), name, &read)
               ? Py_BuildValue("N{sNsNsNsNsL}", str_of(name), "last", real_of(read.last), "min",
                               real_of(read.min), "max", real_of(read.max), "mean",
                               real_of(read.mean), "count", (long long)read.count)
               : Py_NewRef(Py_None);
}

static PyObject *slow_call(PyObject *self, PyObject *arguments) {
    Py_ssize_t index;
    kp_call call;
    if (!PyArg_ParseTuple(arguments, "n", &index))
        return NULL;
    if (!kp_node_slowest(pointer_of(self), (size_t)index, &call))
        Py_RETURN_NONE;
    return Py_BuildValue("{sNsNsNsNsN}", "time", SECONDS(call.ns), "at", SECONDS(call.at_ns),
                         "call", integer_of(call.number), "wait_time", SECONDS(call.wait_ns), "tag",
                         str_of(*call.tag ? call.tag : NULL));
}

static PyMethodDef snapshot_methods[] = {{"find", find, METH_O, NULL},
                                         {"first", first, METH_NOARGS, NULL},
                                         {"steps", steps, METH_NOARGS, NULL},
                                         {"flatten", flatten, METH_NOARGS, NULL},
                                         {"subtract", subtract, METH_VARARGS, NULL},
                                         {"render", render, METH_VARARGS, NULL},
                                         {"diagnostic", diagnostic, METH_VARARGS, NULL},
                                         {0}};

static PyMethodDef node_methods[] = {
    {"quantile", quantile, METH_VARARGS, NULL},   {"metric", metric, METH_O, NULL},
    {"counter", counter, METH_VARARGS, NULL},     {"gauge", gauge, METH_VARARGS, NULL},
    {"slow_call", slow_call, METH_VARARGS, NULL}, {0}};

static PyTypeObject snapshot_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "kprof._native.Snapshot",
    .tp_basicsize = sizeof(view),
    .tp_dealloc = free_view,
    .tp_methods = snapshot_methods,
};

static PyTypeObject node_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "kprof._native.Node",
    .tp_basicsize = sizeof(view),
    .tp_dealloc = free_view,
    .tp_methods = node_methods,
    .tp_getset = node_properties,
};

int add_snapshots(PyObject *module) {
    static PyMethodDef functions[] = {
        {"load", load, METH_VARARGS, NULL}, {"merge", METHOD(merge), METH_FASTCALL, NULL}, {0}};
    if (PyModule_AddType(module, &snapshot_type) < 0 || PyModule_AddType(module, &node_type) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
