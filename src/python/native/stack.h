/* What Python has open on each thread and each asyncio task. The library has the calls themselves.
 * This mirror lets an end find its own call, and lets a generator take its scopes along. */
#ifndef KPI_PYTHON_STACK_H
#define KPI_PYTHON_STACK_H

#include "python/native/native.h"

/* The context manager of named_profile(). */
typedef struct scope {
    PyObject_HEAD const kp_site_ *site;
    const void *code; /* of the function that it decorates; only for comparing */
    unsigned open_calls;
    /* Ends that came where the call could not be closed. It is closed once it is innermost. */
    unsigned owed_ends;
    bool is_async;
    bool is_from_start; /* Profiler.start() made it, so stop() may end it */
} scope;

/* It owns its objects. */
struct entry {
    const kp_site_ *site; /* NULL if the library has no call for it */
    scope *scope;         /* NULL for a function that the tracer has seen */
    union {
        PyObject *timer; /* of a scope: `end` of setup_async() and its argument, or NULL */
        const struct traced_code *traced;
    };
    const void *key; /* of a traced function: what the interpreter tells its return by */
    union {
        int64_t start_ns;     /* of a traced function that is too deep to be a scope; else 0 */
        kp_stretches_ so_far; /* of a scope that has been suspended */
    };
};

typedef struct stack {
    PyObject_HEAD struct entry *entries;
    size_t depth, capacity;

    /* A task's. */
    kp_fiber *fiber;
    int generation; /* how many tasks' scopes it hangs under */
    pid_t pid;

    /* A thread's. */
    struct stack *running; /* the task whose fiber it records on, or NULL */
    pthread_t thread;
    bool is_untraced;
} stack;

/* The last answer of current_stack(). It holds until another thread runs or a context is entered,
 * which every step of a task does. */
extern struct last_stack {
    const PyThreadState *thread;
    uint64_t thread_id, context_version;
    stack *stack;
} last_stack;

/* While this is false, tasks record on their thread's stack. */
extern bool tasks_have_stacks;

stack *find_stack(PyThreadState *thread);

/* The stack of the running task, or else of the thread. The library then records on it too. NULL
 * with an exception. No exception may be set before. */
static inline stack *current_stack(void) {
    PyThreadState *thread = PyThreadState_Get();
    return LIKELY(last_stack.thread == thread && last_stack.thread_id == thread->id &&
                  last_stack.context_version == thread->context_ver)
               ? last_stack.stack
               : find_stack(thread);
}

bool grow_stack(stack *self);

/* Makes room for one more entry. Returns false with an exception. */
static inline bool reserve_entry(stack *self) {
    return LIKELY(self->depth < self->capacity) || grow_stack(self);
}

/* Has the tasks that this task starts from now on hang under its current scope. */
void pass_on_place(const stack *task);

/* These are in scope.c. Those that return int give -1 with an exception. */

extern PyTypeObject scope_type;

scope *new_scope(const kp_site_ *site, bool is_async);
int begin_scope(scope *self);
int end_scope(scope *self);

/* Keeps the exception that is set. One from a device's callback is only printed. */
void end_scope_after_exception(scope *self);

/* Closes the innermost scopes while they are owed an end. */
int close_ended_scopes(stack *current);

/* Closes the scopes from index `from` inwards, and returns a list for resume_scopes(). That begins
 * new calls, unless they `go_on`. Calls that `have_moved` are counted where they are resumed. */
PyObject *suspend_scopes(stack *current, size_t from, bool go_on);
int resume_scopes(PyObject *scopes, bool have_moved);

/* These are in devices.c. */

/* Begins the call of an async scope whose entry is on top, as the last set-up call asks. */
int begin_on_device(stack *current, const kp_site_ *site);

/* Gives the innermost call its device time, and takes over the timer. */
int end_timer(PyObject *timer);

/* Waits for device times as the report at exit does. */
void drain_devices(void);

#endif
