/* Profiles: immutable results that any number of threads may read. Included by <kprof/kprof.h>.
 *
 * Nodes and strings belong to their profile. Every function accepts a NULL profile or node, and
 * gives NULL or -1 for what is absent or unknown. */
#ifndef KPROF_PROFILE_H
#define KPROF_PROFILE_H

#include <kprof/detail/api.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kp_profile kp_profile;
typedef struct kp_node kp_node;

/* Free a profile with its nodes, steps and strings, once no thread reads it any more. */
KP_API_ void kp_profile_free(kp_profile *profile);

/* A new profile, for kp_profile_free(), with one top-level node per name. The time of recursive
 * calls counts once. NULL when memory has run out. */
KP_API_ kp_profile *kp_profile_flatten(const kp_profile *profile);

/* A new profile, for kp_profile_free(), of what happened between two snapshots, without a timeline.
 * It is all of `later` if `earlier` is NULL or counts from another moment, as after a reset or a
 * restart. NULL when memory has run out. */
KP_API_ kp_profile *kp_profile_subtract(const kp_profile *later, const kp_profile *earlier);

/* The steps of kp_mark(), one top-level node per label. They are part of `profile`, and are
 * freed with it. */
KP_API_ const kp_profile *kp_profile_steps(const kp_profile *profile);

/* How often warning number `index`, from 0, occurred, or -1 past the last. It also sets `*kind` and
 * `*message`; either pointer may be NULL. */
KP_API_ int64_t kp_profile_diagnostic(const kp_profile *profile, size_t index, const char **kind,
                                      const char **message);

/* Pass a text view, "json", "csv" or "prometheus" to `sink`, in pieces; a NULL view is the "view"
 * option's. The pieces do not end in a NUL, and last only until the sink returns. A sink returns 0,
 * or a negative errno that stops the rendering and is returned. Gives 0, or -EINVAL for an unknown
 * view or a NULL profile or sink. */
typedef int (*kp_sink_fn)(void *context, const char *bytes, size_t length);
KP_API_ int kp_profile_render(const kp_profile *profile, const char *view, kp_sink_fn sink,
                              void *context);

/* The node at a path such as "main.solve". A backslash goes before a `.` or `\` in a name; before
 * a `.` it may be left out where only one node matches. */
KP_API_ const kp_node *kp_profile_find(const kp_profile *profile, const char *path);

/* The first node of a walk over all of them, depth first, with siblings in order of first entry. */
KP_API_ const kp_node *kp_profile_first(const kp_profile *profile);

/* The node after this one in that walk, or NULL after the last. */
KP_API_ const kp_node *kp_node_next(const kp_node *node);

/* The scope around the node, or NULL at the top level. */
KP_API_ const kp_node *kp_node_parent(const kp_node *node);

/* How many scopes are around the node, so 0 at the top level. */
KP_API_ int kp_node_depth(const kp_node *node);

/* The node's own name, without its path. */
KP_API_ const char *kp_node_name(const kp_node *node);

/* The source file in which it was first entered. Only macros give one. */
KP_API_ const char *kp_node_file(const kp_node *node);

/* Its line in that file. */
KP_API_ int kp_node_line(const kp_node *node);

/* How many calls have finished. */
KP_API_ int64_t kp_node_calls(const kp_node *node);

/* How many calls were still running when the profile was taken. */
KP_API_ int64_t kp_node_open_calls(const kp_node *node);

/* The time of all its calls, open ones included, summed over threads. Of a call that began before a
 * reset, or before the earlier of two snapshots, only the part that came after counts. */
KP_API_ int64_t kp_node_total_ns(const kp_node *node);

/* That total, less the children that ran inside it on the same thread. */
KP_API_ int64_t kp_node_self_ns(const kp_node *node);

/* The shortest finished call. Here and in the statistics below, a call that began before a reset,
 * or before the earlier of two snapshots, has its whole length. */
KP_API_ int64_t kp_node_min_ns(const kp_node *node);

/* The longest finished call. */
KP_API_ int64_t kp_node_max_ns(const kp_node *node);

/* The length of the call that finished last. */
KP_API_ int64_t kp_node_last_ns(const kp_node *node);

/* The mean of the finished calls. */
KP_API_ double kp_node_mean_ns(const kp_node *node);

