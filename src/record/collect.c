#include "record/collect.h"

#include <stdio.h>

#include "profile/merge.h"
#include "record/cost.h"
#include "record/events.h"
#include "record/extras.h"
#include "record/gathering.h"
#include "record/slices.h"
#include "record/slowest.h"
#include "record/steps.h"
#include "record/tracks.h"
#include "record/wait_metrics.h"
#include "record/waits.h"
#include "system/process.h"

/* The cap on depth bounds the recursion. */
kp_node *kpi_node_of(const struct kpi_collection *collection, const struct kpi_path *path) {
    if (!path->parent)
        return &collection->profile->root;
    bool is_known = path->id < collection->known_paths;
    kp_node *node = is_known ? collection->node_of_path[path->id] : NULL;
    if (!node) {
        node = kpi_profile_child(collection->profile, kpi_node_of(collection, path->parent),
                                 &path->identity);
        if (node && path->id < node->serial)
            node->serial = path->id;
        if (is_known)
            collection->node_of_path[path->id] = node;
    }
    if (collection->gathering)
        kpi_gathering_visit(collection->gathering, node);
    return node;
}

static void add_statistics(const struct kpi_collection *collection, kp_node *node,
                           const struct kpi_cell_copy *copy, double scale) {
    int64_t last = kpi_duration_of(copy->last_sample);
    double shifted_sum = (double)(copy->total - (kpi_int128)copy->count * copy->min);
    double last_deviation = copy->last_sample - kpi_sample_of(copy->min);
    double m2 = copy->squares + last_deviation * last_deviation -
                shifted_sum * shifted_sum / (double)copy->count;
    struct kpi_stats stats = {.count = copy->count,
                              .sum = kpi_ticks_to_ns(copy->total, scale),
                              .min = kpi_ticks_to_ns(copy->min, scale),
                              .max = kpi_ticks_to_ns(copy->max, scale),
                              .last = kpi_ticks_to_ns(last, scale),
                              .last_at = kpi_since_reset(collection, copy->last_at),
                              .slowest_call = copy->slowest_call,
                              .slowest_at = kpi_since_reset(collection, copy->slowest_at),
                              .m2 = m2 > 0 ? m2 * scale * scale : 0};
    kpi_stats_merge(collection->profile->arena, &node->stats, &stats);
    node->stats.histogram.incomplete |= copy->lacks_bins;
    kpi_bins_collect(collection, node, copy, scale);
}

static int64_t add_total(const struct kpi_collection *collection, kp_node *node,
                         const struct kpi_cell_copy *copy, double scale) {
    bool is_cut = copy->has_cut_calls;
    int64_t ns = kpi_ticks_to_ns(copy->total - (is_cut ? copy->before_reset : 0), scale);
    node->total_ns = kpi_add(node->total_ns, ns);
    node->first_at =
        is_cut ? 0 : kpi_min(node->first_at, kpi_since_reset(collection, copy->first_at));
    return ns;
}

int64_t kpi_collect_calls(const struct kpi_collection *collection, kp_node *node,
                          const struct kpi_cell_copy *copy, double scale) {
    if (copy->count == 0)
        return 0;
    add_statistics(collection, node, copy, scale);
    return add_total(collection, node, copy, scale);
}

/* While a call is absent, its time is in the share of whichever scope runs instead. */
static void add_absence(const struct kpi_collection *collection, kp_node *node, int64_t ticks) {
    node->lent_ns = kpi_add(node->lent_ns, kpi_ticks_to_ns(ticks, collection->ns_per_tick));
}

/* Says whose time `ns` of the node is, if it is not simply part of its parent's. A scope that hangs
 * under another parent still runs in the self time of the `enclosing` one, which may be NULL. */
static void place_time(const struct kpi_collection *collection, kp_node *node,
                       enum kpi_cell_kind kind, const struct kpi_path *enclosing, int64_t calls,
                       int64_t ns) {
    if (kind == KPI_CELL_ATTACHED)
        return;
    node->detached_calls += calls;
    node->detached_ns = kpi_add(node->detached_ns, ns);
    kp_node *lender = enclosing ? kpi_node_of(collection, enclosing) : NULL;
    if (kind != KPI_CELL_DETACHED)
        node->threadless_ns = kpi_add(node->threadless_ns, ns);
    else if (lender)
        lender->lent_ns = kpi_add(lender->lent_ns, ns);
}

