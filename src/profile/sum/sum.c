#include "profile/sum/sum.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profile/amounts.h"
#include "profile/merge.h"
#include "profile/mpi_calls.h"
#include "profile/sensors.h"
#include "profile/slowest.h"
#include "profile/sources.h"
#include "profile/sum/resident.h"
#include "profile/threads.h"

/* Messages may differ from rank to rank, and the sum must not grow with them. */
enum { MOST_DIAGNOSTICS = 1000 };

/* Where a profile stands among the others: by its ranks, or else by its turn. */
struct standing {
    int64_t first, last;
    int lone_rank; /* -1 unless it is one rank of a job */
};

bool kpi_sum_start(struct kpi_sum *sum) {
    *sum = (struct kpi_sum){.profile = kpi_profile_new(), .is_job = true, .some_rank = -1};
    if (sum->profile)
        kpi_profile_add_steps(sum->profile);
    return sum->profile != NULL;
}

/* False if they have a rank in common. */
static bool unite(struct kpi_sum *sum, const struct kpi_ranks *more) {
    const struct kpi_ranks *known = &sum->ranks;
    struct kpi_ranks both = {.ranges = calloc(known->length + more->length, sizeof *both.ranges)};
    bool are_apart = both.ranges != NULL;
    sum->profile->arena->failed |= !both.ranges;
    for (size_t i = 0, j = 0; are_apart && (i < known->length || j < more->length);) {
        bool is_known_next = j == more->length ||
                             (i < known->length && known->ranges[i].first < more->ranges[j].first);
        are_apart = kpi_ranks_append(&both, is_known_next ? known->ranges[i++] : more->ranges[j++]);
    }
    free(sum->ranks.ranges);
    sum->ranks = both;
    return are_apart;
}

static struct standing add_ranks(struct kpi_sum *sum, const struct kpi_run *from) {
    struct kpi_rank_range lone = {from->rank, from->rank};
    struct kpi_ranks ranks = from->job;
    if (ranks.count == 0 && from->rank >= 0)
        ranks = (struct kpi_ranks){&lone, 1, 1};
    if (ranks.count > 0) {
        sum->has_several_ranks |=
            ranks.count > 1 || (sum->some_rank >= 0 && sum->some_rank != ranks.ranges->first);
        sum->some_rank = ranks.ranges->first;
    }
    const struct kpi_run *so_far = &sum->profile->run;
    sum->has_several_launches |= so_far->merged > 0 && !sum->is_one_launch &&
                                 !kpi_is_same_launch(so_far->launch, from->launch);
    sum->is_job =
        sum->is_job && !sum->has_several_launches && ranks.count > 0 && unite(sum, &ranks);
    if (sum->is_job)
        return (struct standing){ranks.ranges->first, ranks.ranges[ranks.length - 1].last,
                                 ranks.count == 1 ? from->rank : -1};
    int64_t turn = (int64_t)INT_MAX + kpi_min(sum->profile->run.merged, INT_MAX);
    return (struct standing){turn, turn, -1};
}

static void keep_if_same(char *kept, const char *other, size_t size, const char *otherwise) {
    if (strcmp(kept, other) != 0)
        snprintf(kept, size, "%s", otherwise);
}

static void add_run(kp_profile *sum, const struct kpi_run *from) {
    struct kpi_run *run = &sum->run;
    int64_t merged = kpi_add(run->merged, kpi_max(from->merged, 1));
    if (run->merged == 0) {
        kpi_profile_set_run(sum, from);
    } else {
        keep_if_same(run->program, from->program, sizeof run->program, "(several programs)");
        keep_if_same(run->host, from->host, sizeof run->host, "");
        if (*from->device_label)
            keep_if_same(run->device_label, from->device_label, sizeof run->device_label,
                         *run->device_label ? "device" : from->device_label);
        run->clock = !strcmp(run->clock, from->clock) ? run->clock : "mixed";
        run->pid = run->forebear_count = 0;
        run->start_unix_us = kpi_min(run->start_unix_us, from->start_unix_us);
        run->rank = run->rank == from->rank ? run->rank : -1;
        run->epoch = run->epoch > from->epoch ? run->epoch : from->epoch;
        run->since_ns = run->since_ns == from->since_ns ? run->since_ns : 0;
        run->unix_us = kpi_max(run->unix_us, from->unix_us);
        run->wall_ns =
            kpi_min(run->wall_ns, from->wall_ns) < 0 ? -1 : kpi_add(run->wall_ns, from->wall_ns);
        run->scope_ns = from->scope_ns > run->scope_ns ? from->scope_ns : run->scope_ns;
        run->usage.cpu_ns = kpi_add(run->usage.cpu_ns, from->usage.cpu_ns);
        run->usage.blocks = kpi_add(run->usage.blocks, from->usage.blocks);
        run->usage.preemptions = kpi_add(run->usage.preemptions, from->usage.preemptions);
    }
    run->occasion = KPI_ON_REQUEST;
    run->number = run->signal = 0;
    run->merged = merged;
}

