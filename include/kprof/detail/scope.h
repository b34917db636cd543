/* What the scope macros expand to. Not for direct use, but part of the library's ABI. */
#ifndef KPROF_DETAIL_SCOPE_H
#define KPROF_DETAIL_SCOPE_H

#include <kprof/detail/api.h>
#include <kprof/detail/exempt.h>

#ifdef __cplusplus
extern "C" {
#endif

struct kp_name;
struct kp_profiler;

#ifndef KPROF_DISABLE

/* Hidden, or g++ would make the sites of inline functions unique in the process, which keeps their
 * plug-in from being unloaded. */
#pragma GCC visibility push(hidden)
typedef struct kp_site_ {
    const char *name; /* NULL when the name comes at run time */
    const char *file;
    uint64_t *object_id;
    int line;
    /* Not 0 if `name` is a function's name or C++ signature. Outside headers it differs for each
     * site, which tells apart lambdas on one line. */
    int function_number;
} kp_site_;
#pragma GCC visibility pop

/* Under OpenMP's default(none), clang wants each variable listed that a site names, even for its
 * address alone. So there a site names a function. */
#if !defined(__clang__) || !defined(_OPENMP)
#define KP_OBJECT_ID_ (&kp_object_id_)
#elif defined(__cplusplus)
constexpr uint64_t *kp_object_id_address_() {
    return &kp_object_id_;
}
#define KP_OBJECT_ID_ kp_object_id_address_()
#else
__attribute__((weak, visibility("hidden"))) void kp_object_id_alias_(void) __asm__("kp_object_id_");
#define KP_OBJECT_ID_ (__extension__(uint64_t *)(void *) kp_object_id_alias_)
#endif

extern __attribute__((visibility("default"))) int kp_recording_;

/* A scope is known by its guard's address. These return NULL if no kp_leave_() is due. `object_id`
 * is the value that the site points to, and is passed so that the hot path need not read the site.
 */
KP_API_ void *kp_enter_from_(void **guard, const kp_site_ *site, const void *return_slot,
                             uint64_t object_id);
KP_API_ void *kp_enter_text_from_(void **guard, const kp_site_ *site, const char *text,
                                  const void *return_slot);
KP_API_ void *kp_enter_format_(void **guard, const kp_site_ *site, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
KP_API_ void *kp_enter_muted_(void **guard);
KP_API_ void *kp_enter_async_(void **guard, const kp_site_ *site);
KP_API_ void kp_leave_(void **guard);
KP_API_ void *kp_step_enter_from_(void **guard, const char *label, const void *return_slot);
KP_API_ void kp_step_leave_(void **guard);
KP_API_ void kp_begin_at_(const kp_site_ *site);
KP_API_ void kp_end_at_(const kp_site_ *site);
KP_API_ struct kp_profiler *kp_profiler_enter_(struct kp_profiler **guard, const kp_site_ *site,
                                               struct kp_profiler *profiler);
KP_API_ void kp_profiler_leave_(struct kp_profiler **guard);

/* For a binding whose calls run in stretches, as generators do. It ends a pair, of a private
 * profiler or for NULL of this thread, as one stretch. The last one counts the call, with the time
 * of all. `so_far` starts as zero. A pair that a backend times ends as a whole call. */
typedef struct kp_stretches_ {
    void *first;
    int64_t ticks;
} kp_stretches_;
KP_API_ void kp_end_stretch_(struct kp_profiler *profiler, const kp_site_ *site,
                             kp_stretches_ *so_far, bool is_last);

/* For a scope that has just been entered without its return slot. */
KP_API_ void kp_note_return_(void **guard, const void *return_slot);

/* Where the calling function keeps its return address, which shows after a longjmp that the
 * function is gone. Only gcc can tell without setting up a frame pointer. Other processors
 * keep it where the next call need not overwrite it, and the guard itself stands for no slot. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__EDG__) && !defined(__CUDACC__)
#define KP_RETURN_SLOT_(guard) (KP_CAST_(char *, __builtin_dwarf_cfa()) - 8)
#elif defined(__x86_64__)
#define KP_RETURN_SLOT_(guard) (KP_CAST_(char *, __builtin_frame_address(0)) + 8)
#else
#define KP_RETURN_SLOT_(guard) (guard)
#endif

KP_INLINE_ void *kp_with_return_(void **guard, void *entered) {
    if (entered)
        kp_note_return_(guard, KP_RETURN_SLOT_(guard));
    return entered;
}

KP_INLINE_ void *kp_try_enter_(void **guard, const kp_site_ *site) {
    return __atomic_load_n(&kp_recording_, __ATOMIC_RELAXED)
               ? kp_enter_from_(guard, site, KP_RETURN_SLOT_(guard),
                                __atomic_load_n(&kp_object_id_, __ATOMIC_RELAXED))
               : KP_NULL_;
}

/* A handle is a site that the library has made, and all of them have this object_id. */
#define KP_OBJECT_OF_NAMES_ 1

KP_INLINE_ void *kp_try_enter_named_(void **guard, const struct kp_name *name) {
    const void *site = name;
    return __atomic_load_n(&kp_recording_, __ATOMIC_RELAXED)
               ? kp_enter_from_(guard, KP_CAST_(const kp_site_ *, site), KP_RETURN_SLOT_(guard),
                                KP_OBJECT_OF_NAMES_)
               : KP_NULL_;
}

KP_INLINE_ void *kp_try_enter_if_(void **guard, const kp_site_ *site, bool condition) {
    return condition ? kp_try_enter_(guard, site) : kp_with_return_(guard, kp_enter_muted_(guard));
}

KP_INLINE_ void *kp_try_enter_text_(void **guard, const kp_site_ *site, const char *text) {
    return kp_enter_text_from_(guard, site, text, KP_RETURN_SLOT_(guard));
}

KP_INLINE_ void kp_try_leave_(void **guard) {
    if (*guard)
        kp_leave_(guard);
}

KP_INLINE_ void *kp_step_try_enter_(void **guard, const char *label) {
    return kp_step_enter_from_(guard, label, KP_RETURN_SLOT_(guard));
}

KP_INLINE_ void kp_step_try_leave_(void **guard) {
    kp_step_leave_(guard);
}

KP_INLINE_ void kp_profiler_try_leave_(struct kp_profiler **guard) {
    if (*guard)
        kp_profiler_leave_(guard);
}

#endif

#ifdef __cplusplus
}
#endif

#define KP_JOIN_NOW_(a, b) a##b
#define KP_JOIN_(a, b) KP_JOIN_NOW_(a, b)

#define KP_FUNC_(site, unused) KP_SCOPE_(site)

#if defined(KPROF_DISABLE) || defined(__CUDA_ARCH__)

/* Arguments are checked and count as used, but are not evaluated. */
#ifdef __CUDA_ARCH__
#define KP_IGNORE_(x) (void)sizeof((void)(x), 0)
#else
#define KP_IGNORE_(x) (void)(0 && ((void)(x), 0))
#endif

KP_INLINE_ __attribute__((format(printf, 1, 2))) int kp_check_format_(const char *format, ...) {
    return (void)format, 0;
}

/* In C a scope stays a declaration, so that others may follow it. */
#ifdef __cplusplus
#define KP_NO_SCOPE_(...) (__VA_ARGS__)
#else
#define KP_NO_SCOPE_(...)                                                                          \
    int KP_JOIN_(kp_scope_, KP_COUNTER_) __attribute__((unused)) = (__VA_ARGS__, 0)
#endif

#define KP_NAMED_SITE_(name) "" name ""
#define KP_IN_FUNCTION_(scope, ...) scope(0, __VA_ARGS__)
#define KP_SCOPE_(site) KP_NO_SCOPE_(KP_IGNORE_(site))
#define KP_SCOPE_STR_(text) KP_NO_SCOPE_(KP_IGNORE_(text))
#define KP_SCOPE_NAMED_(name) KP_NO_SCOPE_(KP_IGNORE_(name))
#define KP_SCOPE_FMT_(...) KP_NO_SCOPE_(KP_IGNORE_(kp_check_format_(__VA_ARGS__)))
#define KP_SCOPE_IF_(condition, site) KP_NO_SCOPE_(KP_IGNORE_(condition), KP_IGNORE_(site))
#define KP_SCOPE_UNDER_(parent, site) KP_NO_SCOPE_(KP_IGNORE_(parent), KP_IGNORE_(site))
#define KP_SCOPE_ASYNC_(site) KP_NO_SCOPE_(KP_IGNORE_(site))
#define KP_SCOPE_DEVICE_(site, backend, queue)                                                     \
    KP_NO_SCOPE_(KP_IGNORE_(site), KP_IGNORE_(backend), KP_IGNORE_(queue))
#define KP_SCOPE_IN_(profiler, site) KP_NO_SCOPE_(KP_IGNORE_(profiler), KP_IGNORE_(site))
#define KP_STEP_(label) KP_NO_SCOPE_(KP_IGNORE_(label))
#define KP_CALL_(function, site) KP_IGNORE_(site)
#define KP_COUNT_(name, amount) (KP_IGNORE_(name), KP_IGNORE_(amount))
#define KP_GAUGE_(name, level) (KP_IGNORE_(name), KP_IGNORE_(level))

#else

#define KP_SITE_FIELDS_(name, function_number)                                                     \
    { name, __FILE__, KP_OBJECT_ID_, __LINE__, function_number }
#define KP_SITE_(name)                                                                             \
    __extension__({                                                                                \
        static const kp_site_ kp_this_site_ = KP_SITE_FIELDS_(name, 0);                            \
        &kp_this_site_;                                                                            \
    })
#define KP_NAMED_SITE_(name) KP_SITE_("" name "")

/* In a template, nvcc does not allow this site inside an expression. */
#define KP_AT_FUNCTION_SITE_(number, scope, ...)                                                   \
    static const kp_site_ KP_JOIN_(kp_site_, number) =                                             \
        KP_SITE_FIELDS_(KP_FUNCTION_NAME_, 1 + (__INCLUDE_LEVEL__ == 0) * (number));               \
    scope(&KP_JOIN_(kp_site_, number), __VA_ARGS__)
#define KP_IN_FUNCTION_(...) KP_AT_FUNCTION_SITE_(KP_COUNTER_, __VA_ARGS__)

/* NOLINTBEGIN(bugprone-macro-parentheses): types and declared names cannot be parenthesised */
#ifdef __cplusplus
extern "C++" {
template <typename T, void (*leave)(T *)> struct kp_guard_ {
    T state;
    __attribute__((always_inline, no_instrument_function)) ~kp_guard_() {
        if (state)
            leave(&state);
    }
};
}
#define KP_FUNCTION_NAME_ __PRETTY_FUNCTION__
#define KP_NAMED_GUARD_(guard, type, prefix, enter, ...)                                           \
    kp_guard_<type, prefix##leave_> guard = {enter(reinterpret_cast<type *>(&guard), __VA_ARGS__)}
#else
#define KP_FUNCTION_NAME_ __func__
#define KP_NAMED_GUARD_(guard, type, prefix, enter, ...)                                           \
    type guard __attribute__((cleanup(prefix##try_leave_))) = enter(&guard, __VA_ARGS__)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

#define KP_GUARD_(...) KP_NAMED_GUARD_(KP_JOIN_(kp_scope_, KP_COUNTER_), __VA_ARGS__)

#define KP_ENTER_AND_NOTE_(guard, enter, ...) kp_with_return_(guard, enter(guard, __VA_ARGS__))
#define KP_NOTED_GUARD_(...) KP_GUARD_(void *, kp_, KP_ENTER_AND_NOTE_, __VA_ARGS__)

#define KP_SCOPE_(site) KP_GUARD_(void *, kp_, kp_try_enter_, site)
#define KP_SCOPE_STR_(text) KP_GUARD_(void *, kp_, kp_try_enter_text_, KP_SITE_(KP_NULL_), text)
#define KP_SCOPE_NAMED_(name) KP_GUARD_(void *, kp_, kp_try_enter_named_, name)
#define KP_SCOPE_FMT_(...) KP_NOTED_GUARD_(kp_enter_format_, KP_SITE_(KP_NULL_), __VA_ARGS__)
#define KP_SCOPE_IF_(condition, site) KP_GUARD_(void *, kp_, kp_try_enter_if_, site, !!(condition))
#define KP_SCOPE_UNDER_(parent, site) KP_NOTED_GUARD_(kp_enter_under_, site, parent)
#define KP_SCOPE_ASYNC_(site) KP_GUARD_(void *, kp_, kp_enter_async_, site)
#define KP_SCOPE_DEVICE_(site, backend, queue)                                                     \
    KP_GUARD_(void *, kp_, kp_enter_device_, site, backend, queue)
#define KP_SCOPE_IN_(profiler, site)                                                               \
    KP_GUARD_(struct kp_profiler *, kp_profiler_, kp_profiler_enter_, site, profiler)
#define KP_STEP_(label) KP_GUARD_(void *, kp_step_, kp_step_try_enter_, label)
#define KP_CALL_(function, site) function(site)
#define KP_COUNT_(name, amount) kp_count(name, KP_CAST_(double, amount))
#define KP_GAUGE_(name, level) kp_gauge(name, KP_CAST_(double, level))

#endif
#endif
