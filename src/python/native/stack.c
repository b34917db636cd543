#include "python/native/stack.h"

/* Tasks that keep starting their successors would otherwise deepen the tree without end. */
enum { MOST_GENERATIONS = 16 };

/* What a task's context holds for the tasks that it starts. */
struct place {
    kp_parent parent;
    int generation;
};

struct last_stack last_stack;
bool tasks_have_stacks = true;

static PyTypeObject stack_type;
static PyObject *place_variable, *asyncio_name;
static PyObject *get_running_loop, *stack_of_running_task;

static void free_stack(PyObject *object) {
    stack *self = (stack *)object;
    last_stack.thread = NULL;
    if (self->running && pthread_equal(self->thread, pthread_self()))
        kp_fiber_switch(NULL);
    /* In a forked child, freeing it would count the parent's open calls a second time. */
    if (self->fiber && self->pid == getpid())
        kp_fiber_free(self->fiber);
    Py_XDECREF(self->running);
    for (struct entry *entry = self->entries; self->depth > 0; self->depth--, entry++) {
        if (!entry->scope)
            continue;
        entry->scope->open_calls--;
        Py_DECREF(entry->scope);
        Py_XDECREF(entry->timer);
    }
    PyMem_Free(self->entries);
    Py_TYPE(self)->tp_free(self);
}

bool grow_stack(stack *self) {
    size_t capacity = self->capacity ? 2 * self->capacity : 4;
    struct entry *entries = PyMem_Realloc(self->entries, capacity * sizeof *entries);
    if (!entries) {
        PyErr_NoMemory();
        return false;
    }
    self->entries = entries;
    self->capacity = capacity;
    return true;
}

/* The thread's own dictionary keeps it, and so frees it with the thread. */
static stack *stack_of_thread(void) {
    PyObject *key = (PyObject *)&stack_type, *own = PyThreadState_GetDict();
    if (!own)
        return (stack *)PyErr_NoMemory();
    stack *self = (stack *)PyDict_GetItemWithError(own, key);
    if (self || PyErr_Occurred() || !(self = (stack *)PyType_GenericAlloc(&stack_type, 0)))
        return self;
    self->thread = pthread_self();
    int result = PyDict_SetItem(own, key, (PyObject *)self);
    Py_DECREF(self);
    return result < 0 ? NULL : self;
}

static void run_task(stack *thread, stack *task) {
    if (thread->running == task)
        return;
    last_stack.thread = NULL;
    kp_fiber_switch(task ? task->fiber : NULL);
    Py_XSETREF(thread->running, (stack *)Py_XNewRef(task));
}

/* Gives None outside a task. Nothing is imported until an event loop runs. */
static PyObject *stack_of_task(void) {
    if (!get_running_loop) {
        PyObject *asyncio = PyDict_GetItem(PyImport_GetModuleDict(), asyncio_name);
        if (!asyncio ||
            !(get_running_loop = PyObject_GetAttrString(asyncio, "_get_running_loop"))) {
            PyErr_Clear();
            Py_RETURN_NONE;
        }
    }
    PyObject *loop = PyObject_CallNoArgs(get_running_loop);
    if (!loop || loop == Py_None)
        return loop;
    if (!stack_of_running_task) {
        PyObject *tasks = PyImport_ImportModule("kprof._tasks");
        stack_of_running_task = tasks ? PyObject_GetAttrString(tasks, "current_stack") : NULL;
        Py_XDECREF(tasks);
    }
    PyObject *task =
        stack_of_running_task ? PyObject_CallOneArg(stack_of_running_task, loop) : NULL;
    Py_DECREF(loop);
    return task;
}

static stack *as_task(PyObject *object) {
    return Py_IS_TYPE(object, &stack_type) ? (stack *)object : NULL;
}

stack *find_stack(PyThreadState *thread) {
    PyObject *task = tasks_have_stacks && Py_IsInitialized() ? stack_of_task() : Py_NewRef(Py_None);
    stack *own = task ? stack_of_thread() : NULL;
    if (own)
        run_task(own, as_task(task));
    Py_XDECREF(task);
    if (!own)
        return NULL;
    stack *current = own->running ? own->running : own;
    last_stack = (struct last_stack){thread, thread->id, thread->context_ver, current};
    return close_ended_scopes(current) < 0 ? NULL : current;
}

void pass_on_place(const stack *task) {
    if (task->generation >= MOST_GENERATIONS)
        return;
    struct place place = {kp_here(), task->generation + 1};
    PyObject *value = PyBytes_FromStringAndSize((const char *)&place, sizeof place);
    PyObject *token = value ? PyContextVar_Set(place_variable, value) : NULL;
    /* Without memory, new tasks hang further out. */
    if (!token)
        PyErr_Clear();
    Py_XDECREF(token);
    Py_XDECREF(value);
}

/* A task that no task's scope has started hangs under the scope around the event loop. */
static PyObject *new_task_stack(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    PyObject *inherited;
    stack *thread = stack_of_thread();
    if (!thread || PyContextVar_Get(place_variable, NULL, &inherited) < 0)
        return NULL;
    run_task(thread, NULL);
    struct place place = {kp_here(), 0};
    if (inherited && PyBytes_Check(inherited) && PyBytes_GET_SIZE(inherited) == sizeof place)
        memcpy(&place, PyBytes_AS_STRING(inherited), sizeof place);
    Py_XDECREF(inherited);
    stack *self = (stack *)PyType_GenericAlloc(&stack_type, 0);
    if (self) {
        self->fiber = kp_fiber_new(place.parent);
        self->generation = place.generation;
        self->pid = getpid();
    }
    return (PyObject *)self;
}

static PyObject *switch_stack(PyObject *module, PyObject *task) {
    (void)module;
    stack *thread = stack_of_thread();
    if (!thread)
        return NULL;
    run_task(thread, as_task(task));
    Py_RETURN_NONE;
}

static PyTypeObject stack_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "kprof._native.Stack",
    .tp_basicsize = sizeof(stack),
    .tp_dealloc = free_stack,
};

int add_stacks(PyObject *module) {
    static PyMethodDef functions[] = {{"new_task_stack", new_task_stack, METH_NOARGS, NULL},
                                      {"switch_stack", switch_stack, METH_O, NULL},
                                      {0}};
    if (!(place_variable = PyContextVar_New("kprof", NULL)) ||
        !(asyncio_name = PyUnicode_InternFromString("_asyncio")) ||
        PyModule_AddType(module, &stack_type) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
