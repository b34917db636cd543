/* The functions of <kprof/kprof.h> under -DKPROF_DISABLE: actions succeed, queries find nothing. */
#ifndef KPROF_DETAIL_DISABLED_H
#define KPROF_DETAIL_DISABLED_H

/* clang-format off */
KP_API_ void kp_begin(const char *text) { (void)text; }
KP_API_ void kp_end(const char *text) { (void)text; }
KP_API_ void kp_begin_n(const char *text, size_t length) { (void)text, (void)length; }
KP_API_ void kp_end_n(const char *text, size_t length) { (void)text, (void)length; }
KP_API_ const kp_name *kp_intern(const char *text) { (void)text; return KP_NULL_; }
KP_API_ const kp_name *kp_intern_n(const char *text, size_t length) { (void)text, (void)length; return KP_NULL_; }
KP_API_ void kp_begin_named(const kp_name *name) { (void)name; }
KP_API_ void kp_end_named(const kp_name *name) { (void)name; }
KP_API_ void kp_count(const char *text, double amount) { (void)text, (void)amount; }
KP_API_ void kp_gauge(const char *text, double level) { (void)text, (void)level; }
KP_API_ void kp_tag(const char *text) { (void)text; }
KP_API_ void kp_tag_n(const char *text, size_t length) { (void)text, (void)length; }
KP_API_ kp_parent kp_here(void) { kp_parent none = {{0, 0}}; return none; }
KP_API_ kp_span kp_span_begin(const char *text) { kp_span none = {{0, 0, 0, 0}}; return (void)text, none; }
KP_API_ void kp_span_end(kp_span *span) { (void)span; }
KP_API_ void kp_span_drop(kp_span *span) { (void)span; }
KP_API_ kp_fiber *kp_fiber_new(kp_parent under) { (void)under; return KP_NULL_; }
KP_API_ void kp_fiber_switch(kp_fiber *fiber) { (void)fiber; }
KP_API_ void kp_fiber_free(kp_fiber *fiber) { (void)fiber; }
KP_API_ void kp_add_time(const char *text, int64_t ns) { (void)text, (void)ns; }
KP_API_ void kp_mark(const char *label) { (void)label; }
KP_API_ const char *kp_current_name(void) { return KP_NULL_; }
KP_API_ const char *kp_last_name(void) { return KP_NULL_; }
KP_API_ int64_t kp_last_ns(void) { return -1; }
KP_API_ void kp_set_enabled(bool enabled) { (void)enabled; }
KP_API_ void kp_reset(void) {}
KP_API_ int kp_set_option(const char *name, const char *value) { return (void)name, (void)value, 0; }
KP_API_ int kp_set_clock(kp_clock_fn clock, void *context) { return (void)clock, (void)context, 0; }
KP_API_ void kp_set_binding_cost(int64_t ns) { (void)ns; }
KP_API_ void kp_set_log(kp_log_fn log, void *context) { (void)log, (void)context; }
KP_API_ void kp_flush(void) {}
KP_API_ int kp_write(const char *destination) { return (void)destination, 0; }
KP_API_ int kp_request_write(const char *destination) { return (void)destination, 0; }
KP_API_ kp_profile *kp_snapshot(void) { return KP_NULL_; }

