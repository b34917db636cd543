#include <string.h>

#include "base/arithmetic.h"
#include "profile/amounts.h"
#include "profile/merge.h"
#include "profile/sensors.h"
#include "profile/slowest.h"
#include "profile/stacks.h"
#include "profile/threads.h"

static void reduce(int64_t *value, int64_t by) {
    *value = kpi_max(0, *value - by);
}

/* Subtracting two estimates would mix in how each guessed the earlier calls, so an interval's
 * device time is estimated from the calls that were timed in it. */
static void estimate_anew(kp_node *device) {
    device->unsampled_ns = kpi_scale(device->stats.sum, device->unsampled, device->stats.count);
    int64_t total_ns = kpi_add(device->stats.sum, device->unsampled_ns);
    device->self_ns = device->self_ns < device->total_ns
                          ? kpi_scale(total_ns, device->self_ns, device->total_ns)
                          : total_ns;
    device->total_ns = total_ns;
}

/* Any slower call in the interval would have been kept too. The histogram shows one that was not,
 * as on a thread that keeps none. */
static void recover_max(kp_node *node) {
    const struct kpi_slow_call *call = node->slowest;
    struct kpi_stats *stats = &node->stats;
    if (call && stats->max < 0 && kpi_stats_quantile(stats, 1) - call->ns <= call->ns / 32) {
        stats->max = call->ns;
        stats->slowest_call = call->number;
        stats->slowest_at = call->at_ns;
    }
}

static void subtract_node(kp_node *node, const kp_node *earlier) {
    if (node->gauge && earlier->stats.count > 0)
        node->gauge->min = node->gauge->max = KPI_UNKNOWN;
    kpi_stats_subtract(&node->stats, &earlier->stats);
    recover_max(node);
    static const uint16_t growing[] = {KPI_GROWING_FIELDS(KPI_FIELD_OFFSET)};
    for (size_t i = 0; i < sizeof growing / sizeof *growing; i++)
        reduce(kpi_field_at(node, growing[i]), *kpi_field_at(earlier, growing[i]));
    if (node->identity.kind == KPI_NODE_DEVICE && earlier->unsampled > 0 && node->stats.count > 0)
        estimate_anew(node);
    node->open_ns = kpi_min(node->open_ns, node->total_ns);
    node->detached_ns =
        kpi_min(node->detached_ns,
                node->identity.kind == KPI_NODE_DEVICE ? node->stats.sum : node->total_ns);
    node->threadless_ns = kpi_min(node->threadless_ns, node->total_ns);
    kpi_subtract_amounts(node, earlier);
    node->amount -= earlier->amount;
    /* A counter that was read from a file has a count of 1, and would vanish with a count of 0. */
    if (node->amount != 0 && !node->gauge)
        node->stats.count = kpi_max(node->stats.count, 1);
    /* Which of several threads or ranks ran in between does not follow from two sums. */
    node->threads = node->threads == 1;
    node->slowest_thread_ns = node->threads ? node->total_ns : 0;
    node->spread = NULL;
}

static void subtract_nodes(kp_profile *profile, const kp_profile *earlier) {
    if (!profile || !earlier)
        return;
    kp_node **matches = kpi_profile_match(profile->arena, earlier, profile);
    kpi_subtract_amounts(&profile->root, &earlier->root);
    for (uint32_t i = 0; matches && i < earlier->node_count; i++) {
        kpi_subtract_stacks(profile, matches[i], earlier->nodes[i]);
        if (i > 0 && matches[i])
            subtract_node(matches[i], earlier->nodes[i]);
    }
}

/* A serial from a file is only a place in its list, so there the id decides, and the place only
 * between threads that had the same id. One that is no longer listed has been folded into the last
 * entry. */
static const struct kpi_thread *successor(const struct kpi_thread_info *before,
                                          const kp_profile *later) {
    const struct kpi_thread *found = NULL;
    for (const struct kpi_thread *thread = later->threads; thread; thread = thread->next) {
        const struct kpi_thread_info *info = &thread->info;
        if (info->id == before->id && info->serial == before->serial)
            return thread;
        if (!found && (info->serial == UINT64_MAX ||
                       (info->id == before->id && (info->is_loaded || before->is_loaded))))
            found = thread;
    }
    return found;
}

