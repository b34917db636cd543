/* Turns the nodes that were added to a profile into an ordered tree with self times. */
#include <string.h>

#include "base/arithmetic.h"
#include "base/excluded.h"
#include "base/sort.h"
#include "profile/amounts.h"
#include "profile/counters.h"
#include "profile/function_names.h"
#include "profile/history.h"
#include "profile/sensors.h"
#include "profile/slowest.h"
#include "profile/stacks.h"
#include "profile/timeline.h"
#include "profile/weight.h"

bool kpi_node_has_data(const kp_node *node) {
    return node->stats.count || node->total_ns || node->open || node->dropped || node->pending ||
           (node->identity.kind == KPI_NODE_DEVICE && node->unsampled) || kpi_has_amounts(node) ||
           node->first_stack;
}

/* A call that began before a window may have spent its time in scopes that did not run in it. */
static void list_parts_of_slowest(kp_profile *profile) {
    for (uint32_t i = 1; i < profile->node_count; i++)
        for (const struct kpi_slow_call *call = profile->nodes[i]->slowest; call; call = call->next)
            for (size_t part = 0; part < call->inside_count; part++)
                ((kp_node *)call->inside[part].node)->listed = true;
}

/* Children come after their parents in `nodes`, so going backwards settles them first. */
static size_t list_nodes(kp_profile *profile, void **listed) {
    list_parts_of_slowest(profile);
    for (uint32_t i = profile->node_count - 1; i > 0; i--) {
        kp_node *node = profile->nodes[i];
        if ((!node->listed && !kpi_node_has_data(node)) ||
            node->parent->identity.kind == KPI_NODE_STEP)
            continue;
        node->listed = node->parent->listed = true;
        if (!kpi_node_has_data(node->parent)) {
            node->parent->first_at = kpi_min(node->parent->first_at, node->first_at);
        }
    }
    size_t count = 0;
    for (uint32_t i = 1; i < profile->node_count; i++)
        if (profile->nodes[i]->listed)
            listed[count++] = profile->nodes[i];
    return count;
}

static bool goes_by_name(const kp_node *node) {
    return node->identity.kind == KPI_NODE_COUNTER || node->identity.kind == KPI_NODE_GAUGE;
}

/* Counters and gauges go by name: a file holds them in an object, whose order tools do not keep. */
static bool entered_before(const void *a, const void *b, const void *context) {
    const kp_node *first = a, *second = b;
    bool by_name = goes_by_name(first);
    (void)context;
    if (by_name != goes_by_name(second))
        return by_name;
    if (by_name)
        return strcmp(first->identity.name.bytes, second->identity.name.bytes) < 0;
    return first->first_at != second->first_at ? first->first_at < second->first_at
                                               : first->serial < second->serial;
}

static void link_siblings(void **in_order, size_t count) {
    while (count-- > 0) {
        kp_node *node = in_order[count];
        kp_node **first = &node->parent->first_child;
        if (node->identity.kind == KPI_NODE_COUNTER)
            first = &node->parent->first_counter;
        else if (node->identity.kind == KPI_NODE_GAUGE)
            first = &node->parent->first_gauge;
        else if (node->identity.kind == KPI_NODE_DEVICE)
            first = &node->parent->device;
        node->next_sibling = *first;
        *first = node;
    }
}

void kpi_profile_link_walk(kp_profile *profile) {
    for (kp_node *node = &profile->root; node; node = node->next) {
        node->next = node->first_child;
        for (kp_node *above = node; above && !node->next; above = above->parent)
            node->next = above->next_sibling;
        if (node->next) {
            node->next->id = node->id + 1;
            node->next->depth = (int16_t)(node->next->parent->depth + 1);
        }
    }
}

/* What a child's scopes, and those inside them, cost the parent's thread. */
static int64_t overhead_for_parent(const kp_node *child, double scope_ns) {
    double calls = (double)kpi_add(child->stats.count, child->open);
    double attached = calls - (double)child->detached_calls;
    if (attached <= 0)
        return 0;
    double inside = (double)kpi_add(child->overhead_ns, child->marker_ns);
    return kpi_round(attached * scope_ns + inside * attached / calls);
}

