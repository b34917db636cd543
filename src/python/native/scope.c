/* Scopes on the process's tree: named_profile(), and what the decorators are made of. */
#include "python/native/stack.h"

/* A `with` statement makes a scope and drops it, so the latest are used again. */
enum { MOST_SPARES = 32 };
static scope *spares[MOST_SPARES];
static size_t spare_count;

scope *new_scope(const kp_site_ *site, bool is_async) {
    scope *self = LIKELY(spare_count > 0) ? spares[--spare_count] : PyObject_Malloc(sizeof *self);
    if (!self)
        return (scope *)PyErr_NoMemory();
    *self = (scope){.site = site, .is_async = is_async};
    return (scope *)PyObject_Init((PyObject *)self, &scope_type);
}

static void free_scope(PyObject *self) {
    if (LIKELY(spare_count < MOST_SPARES))
        spares[spare_count++] = (scope *)self;
    else
        PyObject_Free(self);
}

int begin_scope(scope *self) {
    stack *current = current_stack();
    if (UNLIKELY(!current || !reserve_entry(current)))
        return -1;
    const kp_site_ *site = self->is_async ? NULL : self->site;
    current->entries[current->depth++] = (struct entry){.site = site, .scope = self};
    Py_INCREF(self);
    self->open_calls++;
    if (LIKELY(site))
        kp_begin_at_(site);
    else if (self->is_async && begin_on_device(current, self->site) < 0)
        return -1;
    if (UNLIKELY(current->fiber))
        pass_on_place(current);
    return 0;
}

static inline void release_scope(scope *self) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): callers have seen the entry's scope */
    if (--self->open_calls < self->owed_ends)
        self->owed_ends = self->open_calls;
    Py_DECREF(self);
}

/* The library counts a call where its first stretch ran, so a call that has moved needs one at its
 * new place before the last. */
static __attribute__((noinline)) void end_stretch(struct entry top, kp_stretches_ *to_go_on) {
    if (!to_go_on && !top.so_far.first) {
        kp_end_stretch_(NULL, top.site, &top.so_far, false);
        kp_begin_at_(top.site);
    }
    kp_end_stretch_(NULL, top.site, &top.so_far, !to_go_on);
    if (to_go_on)
        *to_go_on = top.so_far;
}

/* The top entry is a scope's. With `to_go_on`, only a stretch of its call ends. */
static inline int close_top_for(stack *current, kp_stretches_ *to_go_on) {
    struct entry top = current->entries[--current->depth];
    int result = UNLIKELY(top.timer) ? end_timer(top.timer) : 0;
    if (UNLIKELY(to_go_on || top.so_far.first || top.so_far.ticks) && top.site)
        end_stretch(top, to_go_on);
    else if (LIKELY(top.site))
        kp_end_at_(top.site);
    release_scope(top.scope);
    if (UNLIKELY(current->fiber) && result == 0)
        pass_on_place(current);
    return result;
}

static inline int close_top(stack *current) {
    return close_top_for(current, NULL);
}

static inline scope *top_scope(const stack *current) {
    return current->depth > 0 ? current->entries[current->depth - 1].scope : NULL;
}

int close_ended_scopes(stack *current) {
    for (scope *top; (top = top_scope(current)) && UNLIKELY(top->owed_ends > 0);) {
        top->owed_ends--;
        if (close_top(current) < 0)
            return -1;
    }
    return 0;
}

/* The library closes the calls inside one that ends, with a warning. It goes by name, so inner
 * calls of the same name are ended here. */
static void drop_top(stack *current, const kp_site_ *ending) {
    struct entry top = current->entries[--current->depth];
    if (top.site && (!ending || !strcmp(top.site->name, ending->name)))
        kp_end_at_(top.site);
    release_scope(top.scope);
    Py_XDECREF(top.timer);
}

/* A scope that is open elsewhere, or outside a traced function, is owed its end. */
static int end_out_of_order(stack *current, scope *self) {
    size_t place = current ? current->depth : 0;
    while (place > 0 && current->entries[place - 1].scope &&
           current->entries[place - 1].scope != self)
        place--;
    if (place == 0 || current->entries[place - 1].scope != self) {
        self->owed_ends += self->owed_ends < self->open_calls;
        return current ? 0 : -1;
    }
    const kp_site_ *site = current->entries[place - 1].site;
    /* A scope that records nothing must not cut short those that do. */
    if (!site) {
        release_scope(self);
        memmove(&current->entries[place - 1], &current->entries[place],
                (current->depth-- - place) * sizeof *current->entries);
        return 0;
    }
    while (current->depth > place && top_scope(current))
        drop_top(current, site);
    return top_scope(current) == self && close_top(current) < 0 ? -1 : close_ended_scopes(current);
}

