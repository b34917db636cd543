/* Private profilers. Their caller gives each time, so that no Python runs inside the library. */
#include "python/native/native.h"

typedef struct tree {
    PyObject_HEAD kp_profiler *profiler;
    long long now_ns;
} tree;

static int64_t read_clock(void *self) {
    return ((tree *)self)->now_ns;
}

static PyObject *new_tree(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    (void)arguments, (void)keywords;
    tree *self = (tree *)type->tp_alloc(type, 0);
    if (self && !(self->profiler = kp_profiler_new(read_clock, self))) {
        Py_DECREF(self);
        return PyErr_NoMemory();
    }
    return (PyObject *)self;
}

static void free_tree(PyObject *self) {
    kp_profiler_free(((tree *)self)->profiler);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *begin(PyObject *object, PyObject *arguments) {
    tree *self = (tree *)object;
    PyObject *name;
    const kp_site_ *site;
    if (!PyArg_ParseTuple(arguments, "OL", &name, &self->now_ns) || !(site = site_of_name(name)))
        return NULL;
    kp_profiler_begin(self->profiler, site->name);
    Py_RETURN_NONE;
}

/* Gives the call's stretches so far. */
static PyObject *end(PyObject *object, PyObject *arguments) {
    tree *self = (tree *)object;
    PyObject *name;
    const kp_site_ *site;
    kp_stretches_ so_far;
    int goes_on;
    if (!PyArg_ParseTuple(arguments, "OLO&p", &name, &self->now_ns, to_stretches, &so_far,
                          &goes_on) ||
        !(site = site_of_name(name)))
        return NULL;
    kp_end_stretch_(self->profiler, site, &so_far, !goes_on);
    return PyBytes_FromStringAndSize((const char *)&so_far, sizeof so_far);
}

static PyObject *reset(PyObject *object, PyObject *arguments) {
    tree *self = (tree *)object;
    if (!PyArg_ParseTuple(arguments, "L", &self->now_ns))
        return NULL;
    kp_profiler_reset(self->profiler);
    Py_RETURN_NONE;
}

static PyObject *snapshot(PyObject *object, PyObject *arguments) {
    tree *self = (tree *)object;
    return PyArg_ParseTuple(arguments, "L", &self->now_ns)
               ? snapshot_of(kp_profiler_snapshot(self->profiler))
               : NULL;
}

static PyMethodDef methods[] = {{"begin", begin, METH_VARARGS, NULL},
                                {"end", end, METH_VARARGS, NULL},
                                {"reset", reset, METH_VARARGS, NULL},
                                {"snapshot", snapshot, METH_VARARGS, NULL},
                                {0}};

static PyTypeObject tree_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "kprof._native.Tree",
    .tp_basicsize = sizeof(tree),
    .tp_new = new_tree,
    .tp_dealloc = free_tree,
    .tp_methods = methods,
};

int add_trees(PyObject *module) {
    return PyModule_AddType(module, &tree_type);
}