static kp_node *add_open_call(const struct kpi_collection *collection,
                              const struct kpi_call_copy *call) {
    kp_node *node = kpi_node_of(collection, call->path);
    if (!node)
        return NULL;
    const struct kpi_recorder *recorder = collection->recorder;
    int64_t now = kpi_recorder_now(recorder);
    int64_t since = kpi_max(call->start, kpi_load(&recorder->reset_at));
    int64_t ns = kpi_ticks_to_ns(now - since, collection->ns_per_tick);
    node->open++;
    node->open_ns = kpi_add(node->open_ns, ns);
    node->total_ns = kpi_add(node->total_ns, ns);
    node->first_at = kpi_min(node->first_at, kpi_since_reset(collection, call->start));
    place_time(collection, node, call->kind, call->enclosing, 1, ns);
    add_absence(collection, node,
                kpi_absence_of(call->absence, call->absence_epoch, recorder, now));
    return node;
}

static void add_gauge(const struct kpi_collection *collection, kp_node *node,
                      const struct kpi_cell_copy *copy) {
    struct kpi_gauge gauge = {copy->last_sample, copy->lowest, copy->highest};
    kp_node figures = {
        .stats = {.count = copy->count, .last_at = kpi_since_reset(collection, copy->last_at)},
        .amount = copy->amount,
        .gauge = &gauge};
    kpi_node_merge(collection->profile, node, &figures);
}

static kp_node *add_ended_calls(const struct kpi_collection *collection,
                                const struct kpi_cell *cell, const struct kpi_cell_copy *copy) {
    bool has_any = copy->epoch == kpi_load(&collection->recorder->epoch) && copy->count > 0;
    kp_node *node = has_any ? kpi_node_of(collection, cell->path) : NULL;
    if (node && cell->kind == KPI_CELL_COUNTER) {
        node->stats.count += copy->count;
        node->amount += copy->amount;
        node->can_fall |= copy->lowest < 0;
        return NULL;
    }
    if (node && cell->kind == KPI_CELL_GAUGE) {
        add_gauge(collection, node, copy);
        return NULL;
    }
    if (!node)
        return NULL;
    bool is_added = cell->kind == KPI_CELL_ADDED;
    double scale = is_added ? 1 : collection->ns_per_tick;
    int64_t calls = kpi_cell_gives_only_total(cell) ? 0 : copy->count;
    if (calls > 0)
        add_statistics(collection, node, copy, scale);
    if (kpi_cell_is_marked(cell, KPI_ONLY_STATISTICS))
        return node;
    place_time(collection, node, cell->kind, cell->enclosing, calls,
               add_total(collection, node, copy, scale));
    add_absence(collection, node, copy->absent);
    node->added_calls += is_added ? copy->count : 0;
    node->pauses += kpi_cell_is_marked(cell, KPI_PAUSED_STRETCHES) ? copy->count : 0;
    return node;
}

/* Adds a last wait of the cell, unless the cell had got it when it was copied. */
static kp_node *add_last_wait(const struct kpi_collection *collection,
                              const struct kpi_last_wait *wait, const struct kpi_cell_copy *copy) {
    int64_t end = *wait->end, start = wait->start;
    if (end == KPI_NOT_ENDED)
        return add_open_call(collection, &(struct kpi_call_copy){.path = wait->cell->path,
                                                                 .start = start,
                                                                 .kind = KPI_CELL_DETACHED});
    const struct kpi_recorder *recorder = collection->recorder;
    if ((copy->count > 0 && copy->last_at > start) || kpi_was_before_reset(recorder, end))
        return NULL;
    start = kpi_max(start, kpi_load(&recorder->reset_at));
    int64_t ticks = kpi_max(0, end - start);
    return add_ended_calls(collection, wait->cell,
                           &(struct kpi_cell_copy){.epoch = kpi_load(&recorder->epoch),
                                                   .count = 1,
                                                   .total = ticks,
                                                   .min = ticks,
                                                   .max = ticks,
                                                   .last_sample = kpi_sample_of(ticks),
                                                   .first_at = start,
                                                   .last_at = end,
                                                   .slowest_call = copy->count + 1,
                                                   .slowest_at = end});
}

