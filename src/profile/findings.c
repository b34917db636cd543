#include "profile/findings.h"

#include <string.h>

#include "base/openmp_names.h"
#include "profile/amounts.h"
#include "profile/distrust.h"
#include "profile/history.h"
#include "profile/usage.h"

enum { MS = 1000000, FEWEST_CALLS = 10, FEWEST_SLICES = 8, PREEMPTED_WAIT_PER_CPU = 30 };

/* What the scheduler alone can do to a busy thread, which is therefore no evidence. */
struct noise {
    bool is_crowded;
    int32_t wait_per_cpu, pause_ns;
};

struct inquiry {
    const kp_profile *profile;
    struct noise noise;
    bool is_simulated;     /* Its clock is injected, so it has no noise. */
    const kp_node *waiter; /* of the first finding of waiting, if there is one yet */
    double *drift_below;   /* by index: the most time that a scope inside has lost to drift */
};

static struct kpi_amount wait_of(const kp_node *node) {
    return kpi_stored_amount(KPI_METRIC(WAIT), node);
}

/* A preempted thread waits too. The machine is crowded if the process is preempted more often than
 * every 20 ms of its CPU time, and the less the process blocks, the less a wait proves. */
static struct noise noise_of(const kp_profile *profile) {
    const struct kpi_process_usage *usage = &profile->run.usage;
    bool is_crowded = usage->preemptions > 2 + usage->cpu_ns / MS / 20;
    if (usage->preemptions > 0 && usage->blocks < FEWEST_CALLS)
        return (struct noise){is_crowded, 100, 500 * MS};
    if (!is_crowded)
        return (struct noise){false, 1, 10 * MS};
    return usage->preemptions / 2 > usage->blocks
               ? (struct noise){true, PREEMPTED_WAIT_PER_CPU, 500 * MS}
               : (struct noise){true, 2, 20 * MS};
}

/* Whether most of the scope's slowest calls are known to have blocked. */
static bool slowest_have_blocked(const kp_node *node) {
    int lead = 0;
    for (const struct kpi_slow_call *call = node->slowest; call; call = call->next)
        lead += call->has_blocked ? 1 : -1;
    return lead > 0;
}

/* Whether the scope's own code waits for longer than preemption explains, even without `less_ns`.
 * The process may block often in one scope and only be preempted in this one. */
static bool blocks(const struct inquiry *inquiry, const kp_node *node, double less_ns) {
    int64_t per_cpu = inquiry->noise.wait_per_cpu;
    if (inquiry->noise.is_crowded && node->slowest && node->slowest->wait_ns >= MS &&
        !slowest_have_blocked(node))
        per_cpu = kpi_max(per_cpu, PREEMPTED_WAIT_PER_CPU);
    double wait_ns = wait_of(node).self;
    return wait_ns - less_ns > (double)per_cpu * ((double)node->self_ns - wait_ns);
}

/* Whether it has enough calls in each process, and short enough ones, to have a usual call. */
static bool is_repeated(const kp_profile *profile, const kp_node *node) {
    int64_t wall_ns = profile->run.wall_ns;
    return node->stats.count / kpi_max(1, profile->run.merged) >= FEWEST_CALLS &&
           (wall_ns <= 0 || node->stats.sum / node->stats.count < wall_ns / 8);
}

/* A scope with few calls is often a loop that idles between the scopes inside it, or waits while
 * other threads do the work. One that is neither has held up the whole process. */
static bool holds_up_process(const struct inquiry *inquiry, const kp_node *node) {
    const struct kpi_run *run = &inquiry->profile->run;
    double wait_ns = wait_of(node).self / (double)kpi_max(1, node->threads);
    double busy_ns = (double)run->usage.cpu_ns +
                     (double)run->usage.preemptions * (inquiry->noise.is_crowded ? 20 * MS : 0);
    busy_ns = kpi_most(busy_ns, (double)inquiry->profile->root.total_ns - wait_of(node).self);
    return run->merged <= 1 && (node->stats.count > 2 || node->self_ns == node->total_ns) &&
           wait_ns >= (double)kpi_max(run->wall_ns / 4, 50 * (int64_t)MS) &&
           busy_ns + wait_ns / 2 <= (double)run->wall_ns;
}

