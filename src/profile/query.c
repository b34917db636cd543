/* The public accessors of profiles and nodes. */
#include <string.h>

#include "profile/history.h"
#include "profile/slowest.h"
#include "profile/threads.h"

const kp_profile *kp_profile_steps(const kp_profile *profile) {
    return profile ? profile->steps : NULL;
}

int64_t kp_profile_diagnostic(const kp_profile *profile, size_t index, const char **kind,
                              const char **message) {
    const struct kpi_diagnostic *diagnostic = profile ? profile->diagnostics : NULL;
    for (; diagnostic && index > 0; index--)
        diagnostic = diagnostic->next;
    if (kind)
        *kind = diagnostic ? diagnostic->kind : NULL;
    if (message)
        *message = diagnostic ? diagnostic->message : NULL;
    return diagnostic ? diagnostic->count : -1;
}

const kp_node *kp_profile_first(const kp_profile *profile) {
    return profile ? profile->root.next : NULL;
}

const kp_node *kp_node_next(const kp_node *node) {
    return node ? node->next : NULL;
}

const kp_node *kp_node_parent(const kp_node *node) {
    return node && node->parent && node->parent->depth >= 0 ? node->parent : NULL;
}

int kp_node_depth(const kp_node *node) {
    return node ? node->depth : -1;
}

const char *kp_node_name(const kp_node *node) {
    return node ? node->identity.name.bytes : NULL;
}

const char *kp_node_file(const kp_node *node) {
    return node ? node->identity.file : NULL;
}

int kp_node_line(const kp_node *node) {
    return node && node->identity.file ? node->identity.line : -1;
}

static bool has_calls(const kp_node *node) {
    return node && node->stats.count > 0;
}

/* A device that timed no call has an unknown total, where a scope that never ran has 0. */
static bool has_total(const kp_node *node) {
    return node && (node->identity.kind != KPI_NODE_DEVICE || has_calls(node));
}

int64_t kp_node_calls(const kp_node *node) {
    return node ? node->stats.count : -1;
}

int64_t kp_node_open_calls(const kp_node *node) {
    return node ? kpi_add(node->open, node->pending) : -1;
}

int64_t kp_node_total_ns(const kp_node *node) {
    return has_total(node) ? node->total_ns : -1;
}

int64_t kp_node_self_ns(const kp_node *node) {
    return has_total(node) ? node->self_ns : -1;
}

int64_t kp_node_min_ns(const kp_node *node) {
    return has_calls(node) ? node->stats.min : -1;
}

int64_t kp_node_max_ns(const kp_node *node) {
    return has_calls(node) ? node->stats.max : -1;
}

int64_t kp_node_last_ns(const kp_node *node) {
    return has_calls(node) ? node->stats.last : -1;
}

/* A sample has too many early calls, which the estimate for the others allows for. */
double kp_node_mean_ns(const kp_node *node) {
    if (has_calls(node) && node->identity.kind == KPI_NODE_DEVICE && node->unsampled > 0)
        return (double)kpi_add(node->stats.sum, node->unsampled_ns) /
               (double)kpi_add(node->stats.count, node->unsampled);
    return node ? kpi_stats_mean(&node->stats) : -1;
}

double kp_node_stddev_ns(const kp_node *node) {
    return node ? kpi_stats_stddev(&node->stats) : -1;
}

int64_t kp_node_quantile_ns(const kp_node *node, double q) {
    return node ? kpi_stats_quantile(&node->stats, q) : -1;
}

int64_t kp_node_slowest_call(const kp_node *node) {
    return has_calls(node) ? node->stats.slowest_call : -1;
}

int64_t kp_node_slowest_at_ns(const kp_node *node) {
    return has_calls(node) ? node->stats.slowest_at : -1;
}

static const struct kpi_slow_call *slow_call_at(const kp_node *node, size_t index) {
    const struct kpi_slow_call *call = node ? node->slowest : NULL;
    for (; call && index > 0; index--)
        call = call->next;
    return call;
}

