/* How a worker of multiprocessing ends. */
#include <signal.h>

#include "python/native/stack.h"

static pid_t worker;

/* A pool sends SIGTERM to workers that are ending already. That would cut their report short, and
 * write a second one. This runs just before the library's own destructor. */
__attribute__((destructor)) static void protect_last_report(void) {
    if (worker == getpid())
        signal(SIGTERM, SIG_IGN);
}

static PyObject *become_worker(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    worker = getpid();
    Py_RETURN_NONE;
}

/* The library reports at quick_exit(), which like _exit() runs no other exit handlers. */
static PyObject *exit_worker(PyObject *module, PyObject *arguments, PyObject *keywords) {
    (void)module;
    static char *names[] = {"status", NULL};
    int status;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "i:_exit", names, &status))
        return NULL;
    if (worker != getpid())
        _exit(status);
    drain_devices();
    protect_last_report();
    quick_exit(status);
}

int add_endings(PyObject *module) {
    static PyMethodDef functions[] = {
        {"become_worker", become_worker, METH_NOARGS, NULL},
        {"exit_worker", METHOD(exit_worker), METH_VARARGS | METH_KEYWORDS, NULL},
        {0}};
    return PyModule_AddFunctions(module, functions);
}