/* The scope's own code must wait for 5% of the run, and the scope must wait for half its time even
 * without its slowest calls. */
static bool judge_waiting(struct inquiry *inquiry, struct kpi_finding *finding) {
    const kp_node *node = finding->node;
    struct kpi_amount wait = wait_of(node);
    if (!(wait.self >= (double)kpi_max(inquiry->profile->run.wall_ns / 20, 5 * (int64_t)MS)))
        return false;
    finding->weight = wait.self;
    finding->figure = kpi_least(wait.total / (double)node->total_ns, 1);
    /* A few stalls are a matter for the slowest calls. */
    double stalls_ns = 0, rest_ns = (double)node->total_ns;
    int64_t left = node->stats.count / 2;
    for (const struct kpi_slow_call *call = node->slowest; call && left-- > 0; call = call->next) {
        stalls_ns += (double)kpi_max(0, call->wait_ns);
        rest_ns -= (double)call->ns;
    }
    return wait.self >= wait.total / 2 && wait.total - stalls_ns >= rest_ns / 2 &&
           (is_repeated(inquiry->profile, node)
                ? blocks(inquiry, node, 0)
                : slowest_have_blocked(node) && holds_up_process(inquiry, node));
}

/* The scope in whose own code the call spent most. */
static struct kpi_inside largest_part(const kp_node *node, const struct kpi_slow_call *call) {
    struct kpi_inside own = {node, 1, kpi_own_ns(call)};
    return call->inside_count > 0 && call->inside->ns > own.ns ? *call->inside : own;
}

/* Pauses hit scopes in proportion to their time, so they would not keep hitting a small one. */
static bool recurs(const kp_node *node, const kp_node *cause, int64_t median_ns) {
    double share = (double)kpi_stats_quantile(&cause->stats, 0.5) * (double)cause->stats.count /
                   ((double)kpi_max(1, median_ns) * (double)node->stats.count);
    double chance = 1;
    int hits = 0;
    for (const struct kpi_slow_call *call = node->slowest; call; call = call->next) {
        struct kpi_inside part = largest_part(node, call);
        if (part.node == cause && part.ns >= MS) {
            chance *= share;
            hits++;
        }
    }
    return hits >= 3 && share >= 0 && chance <= 1e-5;
}

/* Whether the part is more than a pause that could have hit any code. */
static bool is_real(const struct inquiry *inquiry, const kp_node *node, int64_t median_ns,
                    const struct kpi_slow_call *call, struct kpi_inside part) {
    const struct noise *noise = &inquiry->noise;
    const kp_node *cause = part.node;
    if (inquiry->is_simulated)
        return true;
    /* Its calls were slower than usual by far less than the whole call was. */
    bool is_as_usual = cause != node && cause->stats.count > 1 &&
                       part.ns / kpi_max(1, part.count) / (call->ns / 8 < median_ns ? 2 : 4) <=
                           kpi_stats_quantile(&cause->stats, 0.5);
    bool is_habit = wait_of(cause).self / 3 >= (double)part.ns &&
                    blocks(inquiry, cause, (double)part.ns) && cause->stats.count > 1;
    if (is_as_usual || is_habit)
        return true;
    if (call->wait_ns >= 0 && call->wait_ns < part.ns / 2)
        return part.ns >= 5 * (int64_t)MS || recurs(node, cause, median_ns);
    /* On a crowded machine, it may have blocked on a thread that was preempted. */
    if (call->has_blocked && part.ns >= (noise->is_crowded ? 10 : 2) * (int64_t)MS)
        return true;
    /* A call that computes for long is preempted several times. */
    int64_t cpu_ns = call->wait_ns < 0 ? 0 : kpi_max(0, call->ns - call->wait_ns);
    int64_t per_cpu = noise->is_crowded ? kpi_min(noise->wait_per_cpu, PREEMPTED_WAIT_PER_CPU) : 0;
    return part.ns - noise->pause_ns >= kpi_scale(cpu_ns, per_cpu, 1);
}

