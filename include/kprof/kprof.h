/* kprof: a hierarchical profiler. Wrap regions in KP_SCOPE and read the tree at exit.
 *
 * Any thread may make any call, and none changes errno. Run-time names are copied. Functions that
 * return int give 0 or a negative errno. Names that end in an underscore are not for direct use.
 * With -DKPROF_DISABLE the library is not needed: macros do not evaluate their arguments, actions
 * give 0, and queries give NULL, -1 or false. */
#ifndef KPROF_KPROF_H
#define KPROF_KPROF_H

#include <kprof/detail/scope.h>
#include <kprof/profile.h>
#include <kprof/timers.h>

#define KP_VERSION_MAJOR 0
#define KP_VERSION_MINOR 2
#define KP_VERSION_PATCH 0

/* Time from here to the end of the block, however it is left. `name` is a string literal. */
#define KP_SCOPE(name) KP_SCOPE_(KP_NAMED_SITE_(name))
/* The same, named after the function: `solve` in C, `Mesh::solve` in C++. Where functions under one
 * parent share that name, parameters or files are added to tell them apart. */
#define KP_FUNC() KP_IN_FUNCTION_(KP_FUNC_, 0)
/* The same with a run-time name, as a string or as printf arguments. */
#define KP_SCOPE_STR(text) KP_SCOPE_STR_(text)
#define KP_SCOPE_FMT(...) KP_SCOPE_FMT_(__VA_ARGS__)
/* The same with a handle from kp_intern(), which is as cheap as a literal. */
#define KP_SCOPE_NAMED(name) KP_SCOPE_NAMED_(name)
/* When `condition` is false, nothing on this thread or fiber is recorded until the block ends. */
#define KP_SCOPE_IF(condition, name) KP_SCOPE_IF_(condition, KP_NAMED_SITE_(name))
/* A child of `parent`, a kp_parent from another thread. Inside `parent` itself, a KP_SCOPE. */
#define KP_SCOPE_UNDER(parent, name) KP_SCOPE_UNDER_(parent, KP_NAMED_SITE_(name))
/* Timed also by the backend given to kp_set_backend(). Without one, no node is made. */
#define KP_SCOPE_ASYNC(name) KP_SCOPE_ASYNC_(KP_NAMED_SITE_(name))

/* kp_mark(label) to the end of the block. The step that it interrupted then starts again, unless
 * that one's block has ended. It does nothing while recording is disabled or inside a false
 * KP_SCOPE_IF. `label` need not be a literal. */
#define KP_STEP(label) KP_STEP_(label)

/* An explicit pair. An end also closes what was left open inside; one with no begin is ignored. */
#define KP_BEGIN(name) KP_CALL_(kp_begin_at_, KP_NAMED_SITE_(name))
#define KP_END(name) KP_CALL_(kp_end_at_, KP_NAMED_SITE_(name))

/* Add `amount` to a counter of the current scope. Reports show its sum and its rate. */
#define KP_COUNT(name, amount) KP_COUNT_("" name "", amount)

/* Read a level, such as a queue's length, under the current scope. Reports show its last value, its
 * extremes and the mean of its readings. */
#define KP_GAUGE(name, level) KP_GAUGE_("" name "", level)