static void derive_device(kp_node *node) {
    kp_node *device = node->device;
    if (device) {
        if (device->stats.count == 0)
            device->unsampled_ns = 0;
        device->total_ns = kpi_add(device->stats.sum, device->unsampled_ns);
        device->self_ns = kpi_min(device->self_ns, device->total_ns);
        device->detached_ns = kpi_min(device->detached_ns, device->stats.sum);
    }
    node->device_under_ns = device ? device->self_ns : 0;
    node->unsampled = device ? device->unsampled : 0;
    for (const kp_node *child = node->first_child; child; child = child->next_sibling) {
        node->device_under_ns = kpi_add(node->device_under_ns, child->device_under_ns);
        node->unsampled = kpi_add(node->unsampled, child->unsampled);
    }
}

static void derive(kp_node *node, double scope_ns) {
    if (!kpi_node_is_scope(node))
        return;
    derive_device(node);
    int64_t in_children = 0;
    const kp_node *excluded = kpi_counter_named(node, KPI_EXCLUDED_COUNTER);
    node->overhead_ns = excluded && excluded->amount > 0
                            ? kpi_round(excluded->amount * scope_ns / KPI_EXCLUDED_CALLS_PER_SCOPE)
                            : 0;
    for (const kp_node *child = node->first_child; child; child = child->next_sibling) {
        in_children = kpi_add(in_children, child->total_ns - child->detached_ns);
        node->overhead_ns = kpi_add(node->overhead_ns, overhead_for_parent(child, scope_ns));
    }
    /* Running threads are read node by node, so children can be a moment ahead of their parent. */
    node->total_ns = kpi_max(node->total_ns, in_children);
    node->self_ns = node->total_ns - in_children;
}

static void finish_tree(kp_profile *profile, double scope_ns, struct kpi_arena *scratch) {
    void **listed = kpi_allocate(scratch, profile->node_count * sizeof *listed);
    size_t count = listed ? list_nodes(profile, listed) : 0;
    if (!listed || !kpi_sort(scratch, listed, count, entered_before, NULL))
        return;
    link_siblings(listed, count);
    kpi_profile_link_walk(profile);
    for (uint32_t i = profile->node_count - 1; i > 0 && !profile->flat; i--)
        derive(profile->nodes[i], scope_ns);
    kp_node *root = &profile->root;
    for (const kp_node *node = root->first_child; node; node = node->next_sibling) {
        /* The names of a flat profile hold each other's time. */
        int64_t device_ns = profile->flat ? kp_node_self_ns(node->device) : node->device_under_ns;
        root->device_under_ns = kpi_add(root->device_under_ns, kpi_max(0, device_ns));
        root->unsampled = kpi_add(root->unsampled, node->unsampled);
    }
}

bool kpi_profile_finish_part(kp_profile *tree, const kp_profile *whole) {
    finish_tree(tree, whole->run.scope_ns, tree->arena);
    kpi_profile_weigh(tree, whole);
    return !tree->arena->failed;
}

kp_profile *kpi_profile_finish(kp_profile *profile) {
    if (!profile)
        return NULL;
    KPI_SCRATCH(scratch);
    double scope_ns = profile->run.scope_ns;
    kpi_name_functions(profile);
    kpi_stacks_finish(profile, &scratch);
    finish_tree(profile, scope_ns, &scratch);
    kpi_profile_weigh(profile, NULL);
    if (profile->steps) {
        profile->steps->run = profile->run;
        finish_tree(profile->steps, scope_ns, &scratch);
        kpi_profile_weigh(profile->steps, NULL);
    }
    kpi_history_finish(profile);
    kpi_sensors_finish(profile);
    kpi_derive_amounts(profile);
    kpi_derive_from_stacks(profile);
    if (profile->steps)
        kpi_derive_amounts(profile->steps);
    kpi_timeline_finish(profile, &scratch);
    if (!scratch.failed && !profile->arena->failed)
        return profile;
    kp_profile_free(profile);
    return NULL;
}