int end_scope(scope *self) {
    stack *current = current_stack();
    if (UNLIKELY(!current || top_scope(current) != self))
        return end_out_of_order(current, self);
    return close_top(current) < 0 ? -1 : close_ended_scopes(current);
}

void end_scope_after_exception(scope *self) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    if (end_scope(self) < 0)
        PyErr_WriteUnraisable(NULL);
    PyErr_Restore(type, value, traceback);
}

int to_stretches(PyObject *bytes, void *so_far) {
    *(kp_stretches_ *)so_far = (kp_stretches_){0};
    Py_ssize_t size = PyBytes_Size(bytes);
    if (size == sizeof(kp_stretches_))
        memcpy(so_far, PyBytes_AS_STRING(bytes), sizeof(kp_stretches_));
    return size >= 0;
}

/* Closes the top scope, and puts it at the front of the list with its stretches so far. */
static int suspend_top(stack *current, PyObject *scopes, bool goes_on) {
    PyObject *top = Py_NewRef(top_scope(current));
    kp_stretches_ so_far = {0};
    PyObject *item = close_top_for(current, goes_on ? &so_far : NULL) < 0
                         ? NULL
                         : Py_BuildValue("Oy#", top, &so_far, (Py_ssize_t)sizeof so_far);
    int result = item ? PyList_Insert(scopes, 0, item) : -1;
    Py_XDECREF(item);
    Py_DECREF(top);
    return result;
}

PyObject *suspend_scopes(stack *current, size_t from, bool go_on) {
    PyObject *scopes = PyList_New(0);
    for (scope *top; scopes && current->depth > from && (top = top_scope(current));) {
        bool has_ended = top->owed_ends > 0;
        top->owed_ends -= has_ended;
        if ((has_ended ? close_top(current) : suspend_top(current, scopes, go_on)) < 0)
            Py_CLEAR(scopes);
    }
    return scopes;
}

int resume_scopes(PyObject *scopes, bool have_moved) {
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(scopes); i++) {
        scope *each;
        kp_stretches_ so_far;
        stack *current;
        if (!PyArg_Parse(PyList_GET_ITEM(scopes, i), "(O!O&)", &scope_type, &each, to_stretches,
                         &so_far) ||
            begin_scope(each) < 0 || !(current = current_stack()))
            return -1;
        if (have_moved)
            so_far.first = NULL;
        if (top_scope(current) == each)
            current->entries[current->depth - 1].so_far = so_far;
    }
    return 0;
}