bool kp_node_slowest(const kp_node *node, size_t index, kp_call *call) {
    const struct kpi_slow_call *found = slow_call_at(node, index);
    if (found && call)
        *call = (kp_call){.ns = found->ns,
                          .wait_ns = found->wait_ns,
                          .at_ns = found->at_ns,
                          .number = found->number,
                          .thread = found->thread > 0 ? found->thread : -1,
                          .rank = found->rank,
                          .tag = found->tag ? found->tag : ""};
    return found != NULL;
}

bool kp_node_slowest_inside(const kp_node *node, size_t call, size_t index, kp_part *part) {
    const struct kpi_slow_call *found = slow_call_at(node, call);
    if (!found || index >= found->inside_count)
        return false;
    if (part)
        *part = (kp_part){found->inside[index].node, found->inside[index].count,
                          found->inside[index].ns};
    return true;
}

static const kp_profile *profile_of(const kp_node *node) {
    while (node->parent)
        node = node->parent;
    return (const void *)((const char *)node - offsetof(kp_profile, root));
}

bool kp_node_history(const kp_node *node, size_t index, kp_slice *slice) {
    const kp_profile *profile = node && node->history ? profile_of(node) : NULL;
    if (!profile || index >= profile->slice_count)
        return false;
    struct kpi_slice ended = kpi_slice_at(node->history, index);
    if (slice)
        *slice = (kp_slice){kpi_scale(profile->slice_ns, (int64_t)index, 1), profile->slice_ns,
                            ended.count, ended.total_ns};
    return true;
}

bool kp_node_thread(const kp_node *node, size_t index, kp_thread *thread) {
    const struct kpi_thread *found =
        node && kpi_node_is_scope(node) ? profile_of(node)->threads : NULL;
    for (; found && index > 0; index--)
        found = found->next;
    if (!found || !thread)
        return found != NULL;
    *thread =
        (kp_thread){found->info.id, found->info.pid, found->info.name, found->info.count, 0, 0};
    for (const struct kpi_thread_node *kept = found->nodes; kept < found->nodes + found->node_count;
         kept++) {
        if (kept->node == node) {
            thread->calls = kpi_add(thread->calls, kept->count);
            thread->total_ns = kpi_add(thread->total_ns, kept->total_ns);
        }
    }
    return true;
}

bool kp_node_ranks(const kp_node *node, kp_ranks *ranks) {
    const struct kpi_spread *spread = node && node->spread ? &node->spread[KPI_TOTAL_TIME] : NULL;
    if (spread && ranks)
        *ranks = (kp_ranks){spread->ranks,    spread->min_ns,
                            spread->max_ns,   kpi_spread_mean_ns(spread),
                            spread->min_rank, spread->max_rank};
    return spread != NULL;
}

static const kp_node *sibling_named(const kp_node *first, const char *name) {
    while (first && (!name || strcmp(kp_node_name(first), name) != 0))
        first = first->next_sibling;
    return first;
}

static const char *name_of_sibling(const kp_node *first, size_t index) {
    for (; first && index > 0; index--)
        first = first->next_sibling;
    return kp_node_name(first);
}

bool kp_node_gauge(const kp_node *node, const char *name, kp_readings *readings) {
    const kp_node *found = node ? sibling_named(node->first_gauge, name) : NULL;
    if (found && readings)
        *readings = (kp_readings){found->gauge->last, found->gauge->min, found->gauge->max,
                                  kpi_gauge_mean(found), found->stats.count};
    return found != NULL;
}

const char *kp_node_gauge_name(const kp_node *node, size_t index) {
    return node ? name_of_sibling(node->first_gauge, index) : NULL;
}

double kp_node_counter(const kp_node *node, const char *name) {
    const kp_node *counter = node ? sibling_named(node->first_counter, name) : NULL;
    return counter ? counter->amount : -1;
}

const char *kp_node_counter_name(const kp_node *node, size_t index) {
    return node ? name_of_sibling(node->first_counter, index) : NULL;
}

const kp_node *kp_node_device(const kp_node *node) {
    return node ? node->device : NULL;
}

int64_t kp_node_dropped_calls(const kp_node *node) {
    if (node && node->identity.kind != KPI_NODE_DEVICE)
        node = node->device;
    return node ? node->dropped : -1;
}