/* Their standard deviation as a sample, with n - 1. It is unknown for fewer than two calls. */
KP_API_ double kp_node_stddev_ns(const kp_node *node);

/* Their quantile `q`, from 0 to 1, to within 3%. */
KP_API_ int64_t kp_node_quantile_ns(const kp_node *node, double q);

/* The slowest call's number on its thread, from 1. */
KP_API_ int64_t kp_node_slowest_call(const kp_node *node);

/* When the slowest call ended, from the start of the process or the last reset. */
KP_API_ int64_t kp_node_slowest_at_ns(const kp_node *node);

/* The functions from here to kp_node_gauge() fill in their last argument, which may be NULL, and
 * give true. Past the last `index`, from 0, or where the node has no such figures, they give false
 * and leave it as it was. */

typedef struct kp_call {
    int64_t ns, wait_ns; /* its length, and the part in which its thread did not run */
    int64_t at_ns;       /* when it ended */
    int64_t number;      /* on its thread, from 1 */
    int thread, rank;    /* the thread's id, and the rank in a sum over ranks */
    const char *tag;     /* from kp_tag(), or "" */
} kp_call;

/* The node's slowest calls, the slowest first. */
KP_API_ bool kp_node_slowest(const kp_node *node, size_t index, kp_call *call);

typedef struct kp_part {
    const kp_node *node;
    int64_t calls, self_ns;
} kp_part;

/* The descendants in which slowest call number `call` spent its time, the largest part first. */
KP_API_ bool kp_node_slowest_inside(const kp_node *node, size_t call, size_t index, kp_part *part);

typedef struct kp_slice {
    int64_t start_ns, duration_ns;
    int64_t calls, total_ns; /* of the calls that ended in it */
} kp_slice;

/* The node's history: the whole run, in slices of equal length. */
KP_API_ bool kp_node_history(const kp_node *node, size_t index, kp_slice *slice);

typedef struct kp_thread {
    int id, pid;
    const char *name;
    int64_t threads; /* 1, or how many were folded into this one past the cap */
    int64_t calls, total_ns;
} kp_thread;

/* What each of the profile's threads did in the node, which may be nothing. An index stands for the
 * same thread in every node. */
KP_API_ bool kp_node_thread(const kp_node *node, size_t index, kp_thread *thread);

typedef struct kp_ranks {
    int64_t count; /* of the ranks that ran the node */
    int64_t min_ns, max_ns;
    double mean_ns;
    int min_rank, max_rank;
} kp_ranks;

/* How the node's total differs between ranks, in a sum over ranks. */
KP_API_ bool kp_node_ranks(const kp_node *node, kp_ranks *ranks);

typedef struct kp_readings {
    double last, min, max, mean; /* In a difference of profiles, the extremes may be NaN. */
    int64_t count;
} kp_readings;

/* What the node's gauge with exactly this name has read. */
KP_API_ bool kp_node_gauge(const kp_node *node, const char *name, kp_readings *readings);

/* The name of the node's gauge number `index`, from 0, or NULL past the last. */
KP_API_ const char *kp_node_gauge_name(const kp_node *node, size_t index);

/* Any metric that `kprof help metrics` lists, a counter or a gauge's mean, in seconds, joules,
 * bytes or counts. Calls, counters and gauges are the node's own, and the others take in the scopes
 * under it. Unlike the rest of these functions, it gives NaN for what is absent or unknown. */
KP_API_ double kp_node_metric(const kp_node *node, const char *name);

/* The sum of the node's counter with exactly this name. Amounts may be negative, so use
 * kp_node_metric() to tell a sum of -1 from an absent counter. */
KP_API_ double kp_node_counter(const kp_node *node, const char *name);

/* The name of the node's counter number `index`, from 0, or NULL past the last. */
KP_API_ const char *kp_node_counter_name(const kp_node *node, size_t index);

/* An async node's device times, to be read with the functions above. Their open calls are the
 * pending ones. */
KP_API_ const kp_node *kp_node_device(const kp_node *node);

/* How many calls of an async node, or of its device times, the device will never time. */
KP_API_ int64_t kp_node_dropped_calls(const kp_node *node);

#ifdef __cplusplus
}
#endif
#endif
