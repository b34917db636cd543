/* The data model. A profile is built, then finished, and never changes after that.
 *
 * A builder need not check each allocation: one that fails gives a NULL node, which the other
 * builders accept, and kpi_profile_finish() then fails. */
#ifndef KPI_PROFILE_PROFILE_H
#define KPI_PROFILE_PROFILE_H

#include <kprof/profile.h>

#include "base/arithmetic.h"
#include "base/text.h"
#include "profile/function.h"
#include "profile/intern.h"
#include "profile/ranks.h"
#include "profile/run.h"
#include "profile/stats.h"

/* Counters, gauges and device times are children of their scope, so they merge and subtract with
 * it. */
enum kpi_node_kind {
    KPI_NODE_SCOPE,
    KPI_NODE_OVERFLOW,
    KPI_NODE_KERNEL, /* a leaf with device times only */
    KPI_NODE_COUNTER,
    KPI_NODE_GAUGE,
    KPI_NODE_DEVICE,
    KPI_NODE_STEP, /* what threads have added to a step, until it is moved to `steps` */
};

/* What tells a node from its siblings: its kind, and its function or else its name. */
struct kpi_identity {
    struct kpi_text name; /* the finish lengthens a function's, as function_names.h says */
    uint64_t hash;        /* of the name; of a function, the short one */
    const struct kpi_function *function; /* of KP_FUNC, or NULL */
    const char *file;                    /* where it was first entered, or NULL */
    int line;
    enum kpi_node_kind kind;
};

/* The thread time that a node's share stands for, alone and with all under it. See weight.h. */
struct kpi_weight {
    int64_t self_ns, total_ns;
};

/* What a gauge has beside the count of its readings, the time of the last, and their sum. */
struct kpi_gauge {
    double last, min, max; /* The extremes are NaN where a subtraction has lost them. */
};

/* The members of kp_node that grow as the program runs, and those that describe one moment. Both
 * kinds add up in a merge, and only the first is subtracted. */
#define KPI_GROWING_FIELDS(X)                                                                      \
    X(total_ns)                                                                                    \
    X(self_ns)                                                                                     \
    X(overhead_ns)                                                                                 \
    X(thread_under_ns)                                                                             \
    X(device_under_ns)                                                                             \
    X(detached_calls)                                                                              \
    X(detached_ns)                                                                                 \
    X(threadless_ns) X(lent_ns) X(added_calls) X(pauses) X(marker_ns) X(dropped) X(unsampled)
#define KPI_MOMENTARY_FIELDS(X) X(open) X(open_ns) X(pending) X(threads) X(unsampled_ns)

struct kp_node {
    struct kpi_identity identity;
    kp_node *parent;
    kp_node *same_hash;
    uint32_t index;   /* in the profile's `nodes` */
    uint32_t serial;  /* breaks ties in first_at */
    int64_t first_at; /* INT64_MAX if never entered */

    struct kpi_stats stats;
    int64_t total_ns; /* with open_ns; of a call that began before a reset, only what came after */
    int64_t open, open_ns;
    /* These calls did not run inside the parent's time. For a device node, they are the calls that
     * were timed on another queue than the nearest device scope around them. */
    int64_t detached_calls, detached_ns;
    /* These parts of self_ns have no share. The first is spans and added times, and the second is
     * what its thread spent in scopes that hang under another parent. */
    int64_t threadless_ns, lent_ns;
    int64_t added_calls; /* not timed by kprof's clock */
    int64_t pauses;      /* of calls that run in stretches; each is one more event on a timeline */
    int64_t marker_ns;   /* spent in a backend, as part of the parent's time */
    int64_t threads, slowest_thread_ns;
    int64_t dropped, pending; /* of a device node */
    int64_t unsampled;        /* calls of a device node; of a scope, all inside it */
    int64_t unsampled_ns;     /* the estimate for those, in a device node's total_ns */
    double amount;            /* of a counter; of a gauge, the sum of its readings */
    struct kpi_gauge *gauge;
    struct kpi_slow_call *slowest; /* see slowest.h */
    struct kpi_history *history;   /* see history.h; may be NULL */
    struct kpi_spread *spread;     /* in a job, one for each kpi_rank_time; else NULL */
    struct kpi_amount *amounts;    /* for the first `amount_count` metrics; see amounts.h */
    struct kpi_stack *first_stack; /* see stacks.h */

    /* The finish sets the rest. It makes the root's total_ns and device_under_ns the wholes that
     * shares are taken of. */
    int64_t self_ns;         /* a device node's is measured, not derived */
    int64_t overhead_ns;     /* kprof's own cost within total_ns */
    int64_t thread_under_ns; /* the time of threads in it and all under it */
    int64_t device_under_ns; /* the device self time of it and all inside it */
    struct kpi_weight weight;
    kp_node *first_child, *first_counter, *first_gauge, *device, *next_sibling, *next;
    uint32_t id; /* from 1, in walking order */
    int16_t depth;
    int16_t level; /* in a profile flattened by level, the depth of its scopes */
    bool listed;   /* it or a descendant has something to show */
    bool can_fall; /* a counter that has had a negative amount */
    uint8_t amount_count;
};

/* For tables of those members, which take far less code than a statement for each. */
#define KPI_FIELD_OFFSET(field) offsetof(kp_node, field),
static inline int64_t *kpi_field_at(const kp_node *node, size_t offset) {
    return (void *)((const char *)node + offset);
}

struct kpi_diagnostic {
    const char *kind;
    const char *message;
    int64_t count;
    struct kpi_diagnostic *next;
};