static bool has_a_total(const kp_node *node) {
    if (node->identity.kind == KPI_NODE_DEVICE)
        return node->stats.count > 0;
    return kpi_node_is_scope(node) &&
           (node->stats.count > 0 || node->open > 0 || node->total_ns > 0);
}

/* For each node by index, the part of its total that is in the MPI calls under it; NULL without
 * memory. Threads run side by side in the root, which so takes only the slowest of each child's.
 * Where a parent has only part of a child's time, that is taken to be of the threads that call MPI,
 * as the leader of a parallel region does. */
static int64_t *times_in_mpi(struct kpi_arena *scratch, const kp_profile *tree) {
    int64_t *times = kpi_allocate(scratch, tree->node_count * sizeof *times);
    int64_t *callers = kpi_allocate(scratch, tree->node_count * sizeof *callers);
    if (!times || !callers)
        return NULL;
    for (uint32_t i = tree->node_count - 1; i > 0; i--) {
        const kp_node *node = tree->nodes[i];
        if (!kpi_node_is_scope(node) || node->total_ns <= 0)
            continue;
        int64_t in_parent_ns = node->parent->parent ? node->total_ns - node->detached_ns
                               : node->threads > 1  ? node->slowest_thread_ns
                                                    : node->total_ns;
        int64_t ns = kpi_is_mpi_call(node) ? node->total_ns : times[i];
        int64_t threads = kpi_max(kpi_is_mpi_call(node) ? node->threads : callers[i], 1);
        int64_t callers_ns = kpi_scale(node->total_ns, threads, kpi_max(node->threads, threads));
        callers_ns = kpi_max(kpi_max(callers_ns, ns), kpi_max(in_parent_ns, 1));
        uint32_t above = node->parent->index;
        times[above] = kpi_add(times[above], kpi_scale(ns, kpi_max(in_parent_ns, 0), callers_ns));
        callers[above] = ns > 0 ? kpi_max(callers[above], threads) : callers[above];
        times[i] = kpi_is_mpi_call(node) ? 0 : times[i];
    }
    return times;
}

static struct kpi_spread *of_one_rank(struct kpi_spread spreads[KPI_RANK_TIMES], int rank,
                                      int64_t total_ns, int64_t in_mpi_ns, int64_t self_ns) {
    const int64_t ns[KPI_RANK_TIMES] = {[KPI_TOTAL_TIME] = total_ns,
                                        [KPI_OUTSIDE_MPI] = kpi_max(0, total_ns - in_mpi_ns),
                                        [KPI_SELF_TIME] = self_ns};
    for (int time = 0; time < KPI_RANK_TIMES; time++)
        spreads[time] = (struct kpi_spread){1, ns[time], ns[time], ns[time], rank, rank};
    return spreads;
}

/* Processes share no clock. So scopes that only a later one has come after those of the earlier
 * ones, and the last call is that of the last one. */
