/* A C extension with scopes of its own. */
#include <Python.h>

#include <kprof/kprof.h>

static PyObject *solve(PyObject *module, PyObject *callback) {
    KP_SCOPE("solve");
    KP_COUNT("cells", 8);
    return callback == Py_None ? Py_NewRef(Py_None) : PyObject_CallNoArgs(callback);
}

static int64_t now_ns;

static int64_t read_clock(void *unused) {
    return now_ns;
}

/* The first call gives the process a clock that only later calls move. */
static PyObject *spend(PyObject *module, PyObject *ns) {
    kp_set_clock(read_clock, NULL);
    now_ns += PyLong_AsLongLong(ns);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

PyMODINIT_FUNC PyInit_extension(void) {
    static PyMethodDef functions[] = {
        {"solve", solve, METH_O, NULL}, {"spend", spend, METH_O, NULL}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "extension", .m_size = -1,
                                     .m_methods = functions};
    return PyModule_Create(&definition);
}
