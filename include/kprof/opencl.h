/* Scopes timed on the host and, by markers, on an OpenCL queue that has CL_QUEUE_PROFILING_ENABLE.
 * Link libkprof_opencl and libkprof; no set-up call is needed. Any thread may use them.
 * CL_TARGET_OPENCL_VERSION is the program's to define, and any value will do.
 *
 * A queue without profiling gives host times and a warning, and a child that is forked after the
 * first scope has host times. A call is dropped, with a warning, for a NULL queue or event, a user
 * event, a failed command, or markers whose timestamps are missing or out of order. Releasing a
 * queue or context loses nothing, even inside the queue's own scope. In `sync` mode, set any user
 * event that a scope's commands wait for before it ends, or it waits for a minute. Scopes that end
 * after kprof's exit handler has run have host times. */
#ifndef KPROF_OPENCL_H
#define KPROF_OPENCL_H

#include <kprof/backend.h>

#include <CL/cl.h>

/* KP_SCOPE and KP_FUNC, timed also on `queue`. */
#define KP_OPENCL_SCOPE(name, queue)                                                               \
    KP_BACKEND_SCOPE(name, kp_opencl_backend(), kp_opencl_queue_(queue))
#define KP_OPENCL_FUNC(queue) KP_BACKEND_FUNC(kp_opencl_backend(), kp_opencl_queue_(queue))

#ifdef __cplusplus
extern "C" {
#endif

/* Begin a scope named `text`, which is copied, and time it on `queue` too. */
KP_API_ void kp_opencl_begin(const char *text, cl_command_queue queue);
/* End this thread's innermost device pair, as kp_backend_end() does. */
KP_API_ void kp_opencl_end(void);

/* One call of a child of the current scope, whose device time is that of `event`'s command. The
 * command need not have run yet. The event and its queue may be released once this returns. */
KP_API_ void kp_opencl_add_event(const char *text, cl_event event);

/* For kp_set_backend() and kp_stopwatch_set_backend(), with a cl_command_queue as the queue.
 * It lasts as long as the process. */
KP_API_ const kp_backend *kp_opencl_backend(void);

/* Has the compiler check the type. */
KP_INLINE_ void *kp_opencl_queue_(cl_command_queue queue) {
    return queue;
}

#ifdef KPROF_DISABLE
/* clang-format off */
KP_API_ void kp_opencl_begin(const char *text, cl_command_queue queue) { (void)text, (void)queue; }
KP_API_ void kp_opencl_end(void) {}
KP_API_ void kp_opencl_add_event(const char *text, cl_event event) { (void)text, (void)event; }
KP_API_ const kp_backend *kp_opencl_backend(void) { return KP_NULL_; }
#ifndef __cplusplus
#define kp_opencl_backend() ((const kp_backend *)NULL)
#endif
/* clang-format on */
#endif

#ifdef __cplusplus
}
#endif
#endif