static PyObject *scope_enter(PyObject *self, PyObject *unused) {
    (void)unused;
    return begin_scope((scope *)self) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *scope_exit(PyObject *self, PyObject *const *arguments, Py_ssize_t count) {
    (void)arguments, (void)count;
    return end_scope((scope *)self) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *scope_resume(PyObject *self, PyObject *scopes) {
    (void)self;
    if (!PyList_Check(scopes))
        return PyErr_Format(PyExc_TypeError, "expected a list");
    return resume_scopes(scopes, false) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *scope_suspend(PyObject *self, PyObject *goes_on) {
    stack *current = current_stack();
    if (!current)
        return NULL;
    for (size_t place = current->depth; place-- > 0;)
        if (current->entries[place].scope == (scope *)self)
            return suspend_scopes(current, place, goes_on == Py_True);
    return Py_BuildValue("[(Oy)]", self, "");
}

static PyObject *scope_copy(PyObject *object, PyObject *unused) {
    (void)unused;
    const scope *self = (scope *)object;
    scope *copy = new_scope(self->site, self->is_async);
    if (copy)
        copy->code = self->code;
    return (PyObject *)copy;
}

/* The rarer forms of a call are left to the functions of kprof._decorators. */
static PyObject *call_in_python(const char *name, PyObject *first, PyObject *const *arguments,
                                size_t count, PyObject *keywords) {
    PyObject *module = PyImport_ImportModule("kprof._decorators");
    PyObject *function = module ? PyObject_GetAttrString(module, name) : NULL;
    if (function && first)
        Py_SETREF(function, PyMethod_New(function, first));
    PyObject *result = function ? PyObject_Vectorcall(function, arguments, count, keywords) : NULL;
    Py_XDECREF(function);
    Py_XDECREF(module);
    return result;
}

static PyObject *scope_decorate(PyObject *self, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"", NULL};
    PyObject *function;
    return PyArg_ParseTupleAndKeywords(arguments, keywords, "O", names, &function)
               ? call_in_python("decorate", self, &function, 1, NULL)
               : NULL;
}

static const char *maker_of(bool is_async) {
    return is_async ? "named_profile_async" : "named_profile";
}

static PyObject *scope_reduce(PyObject *object, PyObject *unused) {
    (void)unused;
    const scope *self = (scope *)object;
    PyObject *module = PyImport_ImportModule("kprof._native");
    PyObject *make = module ? PyObject_GetAttrString(module, maker_of(self->is_async)) : NULL;
    Py_XDECREF(module);
    return make ? Py_BuildValue("N(N)", make, str_of(self->site->name)) : NULL;
}

static PyObject *named_scope(PyObject *name, bool is_async) {
    const kp_site_ *site = site_of_name(name);
    return site ? (PyObject *)new_scope(site, is_async) : NULL;
}

static inline PyObject *call_maker(bool is_async, PyObject *const *arguments, Py_ssize_t count,
                                   PyObject *keywords) {
    return LIKELY(count == 1 && !keywords)
               ? named_scope(arguments[0], is_async)
               : call_in_python(maker_of(is_async), NULL, arguments, (size_t)count, keywords);
}

static PyObject *named_profile(PyObject *module, PyObject *const *arguments, Py_ssize_t count,
                               PyObject *keywords) {
    (void)module;
    return call_maker(false, arguments, count, keywords);
}

static PyObject *named_profile_async(PyObject *module, PyObject *const *arguments, Py_ssize_t count,
                                     PyObject *keywords) {
    (void)module;
    return call_maker(true, arguments, count, keywords);
}

static PyObject *function_scope(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *place, *code;
    int is_async;
    if (!PyArg_ParseTuple(arguments, "O!Op", &PyTuple_Type, &place, &code, &is_async))
        return NULL;
    const kp_site_ *site = site_of_place(place);
    scope *self = site ? new_scope(site, is_async) : NULL;
    if (self)
        self->code = code;
    return (PyObject *)self;
}

static PyObject *start(PyObject *module, PyObject *name) {
    (void)module;
    scope *self = (scope *)named_scope(name, false);
    if (!self)
        return NULL;
    self->is_from_start = true;
    PyObject *result = scope_enter((PyObject *)self, NULL);
    Py_DECREF(self);
    return result;
}

static PyObject *stop(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    const stack *current = current_stack();
    if (!current)
        return NULL;
    for (size_t place = current->depth; place-- > 0;) {
        scope *each = current->entries[place].scope;
        if (each && each->is_from_start && each->owed_ends == 0)
            return scope_exit((PyObject *)each, NULL, 0);
    }
    PyErr_SetString(PyExc_RuntimeError, "stop() without a start() on this thread or task");
    return NULL;
}

static PyMethodDef scope_methods[] = {{"__enter__", scope_enter, METH_NOARGS, NULL},
                                      {"__exit__", METHOD(scope_exit), METH_FASTCALL, NULL},
                                      {"_suspend", scope_suspend, METH_O, NULL},
                                      {"_resume", scope_resume, METH_O, NULL},
                                      {"_copy", scope_copy, METH_NOARGS, NULL},
                                      {"__reduce__", scope_reduce, METH_NOARGS, NULL},
                                      {0}};

PyTypeObject scope_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "kprof._native.Scope",
    .tp_doc = "Times a `with` block, or each call of a function that it decorates.",
    .tp_basicsize = sizeof(scope),
    .tp_dealloc = free_scope,
    .tp_call = scope_decorate,
    .tp_methods = scope_methods,
};

int add_scopes(PyObject *module) {
    static PyMethodDef functions[] = {
        {"named_profile", METHOD(named_profile), METH_FASTCALL | METH_KEYWORDS,
         "named_profile(name, profiler_to_use=None)\n--\n\n"
         "Return a scope, for a `with` statement or as a decorator."},
        {"named_profile_async", METHOD(named_profile_async), METH_FASTCALL | METH_KEYWORDS,
         "named_profile_async(name, profiler_to_use=None)\n--\n\n"
         "Return a scope that is timed as the last setup call asks. Before one, it does nothing."},
        {"function_scope", function_scope, METH_VARARGS, NULL},
        {"start", start, METH_O, NULL},
        {"stop", stop, METH_NOARGS, NULL},
        {0}};
    return PyModule_AddType(module, &scope_type) < 0 ? -1
                                                     : PyModule_AddFunctions(module, functions);
}
