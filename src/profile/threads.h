/* Each thread's part of a profile's tree. A thousand threads may each have run a thousand scopes,
 * so a profile keeps only a few figures for each, and makes a thread's tree when it is wanted. */
#ifndef KPI_PROFILE_THREADS_H
#define KPI_PROFILE_THREADS_H

#include "profile/profile.h"

/* The members of kp_node that are kept for each thread, and those of its `stats`. */
#define KPI_THREAD_FIELDS(X)                                                                       \
    X(first_at)                                                                                    \
    X(total_ns)                                                                                    \
    X(open)                                                                                        \
    X(open_ns)                                                                                     \
    X(detached_calls) X(detached_ns) X(threadless_ns) X(lent_ns) X(added_calls) X(pauses)
#define KPI_THREAD_STATS(X) X(count) X(sum) X(min) X(max)

struct kpi_thread_node {
    kp_node *node; /* the merged one */
#define KPI_DECLARE_FIELD(field) int64_t field;
    KPI_THREAD_FIELDS(KPI_DECLARE_FIELD)
    KPI_THREAD_STATS(KPI_DECLARE_FIELD)
};

struct kpi_thread {
    struct kpi_thread_info info;
    struct kpi_thread_node *nodes; /* in any order; those of one merged node add up */
    uint32_t node_count;
    struct kpi_thread *next;
};

static inline bool kpi_thread_keeps(const kp_node *node) {
    return kpi_node_is_scope(node) && kpi_node_has_run(node);
}

/* Copies a node's figures, and points to it. */
void kpi_keep_figures(struct kpi_thread_node *kept, const kp_node *node);

/* Lists a thread that has no nodes yet, or gives NULL without memory. Quickest in order of serial.
 */
struct kpi_thread *kpi_profile_list_thread(kp_profile *profile, const struct kpi_thread_info *info);

/* Replaces the thread's nodes by the figures of `tree`, finished or not, which may then be freed.
 */
void kpi_thread_keep_tree(kp_profile *profile, struct kpi_thread *thread, const kp_profile *tree);

/* Both of those, unless `tree` is NULL or empty. The merged nodes' figures are left to the caller.
 */
void kpi_profile_add_thread(kp_profile *profile, const struct kpi_thread_info *info,
                            const kp_profile *tree);

/* The same for a thread of another profile. */
void kpi_profile_copy_thread(kp_profile *into, const struct kpi_thread_info *info,
                             const kp_profile *from, const struct kpi_thread *thread);

/* The thread's tree, finished, in memory from `arena`; NULL if that fails. */
kp_profile *kpi_thread_tree(struct kpi_arena *arena, const kp_profile *profile,
                            const struct kpi_thread *thread);

bool kpi_thread_has_open_scope(const struct kpi_thread *thread);
int64_t kpi_profile_count_threads(const kp_profile *profile);

#endif