static void subtract_thread(kp_profile *difference, const kp_profile *later,
                            const struct kpi_thread *thread, const kp_profile *earlier) {
    KPI_SCRATCH(scratch);
    kp_profile *tree = kpi_thread_tree(&scratch, later, thread);
    for (const struct kpi_thread *before = earlier ? earlier->threads : NULL; before;
         before = before->next) {
        if ((before->info.id == thread->info.id || thread->info.serial == UINT64_MAX) &&
            successor(&before->info, later) == thread)
            subtract_nodes(tree, kpi_thread_tree(&scratch, earlier, before));
    }
    kpi_profile_add_thread(difference, &thread->info, tree);
}

static int64_t count_in(const kp_profile *profile, const struct kpi_diagnostic *wanted) {
    for (const struct kpi_diagnostic *each = profile->diagnostics; each; each = each->next)
        if (!strcmp(each->message, wanted->message))
            return each->count;
    return 0;
}

static kp_profile *copy_trees(const kp_profile *profile) {
    kp_profile *copy = kpi_profile_new();
    if (!copy)
        return NULL;
    kpi_profile_set_run(copy, &profile->run);
    copy->flat = profile->flat;
    kpi_profile_merge(copy, profile);
    kpi_merge_spreads(copy, &copy->root, profile->root.spread);
    if (profile->stack_code)
        profile->stack_code->merge_sources(copy, profile);
    if (profile->steps)
        kpi_profile_add_steps(copy);
    kpi_profile_merge(copy->steps, profile->steps);
    return copy;
}

/* Whether both count from the same moment, so that one holds the other. After a reset or a restart,
 * all that is left happened in between. A profile without scopes may not know its start. */
static bool begin_together(const struct kpi_run *earlier, const struct kpi_run *later) {
    return earlier->epoch == later->epoch && earlier->pid == later->pid &&
           earlier->since_ns == later->since_ns &&
           (earlier->start_unix_us == later->start_unix_us || !earlier->start_unix_us);
}

static void subtract_run(struct kpi_run *run, const struct kpi_run *earlier) {
    run->since_ns = kpi_add(run->since_ns, kpi_max(0, earlier->wall_ns));
    reduce(&run->wall_ns, earlier->wall_ns);
    reduce(&run->usage.cpu_ns, earlier->usage.cpu_ns);
    reduce(&run->usage.blocks, earlier->usage.blocks);
    reduce(&run->usage.preemptions, earlier->usage.preemptions);
}

kp_profile *kp_profile_subtract(const kp_profile *later, const kp_profile *earlier) {
    kp_profile *difference = later ? copy_trees(later) : NULL;
    if (!difference)
        return NULL;
    bool overlaps = earlier && begin_together(&earlier->run, &later->run);
    if (overlaps) {
        subtract_run(&difference->run, &earlier->run);
        difference->root.spread = NULL;
        /* A history is of the whole run, which an interval is not. */
        for (uint32_t i = 1; i < difference->node_count; i++) {
            difference->nodes[i]->history = NULL;
            kpi_forget_slowest_until(difference->nodes[i], difference->run.since_ns);
        }
        subtract_nodes(difference, earlier);
        subtract_nodes(difference->steps, earlier->steps);
    }
    for (const struct kpi_thread *thread = later->threads; thread; thread = thread->next)
        subtract_thread(difference, later, thread, overlaps ? earlier : NULL);
    for (const struct kpi_diagnostic *each = later->diagnostics; each; each = each->next) {
        int64_t count = each->count - (overlaps ? count_in(earlier, each) : 0);
        if (count > 0)
            kpi_profile_add_diagnostic(difference, each->kind, each->message, count);
    }
    kpi_sensors_subtract(difference, later, overlaps ? earlier : NULL);
    return kpi_profile_finish(difference);
}