#ifdef __cplusplus
extern "C" {
#endif

/* Opaque values that may be copied, and outlive their thread and a reset. All zero is inert. */
typedef struct kp_parent {
    uint64_t opaque_[2];
} kp_parent;
typedef struct kp_span {
    uint64_t opaque_[4];
} kp_span;

typedef struct kp_name kp_name;
typedef struct kp_fiber kp_fiber;

/* KP_BEGIN with a run-time name. */
KP_API_ void kp_begin(const char *text);

/* KP_END with a run-time name. NULL ends the innermost pair, whatever its name. */
KP_API_ void kp_end(const char *text);

/* kp_begin() with a text that ends after `length` bytes, or earlier at a NUL. */
KP_API_ void kp_begin_n(const char *text, size_t length);

/* kp_end() with a text that ends after `length` bytes, or earlier at a NUL. */
KP_API_ void kp_end_n(const char *text, size_t length);

/* Returns a handle for a copy of `text`, or NULL for NULL. Equal texts give the same handle. It
 * belongs to kprof, lasts as long as the process, and works on any thread. Past the cap on names,
 * or without memory, it is a handle for "(overflow)". */
KP_API_ const kp_name *kp_intern(const char *text);

/* kp_intern() with a text that ends after `length` bytes, or earlier at a NUL. */
KP_API_ const kp_name *kp_intern_n(const char *text, size_t length);

/* kp_begin() with the text of a handle, at the cost of KP_BEGIN. */
KP_API_ void kp_begin_named(const kp_name *name);

/* kp_end() with the text of a handle, at the cost of KP_END. */
KP_API_ void kp_end_named(const kp_name *name);

/* KP_COUNT with a run-time name. An amount that is not finite is ignored, with a warning. */
KP_API_ void kp_count(const char *text, double amount);

/* KP_GAUGE with a run-time name. A level that is not finite is ignored, with a warning. */
KP_API_ void kp_gauge(const char *text, double level);

/* Tags the current call, and those inside it that end from now on, with a text such as a request's
 * key. A tag is kept only with a scope's slowest calls. It is cut to 47 bytes, and the caller may
 * free the text at once. NULL takes the tag off. */
KP_API_ void kp_tag(const char *text);

/* kp_tag() with at most `length` bytes of a text that needs no terminator. */
KP_API_ void kp_tag_n(const char *text, size_t length);

/* Returns this thread's current scope, for KP_SCOPE_UNDER and kp_fiber_new(). */
KP_API_ kp_parent kp_here(void);

/* Returns a new fiber: a stack of scopes that belongs to no thread, for a coroutine or a request.
 * Its outermost scopes hang under `under`, detached, or at the top level if that is zero. The
 * caller owns it until kp_fiber_free(). Returns NULL past the cap, or without memory. */
KP_API_ kp_fiber *kp_fiber_new(kp_parent under);

/* From now on this thread records on `fiber`, or on its own stack for NULL. The open scopes of the
 * stack that it leaves go on counting. A fiber may resume on any thread, once the one that ran it
 * has switched away; before that, the caller gets a warning and its own stack. */
KP_API_ void kp_fiber_switch(kp_fiber *fiber);

/* Ends the scopes that are still open on `fiber`, and frees it. NULL does nothing. A fiber that a
 * thread is running is left as it is, with a warning. */
KP_API_ void kp_fiber_free(kp_fiber *fiber);

/* Begins a leaf under the current scope that may overlap others. The result has to be passed to one
 * of the next two functions, on any thread. */
KP_API_ kp_span kp_span_begin(const char *text);

/* Records the span as a call, and zeroes it. A zeroed or NULL span does nothing. */
KP_API_ void kp_span_end(kp_span *span);

/* Like kp_span_end(), but records no call: for work that was cancelled. */
KP_API_ void kp_span_drop(kp_span *span);

/* Records one call of a child of the current scope, which was measured elsewhere and took `ns`. */
KP_API_ void kp_add_time(const char *text, int64_t ns);

/* End the process's current step and start one called `label`. NULL starts none, and neither does a
 * call while recording is disabled or inside a false KP_SCOPE_IF. */
KP_API_ void kp_mark(const char *label);

/* Returns the name of this thread's current scope, or NULL. It lasts as long as the process. */
KP_API_ const char *kp_current_name(void);

/* Returns the name of the last scope that this thread closed, or NULL. It lasts as long as the
 * process. */
KP_API_ const char *kp_last_name(void);

/* Returns the nanoseconds that the last scope that this thread closed took, or -1. */
KP_API_ int64_t kp_last_ns(void);

/* Whether scopes that begin from now on are recorded. KPROF_ENABLE=0 overrides it. */
KP_API_ void kp_set_enabled(bool enabled);

/* Forget what was recorded. Open calls go on: totals count from now, and the statistics get each
 * call's whole length. A snapshot that another thread is taking starts again. */
KP_API_ void kp_reset(void);

/* Set an option, such as ("view", "flat"); `value` is copied. If its KPROF_ variable is set, this
 * changes nothing and gives 0. Fails with -ENOENT for a bad name, -EINVAL for a bad value, -ENOMEM,
 * and -EBUSY once recording has begun for "clock", "cpu", "events", "kernels", "nvtx" and, if the
 * cpu sensor has been on, "powercap". */
KP_API_ int kp_set_option(const char *name, const char *value);

/* Replace the clock, for tests and simulations; -EBUSY once the clock is in use. Call it before
 * other threads use kprof. Any thread may then call `clock`, until the report at exit. */
KP_API_ int kp_set_clock(kp_clock_fn clock, void *context);

/* For a binding to another language: say how many nanoseconds it adds to each scope. Profiles count
 * them in the cost of every scope, by which they mark rows as too short. Less than 0 counts as 0.
 */
KP_API_ void kp_set_binding_cost(int64_t ns);

/* Send warnings to `log` and not to stderr; NULL undoes it. Call it before other threads record.
 * `log` runs on the thread that met the problem, and its strings last only until it returns. */
typedef void (*kp_log_fn)(void *context, const char *kind, const char *message);
KP_API_ void kp_set_log(kp_log_fn log, void *context);

/* Wait for the device times of all scopes that have ended, and for a reading of the sensors. */
KP_API_ void kp_flush(void);

/* Write the profile now. `destination` is as for KPROF_OUTPUT; NULL means that option's value.
 * Fails with -EINVAL if it is empty, or with the error of a write. Under a mode of `kprof run`,
 * NULL hands the profile to the command, which writes it later and reports any failure itself. */
KP_API_ int kp_write(const char *destination);

/* Have a thread of kprof's do kp_write(destination), and return without waiting. `destination` is
 * copied. The profile has at least what was recorded before this call: kp_reset() and exit() wait
 * for it. Fails with -EINVAL if `destination` is empty, -EAGAIN if 16 other destinations are
 * waiting, or -ENOMEM. A failure of the write itself is a warning. */
KP_API_ int kp_request_write(const char *destination);

/* A copy of all that was recorded, for kp_profile_free(); NULL when memory has run out. */
KP_API_ kp_profile *kp_snapshot(void);

#ifdef KPROF_DISABLE
#include <kprof/detail/disabled.h>
#else
KP_API_ void *kp_enter_under_(void **guard, const kp_site_ *site, kp_parent parent);
#endif

#ifdef __cplusplus
}
#endif
#endif
