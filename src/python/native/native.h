/* What the files of kprof._native share. It uses libkprof's public headers alone, so it works with
 * whichever copy of the library the process has loaded. Everything here needs the GIL. */
#ifndef KPI_PYTHON_NATIVE_H
#define KPI_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <kprof/backend.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* For a table of methods, whose type is that of only one calling convention. */
#define METHOD(function) ((PyCFunction)(void (*)(void))(function))

/* Each adds its file's types and functions to the module, and returns -1 with an exception. */
int add_calls(PyObject *module);
int add_devices(PyObject *module);
int add_endings(PyObject *module);
int add_profiled(PyObject *module);
int add_scopes(PyObject *module);
int add_sites(PyObject *module);
int add_snapshots(PyObject *module);
int add_stacks(PyObject *module);
int add_steps(PyObject *module);
int add_tracer(PyObject *module);
int add_trees(PyObject *module);

/* The UTF-8 of a str, which owns it. NULL with an exception for another type, or for a NUL. */
const char *text_of(PyObject *text);

/* Takes a text that need not be valid UTF-8. Gives None for NULL. */
PyObject *str_of(const char *text);

/* Returns false with an exception unless it is a number of seconds that a profile can hold. */
bool ns_of(PyObject *seconds, int64_t *ns);

/* A converter for PyArg_ParseTuple(), from bytes that are a kp_stretches_ or empty. */
int to_stretches(PyObject *bytes, void *so_far);

/* Takes over the profile, and raises MemoryError for NULL. */
PyObject *snapshot_of(kp_profile *profile);

/* The site of a name, or of a (name, file, line, is_function) tuple. It lasts as long as the
 * process. NULL with an exception. */
const kp_site_ *site_of_name(PyObject *name);
const kp_site_ *site_of_place(PyObject *place);

#endif