/* The call must stand far above the median and the p90, and have a quarter of its time in one
 * scope. A thread's first call is warm-up. */
static bool judge_slow_call(struct inquiry *inquiry, struct kpi_finding *finding) {
    const kp_node *node = finding->node;
    if (!node->slowest || node->slowest->ns < MS || node->stats.count / 2 < FEWEST_CALLS)
        return false;
    int64_t median_ns = kpi_stats_quantile(&node->stats, 0.5);
    int64_t high_ns = kpi_stats_quantile(&node->stats, 0.9);
    int place = 0;
    for (const struct kpi_slow_call *call = node->slowest; call; call = call->next, place++) {
        struct kpi_inside part = largest_part(node, call);
        if (median_ns < 0 || call->ns < MS || call->ns / 4 < median_ns || call->ns / 3 < high_ns)
            break;
        if (call->number == 1 || part.ns < call->ns / 4 ||
            !is_real(inquiry, node, median_ns, call, part))
            continue;
        /* The calls that queue behind a stall are as slow as the one that holds them up. */
        double weight = (double)call->ns / (part.node == inquiry->waiter ? 16 : 1);
        if (weight > finding->weight)
            *finding = (struct kpi_finding){KPI_SLOW_CALL,
                                            node,
                                            part.node,
                                            weight,
                                            (double)call->ns / (double)kpi_max(1, median_ns),
                                            call,
                                            place,
                                            .part = part};
    }
    return finding->call != NULL;
}

static double median_of_three(const double *each) {
    return kpi_most(kpi_least(each[0], each[1]), kpi_least(kpi_most(each[0], each[1]), each[2]));
}

/* Such a scope only reflects how long other threads take. */
static bool waits_for_team(const kp_node *node) {
    return !strcmp(kp_node_name(node), KPI_OMP_BARRIER) ||
           !strcmp(kp_node_name(node), KPI_OMP_TASKWAIT);
}

/* The last three slices must be slower than the first three, and 1% of the run must have been lost.
 * Noise only adds time, so the fastest slices at each end show whether the slowdown has lasted.
 * The finding goes to the innermost scope that has a quarter of the loss. */
static bool judge_drift(struct inquiry *inquiry, struct kpi_finding *finding) {
    const kp_node *node = finding->node;
    double means[KPI_MOST_SLICES], *below = &inquiry->drift_below[node->index];
    size_t count = 0;
    for (size_t i = 0; node->history && i < node->history->length; i++) {
        const struct kpi_slice *slice = &node->history->slices[i];
        if (slice->count > 0)
            means[count++] = (double)slice->total_ns / (double)slice->count;
    }
    if (count < FEWEST_SLICES || node->stats.count / 2 < FEWEST_CALLS || waits_for_team(node) ||
        kpi_distrust_of(node, inquiry->profile->run.scope_ns) & KPI_TOO_SHORT)
        return false;
    double first = means[0], last = means[count - 1], calls = (double)node->stats.count;
    for (size_t i = 1; i < count / 4; i++) {
        first = kpi_least(first, means[i]);
        last = kpi_least(last, means[count - 1 - i]);
    }
    const struct noise *noise = &inquiry->noise;
    double start = median_of_three(means), end = median_of_three(means + count - 3);
    double cpu_ns = kpi_stored_amount(KPI_METRIC(CPU), node).total;
    /* A machine that has become busier slows every scope, but adds no CPU time. */
    bool computes_more = cpu_ns >= 1.4 * first * calls;
    if (computes_more && noise->is_crowded) {
        start = first;
        end = last;
    }
    double lost_ns = (double)node->stats.sum - start * calls;
    double least = noise->is_crowded && noise->wait_per_cpu > 2 ? 2 : 1.5;
    bool is_own = !kpi_is_known(cpu_ns) ? !noise->is_crowded
                                        : computes_more || cpu_ns - start * calls >= lost_ns / 2 ||
                                              wait_of(node).total > noise->wait_per_cpu * cpu_ns;
    int64_t least_lost_ns =
        kpi_max(inquiry->profile->run.wall_ns / 100, inquiry->is_simulated ? 0 : MS);
    if (!(is_own && first > 0 && last >= least * first && last >= 1.25 * start &&
          end >= least * start && lost_ns >= (double)least_lost_ns))
        return false;
    /* On a ramp, the first slice is nearest to how the scope began. */
    bool is_ramp = means[0] <= means[1] && means[1] <= means[2];
    finding->figure = end / (is_ramp ? kpi_least(means[0], start) : start);
    finding->weight = lost_ns / (node == inquiry->waiter ? 16 : 1);
    bool is_most_specific = *below < lost_ns / 4;
    *below = kpi_most(*below, lost_ns);
    return is_most_specific;
}

