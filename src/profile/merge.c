#include "profile/merge.h"

#include "base/arithmetic.h"
#include "profile/amounts.h"
#include "profile/history.h"
#include "profile/slowest.h"

/* A tie goes to the lower rank, so the order of merging does not matter. */
static void merge_spread(struct kpi_spread *into, const struct kpi_spread *from) {
    if (into->ranks == 0) {
        *into = *from;
        return;
    }
    into->ranks = kpi_add(into->ranks, from->ranks);
    into->sum_ns = kpi_add(into->sum_ns, from->sum_ns);
    if (from->min_ns != into->min_ns ? from->min_ns < into->min_ns
                                     : from->min_rank < into->min_rank) {
        into->min_ns = from->min_ns;
        into->min_rank = from->min_rank;
    }
    if (from->max_ns != into->max_ns ? from->max_ns > into->max_ns
                                     : from->max_rank < into->max_rank) {
        into->max_ns = from->max_ns;
        into->max_rank = from->max_rank;
    }
}

static void merge_gauge(kp_profile *profile, kp_node *into, const kp_node *from) {
    struct kpi_gauge sum = *from->gauge;
    const struct kpi_gauge *own = into->gauge;
    if (own) {
        sum.last = from->stats.last_at < into->stats.last_at ? own->last : sum.last;
        sum.min = own->min < sum.min || !kpi_is_known(own->min) ? own->min : sum.min;
        sum.max = own->max > sum.max || !kpi_is_known(own->max) ? own->max : sum.max;
    }
    if (own || (into->gauge = kpi_new(profile->arena, struct kpi_gauge)))
        *into->gauge = sum;
}

void kpi_merge_spreads(kp_profile *profile, kp_node *into, const struct kpi_spread *from) {
    if (from && !into->spread)
        into->spread = kpi_allocate(profile->arena, KPI_RANK_TIMES * sizeof *from);
    for (int time = 0; from && into->spread && time < KPI_RANK_TIMES; time++)
        merge_spread(&into->spread[time], &from[time]);
}

void kpi_node_merge(kp_profile *profile, kp_node *into, const kp_node *from) {
    if (!into)
        return;
    if (from->gauge)
        merge_gauge(profile, into, from);
    const struct kpi_history *history = from->history;
    if (history)
        kpi_add_history(profile, into, history->slice_ns, history->first, history->slices,
                        history->length);
    kpi_stats_merge(profile->arena, &into->stats, &from->stats);
    into->first_at = kpi_min(into->first_at, from->first_at);
    into->serial = into->serial < from->serial ? into->serial : from->serial;
    static const uint16_t summed[] = {KPI_GROWING_FIELDS(KPI_FIELD_OFFSET)
                                          KPI_MOMENTARY_FIELDS(KPI_FIELD_OFFSET)};
    for (size_t i = 0; i < sizeof summed / sizeof *summed; i++) {
        int64_t *sum = kpi_field_at(into, summed[i]);
        *sum = kpi_add(*sum, *kpi_field_at(from, summed[i]));
    }
    into->slowest_thread_ns = kpi_max(into->slowest_thread_ns, from->slowest_thread_ns);
    kpi_merge_amounts(profile, into, from);
    into->amount += from->amount;
    into->can_fall |= from->can_fall;
    kpi_merge_spreads(profile, into, from->spread);
}

void kpi_profile_merge(kp_profile *into, const kp_profile *from) {
    if (!into || !from)
        return;
    KPI_SCRATCH(scratch);
    kp_node **copies = kpi_allocate(&scratch, from->node_count * sizeof(kp_node *));
    into->arena->failed |= !copies || from->arena->failed;
    if (!copies)
        return;
    copies[0] = &into->root;
    kpi_merge_amounts(into, &into->root, &from->root);
    for (uint32_t i = 1; i < from->node_count; i++) {
        const kp_node *node = from->nodes[i];
        copies[i] = kpi_profile_child(into, copies[node->parent->index], &node->identity);
        kpi_node_merge(into, copies[i], node);
    }
    kpi_merge_slowest(into, from, copies, -1);
}

kp_node **kpi_profile_match(struct kpi_arena *scratch, const kp_profile *from,
                            const kp_profile *other) {
    kp_node **matches = kpi_allocate(scratch, from->node_count * sizeof(kp_node *));
    if (!matches)
        return NULL;
    matches[0] = other->nodes[0];
    for (uint32_t i = 1; i < from->node_count; i++) {
        const kp_node *node = from->nodes[i];
        matches[i] = kpi_profile_lookup(other, matches[node->parent->index], &node->identity);
    }
    return matches;
}