KP_API_ void kp_profile_free(kp_profile *profile) { (void)profile; }
KP_API_ kp_profile *kp_profile_flatten(const kp_profile *profile) { (void)profile; return KP_NULL_; }
KP_API_ kp_profile *kp_profile_subtract(const kp_profile *later, const kp_profile *earlier) { (void)later, (void)earlier; return KP_NULL_; }
KP_API_ const kp_profile *kp_profile_steps(const kp_profile *profile) { (void)profile; return KP_NULL_; }
KP_API_ int64_t kp_profile_diagnostic(const kp_profile *profile, size_t index, const char **kind, const char **message) { return (void)profile, (void)index, (void)kind, (void)message, -1; }
KP_API_ int kp_profile_render(const kp_profile *profile, const char *view, kp_sink_fn sink, void *context) { return (void)profile, (void)view, (void)sink, (void)context, 0; }
KP_API_ const kp_node *kp_profile_find(const kp_profile *profile, const char *path) { (void)profile, (void)path; return KP_NULL_; }
KP_API_ const kp_node *kp_profile_first(const kp_profile *profile) { (void)profile; return KP_NULL_; }
KP_API_ const kp_node *kp_node_next(const kp_node *node) { (void)node; return KP_NULL_; }
KP_API_ const kp_node *kp_node_parent(const kp_node *node) { (void)node; return KP_NULL_; }
KP_API_ int kp_node_depth(const kp_node *node) { return (void)node, -1; }
KP_API_ const char *kp_node_name(const kp_node *node) { (void)node; return KP_NULL_; }
KP_API_ const char *kp_node_file(const kp_node *node) { (void)node; return KP_NULL_; }
KP_API_ int kp_node_line(const kp_node *node) { return (void)node, -1; }
KP_API_ int64_t kp_node_calls(const kp_node *node) { return (void)node, -1; }
KP_API_ int64_t kp_node_open_calls(const kp_node *node) { return (void)node, -1; }
KP_API_ int64_t kp_node_total_ns(const kp_node *node) { return (void)node, -1; }
KP_API_ int64_t kp_node_self_ns(const kp_node *node) { return (void)node, -1; }
KP_API_ int64_t kp_node_min_ns(const kp_node *node) { return (void)node, -1; }
KP_API_ int64_t kp_node_max_ns(const kp_node *node) { return (void)node, -1; }
KP_API_ int64_t kp_node_last_ns(const kp_node *node) { return (void)node, -1; }
KP_API_ double kp_node_mean_ns(const kp_node *node) { return (void)node, -1; }
KP_API_ double kp_node_stddev_ns(const kp_node *node) { return (void)node, -1; }
KP_API_ int64_t kp_node_quantile_ns(const kp_node *node, double q) { return (void)node, (void)q, -1; }
KP_API_ int64_t kp_node_slowest_call(const kp_node *node) { return (void)node, -1; }
KP_API_ int64_t kp_node_slowest_at_ns(const kp_node *node) { return (void)node, -1; }
KP_API_ bool kp_node_slowest(const kp_node *node, size_t index, kp_call *call) { return (void)node, (void)index, (void)call, false; }
KP_API_ bool kp_node_slowest_inside(const kp_node *node, size_t call, size_t index, kp_part *part) { return (void)node, (void)call, (void)index, (void)part, false; }
KP_API_ bool kp_node_history(const kp_node *node, size_t index, kp_slice *slice) { return (void)node, (void)index, (void)slice, false; }
KP_API_ bool kp_node_thread(const kp_node *node, size_t index, kp_thread *thread) { return (void)node, (void)index, (void)thread, false; }
KP_API_ bool kp_node_ranks(const kp_node *node, kp_ranks *ranks) { return (void)node, (void)ranks, false; }
KP_API_ bool kp_node_gauge(const kp_node *node, const char *name, kp_readings *readings) { return (void)node, (void)name, (void)readings, false; }
KP_API_ const char *kp_node_gauge_name(const kp_node *node, size_t index) { (void)node, (void)index; return KP_NULL_; }
KP_API_ double kp_node_counter(const kp_node *node, const char *name) { return (void)node, (void)name, -1; }
KP_API_ const char *kp_node_counter_name(const kp_node *node, size_t index) { (void)node, (void)index; return KP_NULL_; }
KP_API_ double kp_node_metric(const kp_node *node, const char *name) { (void)node, (void)name; return __builtin_nan(""); }
KP_API_ const kp_node *kp_node_device(const kp_node *node) { (void)node; return KP_NULL_; }
KP_API_ int64_t kp_node_dropped_calls(const kp_node *node) { return (void)node, -1; }