struct open_call {
    struct kpi_call_copy copy;
    struct open_call *outer;
};

/* A writer marks its call as closed in the middle of the write that adds it to the cell. So if a
 * call is still open after the cell has been read, the copy lacks it, and if not, the next copy has
 * it. */
static void add_cell(const struct kpi_collection *collection, const struct kpi_tree *tree,
                     const struct kpi_cell *cell, const struct open_call *open) {
    const struct kpi_last_wait *latest = &tree->last_wait;
    struct kpi_last_wait wait = {.cell = kpi_load(&latest->cell)};
    wait.start = kpi_load(&latest->start);
    int64_t end = wait.cell ? kpi_load(kpi_load(&latest->end)) : 0;
    wait.end = &end;
    while (open && open->copy.cell != cell)
        open = open->outer;
    struct kpi_cell_copy copy;
    kpi_cell_read(cell, &copy);
    if (open && !kpi_call_is_still_open(&open->copy)) {
        open = NULL;
        kpi_cell_read(cell, &copy);
    }
    kp_node *node = add_ended_calls(collection, cell, &copy);
    if (node && tree->explains && !kpi_cell_gives_only_total(cell)) {
        kpi_collect_open_slice(collection, node, cell, &copy);
        kpi_collect_slowest(collection, node, cell, &copy, tree->thread.id);
    }
    if (open)
        node = add_open_call(collection, &open->copy);
    if (wait.cell == cell && kpi_load(&latest->cell) == cell &&
        kpi_load(&latest->start) == wait.start) {
        int64_t before_ns = node ? node->total_ns : 0;
        kp_node *waiting = add_last_wait(collection, &wait, &copy);
        if (waiting && tree->look.reads_cpu)
            kpi_add_unplaced(collection, waiting, waiting->total_ns - before_ns);
        node = waiting ? waiting : node;
    }
    const struct kpi_extras *extras = kpi_current_extras(cell, collection->recorder);
    if (extras)
        kpi_add_wait_figures(collection, cell->path, extras->waits);
    if (tree->events && cell->kind <= KPI_CELL_DETACHED && (node || extras))
        kpi_collect_events(collection, kpi_node_of(collection, cell->path),
                           extras ? kpi_load(&extras->events) : NULL);
    if (node) {
        node->threads = 1;
        node->slowest_thread_ns = node->total_ns;
    }
}

struct kpi_collection kpi_collection_of(kp_profile *profile, const struct kpi_recorder *recorder) {
    return (struct kpi_collection){.profile = profile,
                                   .recorder = recorder,
                                   .ns_per_tick = kpi_clock_ns_per_tick(&recorder->clock)};
}

static struct kpi_collection remembering(struct kpi_collection collection,
                                         const struct kpi_paths *paths, struct kpi_arena *scratch) {
    uint32_t count = kpi_load(&paths->count) + 1;
    collection.node_of_path = kpi_allocate(scratch, count * sizeof(kp_node *));
    collection.known_paths = collection.node_of_path ? count : 0;
    return collection;
}

struct kpi_collection kpi_collection_of_process(kp_profile *profile, struct kpi_arena *scratch) {
    const struct kpi_recorder *recorder = &kpi_process_recorder;
    return remembering(kpi_collection_of(profile, recorder), &recorder->paths, scratch);
}

struct kpi_collection kpi_collection_of_tree(kp_profile *profile, const struct kpi_tree *tree,
                                             struct kpi_arena *scratch) {
    return remembering(kpi_collection_of(profile, tree->recorder), tree->paths, scratch);
}

/* Another thread's cells are not in this one's caches. A window is fetched one cell ahead, and what
 * leads to it two. */
