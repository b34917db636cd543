/* Scopes timed on the host and, by events, on a CUDA stream. Link libkprof_cuda and libkprof; no
 * set-up call is needed. Any thread may use them. The stream must live until the scope ends; after
 * that it may be destroyed, and its scopes keep their times. Once cudart has shut down, scopes have
 * only host times.
 *
 * Contexts:
 * - kprof makes none. On a thread that has none yet, a scope on stream 0 is timed in the one that
 *   the thread has at its end. Failing that it is timed in GPU 0's, if that was running, and is
 *   otherwise dropped.
 * - One from cuCtxCreate is timed whether or not it is current. kprof allocates a byte of pinned
 *   host memory in it, by which it knows that the context still exists.
 * - A scope on a green context's stream 0 must end while that context is current. With a driver
 *   older than CUDA 12.5, that holds for all its streams.
 * - Destroying or resetting one drops its open and pending scopes. */
#ifndef KPROF_CUDA_H
#define KPROF_CUDA_H

#include <kprof/backend.h>

#include <cuda_runtime_api.h>

/* KP_SCOPE and KP_FUNC, timed also on `stream`. */
#define KP_CUDA_SCOPE(name, stream) KP_BACKEND_SCOPE(name, kp_cuda_backend(), kp_cuda_queue(stream))
#define KP_CUDA_FUNC(stream) KP_BACKEND_FUNC(kp_cuda_backend(), kp_cuda_queue(stream))

#ifdef __cplusplus
extern "C" {
#endif

/* Begin a scope named `text`, which is copied, and time it on `stream` too. */
KP_API_ void kp_cuda_begin(const char *text, cudaStream_t stream);
/* End this thread's innermost device pair, as kp_backend_end() does. */
KP_API_ void kp_cuda_end(void);

/* The backend, for kp_set_backend() and kp_stopwatch_set_backend(). It lasts as long as the
 * process. */
KP_API_ const kp_backend *kp_cuda_backend(void);
/* A stream as the queue for those two calls. The stream stays the caller's. */
KP_INLINE_ void *kp_cuda_queue(cudaStream_t stream) {
    /* What stream 0 means is decided when the caller is compiled. */
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    return stream ? stream : cudaStreamPerThread;
#else
    return stream;
#endif
}

#ifdef KPROF_DISABLE
/* clang-format off */
KP_API_ void kp_cuda_begin(const char *text, cudaStream_t stream) { (void)text, (void)stream; }
KP_API_ void kp_cuda_end(void) {}
KP_API_ const kp_backend *kp_cuda_backend(void) { return KP_NULL_; }
#ifndef __cplusplus
#define kp_cuda_backend() ((const kp_backend *)NULL)
#endif
/* clang-format on */
#elif defined(CUDA_API_PER_THREAD_DEFAULT_STREAM)
#define kp_cuda_begin(text, stream) kp_backend_begin(text, kp_cuda_backend(), kp_cuda_queue(stream))
#endif

#ifdef __cplusplus
}
#endif
#endif