KP_API_ kp_profiler *kp_profiler_new(kp_clock_fn clock, void *context) { (void)clock, (void)context; return KP_NULL_; }
KP_API_ void kp_profiler_free(kp_profiler *profiler) { (void)profiler; }
KP_API_ void kp_profiler_begin(kp_profiler *profiler, const char *text) { (void)profiler, (void)text; }
KP_API_ void kp_profiler_end(kp_profiler *profiler, const char *text) { (void)profiler, (void)text; }
KP_API_ void kp_profiler_reset(kp_profiler *profiler) { (void)profiler; }
KP_API_ kp_profile *kp_profiler_snapshot(kp_profiler *profiler) { (void)profiler; return KP_NULL_; }
KP_API_ kp_stopwatch *kp_stopwatch_new(kp_clock_fn clock, void *context) { (void)clock, (void)context; return KP_NULL_; }
KP_API_ void kp_stopwatch_free(kp_stopwatch *stopwatch) { (void)stopwatch; }
KP_API_ int kp_stopwatch_start(kp_stopwatch *stopwatch) { return (void)stopwatch, 0; }
KP_API_ int64_t kp_stopwatch_lap(kp_stopwatch *stopwatch) { return (void)stopwatch, -1; }
KP_API_ int64_t kp_stopwatch_stop(kp_stopwatch *stopwatch) { return (void)stopwatch, -1; }
KP_API_ const kp_node *kp_stopwatch_laps(const kp_stopwatch *stopwatch) { (void)stopwatch; return KP_NULL_; }

/* A C99 `inline` function may not call a static one, so calls that belong in such functions go to
 * these. The functions above remain, for those who take their addresses. */
#ifndef __cplusplus
KP_INLINE_ void kp_ignore_call_(const void *pointer, double number) { (void)pointer, (void)number; }
KP_INLINE_ kp_parent kp_no_parent_(void) { kp_parent none = {{0, 0}}; return none; }
KP_INLINE_ kp_span kp_no_span_(const char *text) { kp_span none = {{0, 0, 0, 0}}; return (void)text, none; }
KP_INLINE_ const kp_name *kp_no_name_(const char *text, size_t length) { (void)text, (void)length; return KP_NULL_; }
KP_INLINE_ kp_fiber *kp_no_fiber_(kp_parent under) { (void)under; return KP_NULL_; }
#define kp_begin(text) kp_ignore_call_(text, 0)
#define kp_end(text) kp_ignore_call_(text, 0)
#define kp_begin_n(text, length) kp_ignore_call_(text, KP_CAST_(double, length))
#define kp_end_n(text, length) kp_ignore_call_(text, KP_CAST_(double, length))
#define kp_count(text, amount) kp_ignore_call_(text, amount)
#define kp_gauge(text, level) kp_ignore_call_(text, level)
#define kp_tag(text) kp_ignore_call_(text, 0)
#define kp_tag_n(text, length) kp_ignore_call_(text, KP_CAST_(double, length))
#define kp_add_time(text, ns) kp_ignore_call_(text, KP_CAST_(double, ns))
#define kp_mark(label) kp_ignore_call_(label, 0)
#define kp_here() kp_no_parent_()
#define kp_span_begin(text) kp_no_span_(text)
#define kp_span_end(span) kp_ignore_call_(span, 0)
#define kp_span_drop(span) kp_ignore_call_(span, 0)
#define kp_intern(text) kp_no_name_(text, 0)
#define kp_intern_n(text, length) kp_no_name_(text, length)
#define kp_begin_named(name) kp_ignore_call_(name, 0)
#define kp_end_named(name) kp_ignore_call_(name, 0)
#define kp_fiber_new(...) kp_no_fiber_(__VA_ARGS__)
#define kp_fiber_switch(fiber) kp_ignore_call_(fiber, 0)
#define kp_fiber_free(fiber) kp_ignore_call_(fiber, 0)
#endif
/* clang-format on */

#endif