/* Says that the total of a flattened node takes in that of a scope of the tree. Both are indices.
 */
struct kpi_flat_part {
    uint32_t into, scope;
    struct kpi_flat_part *next;
};

struct kp_profile {
    struct kpi_arena *arena; /* its own, or that of the profile it is part of */
    struct kpi_run run;
    kp_node root;
    kp_node **nodes; /* in order of creation, so parents come first; the root is number 0 */
    kp_node **table;
    uint32_t node_count, capacity;
    bool flat; /* Its nodes bring their own self times, since they have no children. */
    bool has_functions;
    struct kpi_flat_part *flat_parts; /* if kpi_flatten_into() made it */
    int64_t top_level_ns;       /* the part of the root's weight on the top level's own threads */
    bool weighs_threadless;     /* it has no time but that of spans and added times */
    struct kpi_thread *threads; /* by serial; see threads.h */
    struct kpi_thread *last_thread;
    struct kpi_track *tracks, *last_track;
    int64_t origin_us; /* of the tracks, in Unix time */
    int64_t slice_ns;  /* of every history, or 0 if there is none */
    uint32_t slice_count;
    kp_profile *steps;
    struct kpi_sensors *sensors;          /* or NULL */
    struct kpi_set frames, stacks, texts; /* see stacks.h */
    struct kpi_set source_lines;          /* see sources.h */
    struct kpi_heap_history *heaps, *last_heap;
    const struct kpi_stack_code *stack_code; /* NULL if it has none of those */
    struct kpi_diagnostic *diagnostics;
    struct kpi_highest *highest; /* by index, in a snapshot of the process; see amounts.h */
};

/* The scopes of a finished profile, in walking order. */
#define KPI_EACH_NODE(node, profile)                                                               \
    for (const kp_node *(node) = (profile)->root.next; node; (node) = (node)->next)

kp_profile *kpi_profile_new(void);
/* One that goes when `arena` is freed, and not by kp_profile_free(). */
kp_profile *kpi_profile_new_in(struct kpi_arena *arena);
void kpi_profile_add_steps(kp_profile *profile);
/* Copies what `run` points to as well. */
void kpi_profile_set_run(kp_profile *profile, const struct kpi_run *run);

kp_node *kpi_profile_lookup(const kp_profile *profile, const kp_node *parent,
                            const struct kpi_identity *identity);
kp_node *kpi_profile_lookup_device(const kp_profile *profile, const kp_node *scope);

/* These two find the node, or else add it without figures. */
kp_node *kpi_profile_child(kp_profile *profile, kp_node *parent,
                           const struct kpi_identity *identity);
kp_node *kpi_profile_device(kp_profile *profile, kp_node *scope);

void kpi_profile_add_diagnostic(kp_profile *profile, const char *kind, const char *message,
                                int64_t count);

/* Orders and links the nodes and derives self times. On failure, frees it and gives NULL. */
kp_profile *kpi_profile_finish(kp_profile *profile);

/* The same for a tree that shows part of the finished `whole`, such as one thread's: it keeps the
 * names and is weighed alike. False without memory. */
bool kpi_profile_finish_part(kp_profile *tree, const kp_profile *whole);

/* False for a node that at most leads to others. */
bool kpi_node_has_data(const kp_node *node);

/* Sets each node's `next`, `id` and `depth` again after its siblings have been rearranged. */
void kpi_profile_link_walk(kp_profile *profile);

bool kpi_profile_is_empty(const kp_profile *profile);

static inline bool kpi_node_is_scope(const kp_node *node) {
    return node->identity.kind <= KPI_NODE_KERNEL;
}

static inline struct kpi_text kpi_short_name(const struct kpi_identity *identity) {
    return identity->function
               ? (struct kpi_text){identity->name.bytes, identity->function->short_length}
               : identity->name;
}

/* A node that a thread or an interval only passed through has no times of its own. */
static inline bool kpi_node_has_run(const kp_node *node) {
    return node->stats.count > 0 || node->total_ns > 0 || node->open > 0;
}

static inline double kpi_gauge_mean(const kp_node *gauge) {
    return gauge->amount / (double)gauge->stats.count;
}

/* The figure of a counter or a gauge as a metric. */
static inline double kpi_named_amount(const kp_node *node) {
    return node->gauge ? kpi_gauge_mean(node) : node->amount;
}

/* The first of a scope's counters, or of its gauges. */
static inline const kp_node *kpi_first_of_kind(const kp_node *scope, enum kpi_node_kind kind) {
    return kind == KPI_NODE_GAUGE ? scope->first_gauge : scope->first_counter;
}

/* Gives ns * part / whole, or INT64_MAX if that is too large. */
static inline int64_t kpi_scale(int64_t ns, int64_t part, int64_t whole) {
    kpi_int128 scaled = (kpi_int128)ns * part / whole;
    return scaled < INT64_MAX ? (int64_t)scaled : INT64_MAX;
}

/* A kernel never runs on the host, so its calls are those that its device counted. */
static inline int64_t kpi_node_calls(const kp_node *node) {
    bool is_kernel = node->identity.kind == KPI_NODE_KERNEL && node->device;
    return is_kernel ? kpi_add(node->device->stats.count, node->device->dropped)
                     : node->stats.count;
}

/* Gives -1 if no device has timed the node or anything inside it. */
static inline int64_t kpi_node_device_under_ns(const kp_node *node) {
    return node->device_under_ns > 0 || kp_node_calls(node->device) > 0 ? node->device_under_ns
                                                                        : -1;
}

#endif