/* A judge gets a finding with its kind and scope, and fills in the rest if it holds. It sees the
 * scopes inside another before that one. */
static bool (*const judges[KPI_STRAGGLER])(struct inquiry *, struct kpi_finding *) = {
    [KPI_WAITING] = judge_waiting, [KPI_SLOW_CALL] = judge_slow_call, [KPI_DRIFT] = judge_drift};

static bool is_within(const kp_node *node, const kp_node *outer) {
    while (node && node != outer)
        node = node->parent;
    return node != NULL;
}

/* Two findings of one kind whose causes lie on one path tell the same story. */
static bool is_told(const struct kpi_findings *found, const struct kpi_finding *finding) {
    for (const struct kpi_finding *each = found->each; each < found->each + found->count; each++)
        if (each->kind == finding->kind &&
            (is_within(each->cause, finding->cause) || is_within(finding->cause, each->cause)))
            return true;
    return false;
}

/* Adds the weightiest finding of this kind that is news. */
static void add_best(struct inquiry *inquiry, struct kpi_findings *found,
                     enum kpi_finding_kind kind) {
    const kp_profile *profile = inquiry->profile;
    struct kpi_finding best = {0};
    memset(inquiry->drift_below, 0, profile->node_count * sizeof(double));
    for (uint32_t i = profile->node_count - 1; i > 0; i--) {
        const kp_node *node = profile->nodes[i];
        struct kpi_finding finding = {.kind = kind, .node = node, .cause = node};
        if (node->identity.kind == KPI_NODE_SCOPE &&
            (kind == KPI_WAITING || is_repeated(profile, node)) &&
            judges[kind](inquiry, &finding) && !is_told(found, &finding) &&
            (!best.node || finding.weight > best.weight ||
             (finding.weight == best.weight && node->id < best.node->id)))
            best = finding;
        double *above = &inquiry->drift_below[node->parent->index];
        *above = kpi_most(*above, inquiry->drift_below[i]);
    }
    if (!best.node || (inquiry->waiter == best.cause && found->count >= 2))
        return;
    if (kind == KPI_WAITING && !inquiry->waiter)
        inquiry->waiter = best.node;
    struct kpi_finding *place = found->each + found->count++;
    for (; place > found->each && place[-1].kind > kind; place--)
        *place = place[-1];
    *place = best;
}

struct kpi_findings kpi_findings_of(struct kpi_arena *scratch, const kp_profile *profile) {
    struct kpi_findings found = {0};
    struct inquiry inquiry = {profile, noise_of(profile), !strcmp(profile->run.clock, "injected"),
                              NULL, kpi_allocate(scratch, profile->node_count * sizeof(double))};
    struct kpi_straggler rank;
    if (kpi_find_straggler(profile, &rank))
        found.each[found.count++] = (struct kpi_finding){KPI_STRAGGLER, rank.scope, rank.call,
                                                         .figure = rank.ratio, .straggler = rank};
    /* Each kind has its turn before any has a second. A flat profile cannot say what is inside. */
    for (size_t turn = 0;
         inquiry.drift_below && !profile->flat && found.count < KPI_MOST_FINDINGS &&
         turn < KPI_LENGTH(judges) * (found.count > 0 ? 2U : 1U);
         turn++)
        add_best(&inquiry, &found, (enum kpi_finding_kind)(turn % KPI_LENGTH(judges)));
    return found;
}