static void add_tree(kp_profile *into, const kp_profile *from, struct standing standing) {
    if (!into || !from)
        return;
    KPI_SCRATCH(scratch);
    kp_node **copies = kpi_allocate(&scratch, from->node_count * sizeof(kp_node *));
    const int64_t *in_mpi_ns = times_in_mpi(&scratch, from);
    into->arena->failed |= !copies || !in_mpi_ns;
    if (!copies || !in_mpi_ns)
        return;
    int rank = standing.lone_rank;
    int64_t wall_ns = from->run.wall_ns;
    struct kpi_spread lone[KPI_RANK_TIMES];
    kpi_merge_spreads(into, &into->root,
                      rank >= 0 && wall_ns > 0 && kpi_has_mpi_calls(from)
                          ? of_one_rank(lone, rank, wall_ns, in_mpi_ns[0], wall_ns)
                          : from->root.spread);
    copies[0] = &into->root;
    kpi_merge_amounts(into, &into->root, &from->root);
    for (uint32_t i = 1; i < from->node_count; i++) {
        kp_node node = *from->nodes[i];
        if (rank >= 0)
            node.spread = node.listed && has_a_total(&node)
                              ? of_one_rank(lone, rank, node.total_ns, in_mpi_ns[i], node.self_ns)
                              : NULL;
        node.first_at = node.listed ? (standing.first << 30) + node.id : INT64_MAX;
        node.stats.last_at = standing.last;
        copies[i] = kpi_profile_child(into, copies[node.parent->index], &node.identity);
        kpi_node_merge(into, copies[i], &node);
    }
    kpi_merge_slowest(into, from, copies, standing.lone_rank);
}

static bool count_if_known(kp_profile *sum, const struct kpi_diagnostic *diagnostic) {
    for (struct kpi_diagnostic *each = sum->diagnostics; each; each = each->next) {
        if (!strcmp(each->message, diagnostic->message) && !strcmp(each->kind, diagnostic->kind)) {
            each->count = kpi_add(each->count, diagnostic->count);
            return true;
        }
    }
    return false;
}

static void add_diagnostic(struct kpi_sum *sum, struct kpi_diagnostic diagnostic) {
    if (count_if_known(sum->profile, &diagnostic))
        return;
    if (++sum->diagnostics > MOST_DIAGNOSTICS) {
        diagnostic.kind = "other";
        diagnostic.message = "further warnings are only counted";
        if (count_if_known(sum->profile, &diagnostic))
            return;
    }
    kpi_profile_add_diagnostic(sum->profile, diagnostic.kind, diagnostic.message, diagnostic.count);
}

static void add_sources(kp_profile *into, const kp_profile *from) {
    struct kpi_heap_history **new_heaps = into->heaps ? &into->last_heap->next : &into->heaps;
    kpi_merge_sources(into, from);
    for (struct kpi_heap_history *heap = *new_heaps; heap; heap = heap->next)
        heap->rank = heap->rank < 0 ? from->run.rank : heap->rank;
}

void kpi_sum_add(struct kpi_sum *sum, const kp_profile *from) {
    kp_profile *into = sum->profile;
    struct standing standing = add_ranks(sum, &from->run);
    into->flat = from->flat;
    add_run(into, &from->run);
    add_tree(into, from, standing);
    add_tree(into->steps, from->steps, standing);
    kpi_sensors_merge(into, from);
    kpi_add_resident_size(into, from, standing.lone_rank);
    add_sources(into, from);
    for (const struct kpi_diagnostic *each = from->diagnostics; each; each = each->next)
        add_diagnostic(sum, *each);
    sum->threads = kpi_add(sum->threads, kpi_profile_count_threads(from));
    sum->longest_wall_ns = kpi_max(sum->longest_wall_ns, from->run.wall_ns);
}

static void drop_spreads(kp_profile *tree) {
    for (uint32_t i = 0; tree && i < tree->node_count; i++)
        tree->nodes[i]->spread = NULL;
}

kp_profile *kpi_sum_finish(struct kpi_sum *sum) {
    kp_profile *profile = sum->profile;
    struct kpi_run run = profile->run;
    run.unlisted_threads = profile->threads ? 0 : sum->threads;
    if (sum->is_job && sum->ranks.count > 1) {
        run.job = sum->ranks;
        run.wall_ns = run.wall_ns < 0 ? -1 : sum->longest_wall_ns;
    } else {
        run.job = (struct kpi_ranks){0};
        run.launch = sum->has_several_launches ? (struct kpi_launch){0} : run.launch;
        run.epoch = 0;
        drop_spreads(profile);
        drop_spreads(profile->steps);
        kpi_drop_resident_sizes(profile);
    }
    kpi_profile_set_run(profile, &run);
    sum->profile = NULL;
    kpi_sum_discard(sum);
    return kpi_profile_finish(profile);
}

void kpi_sum_discard(struct kpi_sum *sum) {
    kp_profile_free(sum->profile);
    free(sum->ranks.ranges);
    sum->profile = NULL;
    sum->ranks = (struct kpi_ranks){0};
}