static void fetch_ahead(const struct kpi_cell *next) {
    enum { LINE = 64, WINDOW_BYTES = 8 * LINE };
    if (!next || !next->older)
        return;
    __builtin_prefetch(kpi_load(&next->older->bins));
    __builtin_prefetch(kpi_load(&next->older->extras));
    const struct kpi_bins *bins = kpi_load(&next->bins);
    uintptr_t window = bins ? (uintptr_t)kpi_load(&bins->window) : 0;
    for (uintptr_t at = 0; window && at < WINDOW_BYTES; at += LINE)
        __builtin_prefetch((const void *)(window + at));
}

void kpi_collect_tree(const struct kpi_collection *collection, const struct kpi_tree *tree) {
    KPI_SCRATCH(scratch);
    struct kpi_cpu_reading reading = kpi_last_cpu_reading(tree);
    struct open_call *innermost = NULL;
    for (struct kpi_call_copy copy = {0}; kpi_stack_next_open(&tree->own, &copy);) {
        struct open_call *open = kpi_new(&scratch, struct open_call);
        collection->profile->arena->failed |= !open;
        if (!open)
            return;
        *open = (struct open_call){copy, innermost};
        innermost = open;
    }
    /* Children are newer than their parents, so they are read first, and the time of an open parent
     * covers them. */
    for (const struct kpi_cell *cell = kpi_load(&tree->newest_cell); cell; cell = cell->older) {
        fetch_ahead(cell->older);
        add_cell(collection, tree, cell, innermost);
    }
    kpi_collect_pending_wait(collection, tree, reading);
}

void kpi_collect(kp_profile *profile, const struct kpi_tree *tree) {
    if (!profile || !tree)
        return;
    KPI_SCRATCH(scratch);
    struct kpi_collection collection = kpi_collection_of_tree(profile, tree, &scratch);
    kpi_collect_tree(&collection, tree);
}

void kpi_collect_threadless(const struct kpi_collection *collection, struct kpi_track *track,
                            const struct kpi_call_copy *call) {
    if (add_open_call(collection, call))
        kpi_collect_open_event(collection->profile, track, collection, call->path, call->start);
}

static void add_diagnostics(kp_profile *profile, const struct kpi_diagnostics *diagnostics) {
    for (int problem = 0; problem < KPI_PROBLEM_COUNT; problem++) {
        const struct kpi_warning *warnings = diagnostics->warnings[problem];
        for (int i = 0; i <= KPI_MESSAGES_PER_PROBLEM && kpi_load(&warnings[i].subject); i++) {
            int64_t count = kpi_load(&warnings[i].count);
            if (count > 0 && kpi_load(&warnings[i].ready))
                kpi_profile_add_diagnostic(profile, kpi_problem_name((enum kpi_problem)problem),
                                           warnings[i].message, count);
        }
    }
}

void kpi_collect_begin(kp_profile *profile, const struct kpi_recorder *recorder,
                       const struct kpi_paths *paths) {
    KPI_SCRATCH(scratch);
    struct kpi_collection collection =
        remembering(kpi_collection_of(profile, recorder), paths, &scratch);
    kpi_collect_closed_slices(&collection, paths);
}

void kpi_collect_end(kp_profile *profile, const struct kpi_recorder *recorder) {
    kpi_complete_histories(profile);
    kpi_derive_wait_metrics(profile, recorder);
    kpi_forget_failed_events(profile);
}

kp_profile *kpi_collect_finish(kp_profile *profile, const struct kpi_recorder *recorder) {
    if (!profile)
        return NULL;
    struct kpi_collection collection = kpi_collection_of(profile, recorder);
    struct kpi_run *run = &profile->run;
    run->wall_ns = kpi_since_reset(&collection, kpi_clock_now(&recorder->clock));
    snprintf(run->program, sizeof run->program, "%s", kpi_program_name());
    kpi_host_name(run->host);
    run->clock = kpi_clock_name(&recorder->clock);
    run->unix_us = kpi_unix_us();
    profile->origin_us = kpi_max(0, run->unix_us - run->wall_ns / 1000);
    kpi_tracks_end_open_events(profile);
    run->pid = kpi_pid();
    run->rank = kpi_launcher_rank();
    run->epoch = kpi_load(&recorder->epoch);
    run->scope_ns = kpi_scope_cost_ns(&recorder->clock);
    add_diagnostics(profile, recorder->diagnostics);
    return kpi_profile_finish(profile);
}
