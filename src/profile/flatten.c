#include "base/arithmetic.h"
#include "profile/amounts.h"
#include "profile/function_names.h"
#include "profile/merge.h"
#include "profile/slowest.h"
#include "profile/stacks.h"

/* Recursion must count once, so this gives the fraction of a node's time that is not already in an
 * ancestor with the same name. Detached time is in no ancestor's. */
static double new_part(const kp_node *node, kp_node *const *flat_of, bool on_device) {
    double inside = 1;
    for (const kp_node *link = node; link->parent->parent; link = link->parent) {
        if (link->detached_ns > 0)
            inside *= 1 - (double)link->detached_ns / (double)link->total_ns;
        if (flat_of[link->parent->index] == flat_of[node->index] &&
            (!on_device || link->parent->device))
            return 1 - inside;
    }
    return 1;
}

static bool is_under_namesake(const kp_node *node, kp_node *const *flat_of) {
    const kp_node *above = node->parent;
    while (above->parent && flat_of[above->index] != flat_of[node->index])
        above = above->parent;
    return above->parent != NULL;
}

static void scale(int64_t *ns, double part) {
    if (part < 1)
        *ns = kpi_round((double)*ns * part);
}

static void add_device(kp_profile *flat, const kp_node *node, kp_node *const *flat_of) {
    kp_node device = *node->device;
    scale(&device.total_ns, new_part(node, flat_of, true));
    device.detached_ns = 0;
    device.spread = NULL;
    kpi_node_merge(flat, kpi_profile_device(flat, flat_of[node->index]), &device);
}

static void add_amounts(kp_profile *flat, kp_node *scope, const kp_node *node,
                        bool is_total_counted) {
    for (size_t i = 0; i < node->amount_count; i++) {
        struct kpi_amount amount = node->amounts[i];
        if (is_total_counted)
            amount = (struct kpi_amount){amount.self, KPI_UNKNOWN, 0};
        kpi_add_amount(flat, scope, &kpi_metrics[i], amount);
    }
}

/* The totals of counters are in no node, so kpi_measure_flattened() takes them from the tree. */
static void add_flat_part(kp_profile *flat, const kp_node *scope, const kp_node *node) {
    struct kpi_flat_part *part = kpi_new(flat->arena, struct kpi_flat_part);
    if (!part)
        return;
    *part = (struct kpi_flat_part){scope->index, node->index, flat->flat_parts};
    flat->flat_parts = part;
}

static void add_scope(kp_profile *flat, const kp_node *node, kp_node *const *flat_of) {
    kp_node *scope = flat_of[node->index];
    kp_node copy = *node;
    double part = new_part(node, flat_of, false);
    scale(&copy.total_ns, part);
    scale(&copy.open_ns, part);
    scale(&copy.overhead_ns, part);
    copy.detached_ns = kpi_min(copy.detached_ns, copy.total_ns);
    /* Unlike a total time, these take in what is detached. */
    bool is_counted = is_under_namesake(node, flat_of);
    if (is_counted)
        copy.thread_under_ns = copy.device_under_ns = 0;
    else
        add_flat_part(flat, scope, node);
    add_amounts(flat, scope, node, is_counted);
    copy.amount_count = 0;
    copy.spread = NULL;
    /* Which threads ran two nodes is not known, so this says only whether each had just one. */
    bool had_one_thread = node->threads == 1 && (scope->threads == 1 || !kpi_node_has_run(scope));
    kpi_node_merge(flat, scope, &copy);
    /* What was inside a call is no longer under its scope. */
    for (const struct kpi_slow_call *each = node->slowest; each; each = each->next)
        kpi_add_slow_call(flat, scope, each);
    scope->threads = had_one_thread;
    scope->slowest_thread_ns = 0;
    scope->total_ns = kpi_max(scope->total_ns, scope->self_ns);
    if (node->device)
        add_device(flat, node, flat_of);
}

void kpi_flatten_into(kp_profile *flat, const kp_profile *profile, kp_node *const *flat_of) {
    for (const kp_node *node = &profile->root; node; node = node->next) {
        kp_node *scope = flat_of[node->index];
        if (scope && node->parent)
            add_scope(flat, node, flat_of);
        for (const kp_node *counter = node->first_counter; counter; counter = counter->next_sibling)
            kpi_node_merge(flat, kpi_profile_child(flat, scope, &counter->identity), counter);
        for (const kp_node *gauge = node->first_gauge; gauge; gauge = gauge->next_sibling)
            kpi_node_merge(flat, kpi_profile_child(flat, scope, &gauge->identity), gauge);
    }
}

kp_profile *kpi_profile_flatten(const kp_profile *profile, bool by_level) {
    kp_profile *flat = profile ? kpi_profile_new() : NULL;
    if (!flat)
        return NULL;
    kpi_profile_set_run(flat, &profile->run);
    flat->flat = true;
    kpi_merge_amounts(flat, &flat->root, &profile->root);
    if (profile->stack_code)
        profile->stack_code->merge_sources(flat, profile);
    kp_node **flat_of = kpi_allocate(flat->arena, profile->node_count * sizeof(kp_node *));
    kp_profile *functions = kpi_list_functions(profile, flat->arena);
    for (const kp_node *node = profile->root.next; node && flat_of; node = node->next) {
        struct kpi_identity identity = *kpi_identity_by_name(functions, &node->identity);
        identity.hash += by_level ? (uint64_t)node->depth : 0;
        kp_node *scope = flat_of[node->index] = kpi_profile_child(flat, &flat->root, &identity);
        if (scope && by_level)
            scope->level = node->depth;
    }
    if (flat_of) {
        flat_of[0] = &flat->root;
        kpi_flatten_into(flat, profile, flat_of);
    }
    /* Scopes that were first entered at the same moment go by level. */
    for (uint32_t i = 1; by_level && i < flat->node_count; i++)
        flat->nodes[i]->serial = (uint32_t)flat->nodes[i]->level;
    kp_profile_free(functions);
    for (const struct kpi_diagnostic *each = profile->diagnostics; each; each = each->next)
        kpi_profile_add_diagnostic(flat, each->kind, each->message, each->count);
    return kpi_profile_finish(flat);
}

kp_profile *kp_profile_flatten(const kp_profile *profile) {
    return kpi_profile_flatten(profile, false);
}
