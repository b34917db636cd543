#include "record/waits.h"

#include "record/extras.h"
#include "record/wait_metrics.h"

/* In intervals of a look. A reading comes after 144 µs of time in which the thread may have waited,
 * so a wait of 200 µs is longer than all that can have come before it. It comes after 2 ms at the
 * latest, to find waits that no look has suspected. */
enum { READING_INTERVALS = 9, BEFORE_INTERVALS = 11, LATEST_INTERVALS = 128 };

/* A wait earns readings, one for each eighth of an interval, and while they last all time is
 * suspect. A thread that waits has time to spare, and one that does not is left alone. */
enum { CREDITS_PER_INTERVAL = 8, FIRST_CREDITS = 32, MOST_CREDITS = 256 };

/* A reading also counts the thread's context switches if it has not for this many intervals, which
 * is about a millisecond. So a wait that is longer has a count shortly before it and one after. */
enum { SWITCH_INTERVALS = 60 };

/* Whether the thread has blocked since it last counted, and was not preempted. */
static bool count_switches(struct kpi_look *look, int64_t now) {
    struct kpi_switches last = look->switches;
    look->switches = kpi_thread_switches();
    look->switches_at = now;
    return look->switches.blocks != last.blocks && look->switches.preemptions == last.preemptions;
}

static void note_reading(struct kpi_tree *tree, int64_t at, int64_t cpu_ns) {
    kpi_store(&tree->look.reading.at, INT64_MIN);
    kpi_store(&tree->look.reading.cpu_ns, cpu_ns);
    kpi_store(&tree->look.reading.at, at);
    tree->look.stay_count = 0;
    tree->look.suspect = 0;
}

struct kpi_cpu_reading kpi_last_cpu_reading(const struct kpi_tree *tree) {
    return (struct kpi_cpu_reading){kpi_load(&tree->look.reading.at),
                                    kpi_load(&tree->look.reading.cpu_ns)};
}

void kpi_waits_start(struct kpi_tree *tree) {
    tree->look.reads_cpu = tree->recorder->cpu_ns_of != NULL;
    if (!tree->look.reads_cpu)
        return;
    tree->look.at = kpi_tree_now(tree);
    tree->look.credits = FIRST_CREDITS;
    count_switches(&tree->look, tree->look.at);
    note_reading(tree, tree->look.at, tree->recorder->cpu_ns_of(0));
}

static void add(struct kpi_tree *tree, struct kpi_cell *cell, enum kpi_wait_figure figure,
                int64_t ticks) {
    struct kpi_extras *extras =
        cell && ticks > 0 ? kpi_extras_of(tree, cell, kpi_load(&tree->recorder->epoch)) : NULL;
    if (extras)
        kpi_store(&extras->waits[figure], kpi_add(extras->waits[figure], ticks));
}

/* Adds to the total of each call, from this one outwards, that was open at `since` already. Returns
 * the innermost of those, or NULL. */
static struct kpi_call *add_to_open_calls(struct kpi_tree *tree, struct kpi_call *call,
                                          int64_t since, int64_t ticks) {
    struct kpi_call *innermost = NULL;
    for (call = kpi_open_call_from(call); call; call = kpi_open_call_from(call->outer)) {
        if (call->start > since)
            continue;
        innermost = innermost ? innermost : call;
        kpi_call_make_special(call);
        call->waited = kpi_add(call->waited, ticks);
        call->blocked += tree->look.has_blocked ? ticks : 0;
        add(tree, call->cell, KPI_ALL_WAIT, ticks);
    }
    return innermost;
}

/* While a thread is in a fiber, the scopes of its own stack go on too. */
static struct kpi_call *add_to_thread(struct kpi_tree *tree, struct kpi_call *current,
                                      int64_t since, int64_t ticks) {
    struct kpi_call *own =
        tree->stack->is_fiber ? add_to_open_calls(tree, tree->own.top, since, ticks) : NULL;
    bool was_current = !tree->stack->is_fiber || tree->switched_at <= since;
    struct kpi_call *inner = was_current ? add_to_open_calls(tree, current, since, ticks) : NULL;
    return inner ? inner : own;
}

void kpi_waits_add_away(struct kpi_tree *tree, struct kpi_call *call, int64_t ticks) {
    add(tree, call->cell, KPI_OWN_AWAY, ticks);
    add_to_open_calls(tree, call, INT64_MAX, ticks);
}

void kpi_waits_add_unseen(struct kpi_tree *tree, struct kpi_cell *cell, int64_t ticks) {
    if (tree->look.reads_cpu)
        add(tree, cell, KPI_OWN_UNPLACED, ticks);
}

/* The wait was somewhere since the last reading. Any scope that the looks found since then may have
 * had all of it, and those that were open throughout are sure to. */
static void add_unplaced(struct kpi_tree *tree, struct kpi_call *current, int64_t ticks) {
    struct kpi_look *look = &tree->look;
    int64_t marked = 0;
    for (const struct kpi_stay *stay = look->stays; stay < look->stays + look->stay_count; stay++) {
        /* The looks are only a sample, so a scope may stand for more than its stay. */
        int64_t doubted = stay->cell ? kpi_min(stay->ticks, 2 * ticks) : 0;
        add(tree, stay->cell, KPI_OWN_UNPLACED, doubted);
        marked += doubted;
    }
    struct kpi_call *around = add_to_thread(tree, current, look->reading.at, ticks);
    if (around)
        add(tree, around->cell, KPI_RESOLVED, marked);
}

static void add_stay(struct kpi_look *look, struct kpi_cell *cell, int64_t ticks) {
    struct kpi_stay *stay = look->stays, *end = stay + look->stay_count;
    while (stay < end && stay->cell != cell)
        stay++;
    if (stay < end)
        stay->ticks += ticks;
    else if (look->stay_count < KPI_LENGTH(look->stays))
        look->stays[look->stay_count++] = (struct kpi_stay){cell, ticks};
}

/* A wait that is known to lie between two readings, and what can be said of it. */
struct verdict {
    int64_t placed;   /* it was in the last gap */
    int64_t doubtful; /* of the last gap, if a reset came in between; else of all the time */
};

/* The two clocks are not read at the same instant, and may drift apart by 500 parts in a million.
 */
static int64_t wait_between(const struct kpi_look *look, struct kpi_cpu_reading from,
                            struct kpi_cpu_reading to, double ns_per_tick) {
    int64_t ticks = to.at - from.at;
    int64_t wait = ticks - kpi_ticks_to_ns(to.cpu_ns - from.cpu_ns, 1 / ns_per_tick);
    return wait > look->interval / 8 + ticks / 2000 ? wait : 0;
}

/* Only what came after the reset counts, and any of the wait may have come before. */
static struct verdict across_reset(int64_t wait, int64_t before, int64_t after) {
    int64_t placed = kpi_min(after, kpi_max(0, wait - before));
    return (struct verdict){placed, kpi_min(wait, after) - placed};
}

/* How much waiting the time before a gap can hide. Looks overlook waits that are shorter than their
 * interval, and only the number of times that the thread has blocked gives a burst of those away.
 */
static int64_t suspect_time(const struct kpi_look *look, int64_t wait, int64_t before,
                            struct kpi_switches earlier) {
    int64_t most = BEFORE_INTERVALS * look->interval;
    if (kpi_min(wait, before) > most)
        most =
            kpi_max(most, (kpi_thread_switches().blocks - earlier.blocks) * look->interval * 3 / 2);
    return kpi_min(before, most);
}

/* A wait that is longer than the suspect time before the gap must have reached into the gap. How
 * much of it came earlier is judged by how much the thread has lately waited in short gaps. */
static struct verdict judge(struct kpi_look *look, int64_t wait, int64_t before, int64_t gap,
                            struct kpi_switches earlier) {
    int64_t placed = 0, noise = look->interval / 8 + before / 64;
    int64_t suspect = suspect_time(look, wait, before, earlier);
    if (wait > suspect) {
        int64_t expected = kpi_round((double)suspect * look->short_wait_share);
        placed = kpi_min(gap, wait - (expected > noise ? expected : 0));
    }
    int64_t doubtful = wait - placed > noise ? wait - placed : 0;
    if (before > look->interval && (placed == 0 || placed == gap))
        look->short_wait_share += ((double)doubtful / (double)before - look->short_wait_share) / 4;
    else
        look->short_wait_share -= look->short_wait_share / 16;
    return (struct verdict){placed, doubtful};
}

/* A gap that is a whole call can hide no more waiting than it exceeds the scope's shortest call by,
 * unless the scope is one that waits. */
static int64_t suspect_part(const struct kpi_call *running, int64_t gap, int64_t now) {
    const struct kpi_cell *cell = running && running->start == now - gap ? running->cell : NULL;
    if (!cell)
        return gap;
    const int64_t *waits = cell->extras ? cell->extras->waits : NULL;
    int64_t waited = waits ? waits[KPI_OWN_WAIT] + waits[KPI_OWN_UNPLACED] : 0;
    return waited < kpi_cell_total(cell, cell->epoch) / 8 ? kpi_max(0, gap - cell->min) : gap;
}

static bool is_reading_due(struct kpi_look *look, const struct kpi_call *running, int64_t gap,
                           int64_t now) {
    int64_t since = now - look->reading.at, enough = READING_INTERVALS * look->interval;
    if (look->credits > 0) {
        bool is_due = gap >= look->interval || since >= enough;
        look->credits -= is_due;
        return is_due;
    }
    if (gap >= look->interval)
        look->suspect += gap >= enough ? gap : suspect_part(running, gap, now);
    return look->suspect >= enough || since >= LATEST_INTERVALS * look->interval;
}

void kpi_waits_look(struct kpi_tree *tree, struct kpi_call *running, struct kpi_call *current,
                    int64_t gap, int64_t now, bool must_read) {
    struct kpi_look *look = &tree->look;
    struct kpi_cell *cell = running ? running->cell : NULL;
    struct kpi_cpu_reading last = look->reading;
    add_stay(look, cell, now - look->at);
    if (!is_reading_due(look, running, gap, now) && !must_read)
        return;
    int64_t switch_ticks = SWITCH_INTERVALS * look->interval;
    struct kpi_switches earlier = look->switches;
    bool has_blocked = now - look->switches_at >= switch_ticks && count_switches(look, now);
    struct kpi_cpu_reading reading = {now, tree->recorder->cpu_ns_of(0)};
    double ns_per_tick = kpi_clock_rough_ns_per_tick(&tree->recorder->clock);
    int64_t wait = wait_between(look, last, reading, ns_per_tick);
    int64_t reset_at = kpi_load(&tree->recorder->reset_at);
    bool was_reset = reset_at > last.at;
    gap = kpi_min(gap, now - kpi_max(last.at, reset_at));
    int64_t before = now - last.at - gap;
    struct verdict verdict =
        was_reset ? across_reset(wait, before, gap) : judge(look, wait, before, gap, earlier);
    if (verdict.placed > 0) {
        add(tree, cell, KPI_OWN_WAIT, verdict.placed);
        look->has_blocked = has_blocked && verdict.placed >= switch_ticks;
        add_to_thread(tree, current, INT64_MAX, verdict.placed);
        look->has_blocked = false;
    }
    if (was_reset)
        add(tree, cell, KPI_OWN_UNPLACED, verdict.doubtful);
    else if (verdict.doubtful > 0)
        add_unplaced(tree, current, verdict.doubtful);
    /* A wait of that length is found without any credit. */
    bool is_long = verdict.placed > BEFORE_INTERVALS * look->interval && verdict.doubtful == 0;
    int64_t earned =
        kpi_min(wait / (look->interval / CREDITS_PER_INTERVAL), is_long ? 4 : MOST_CREDITS);
    look->credits = (uint32_t)kpi_max(look->credits, earned);
    note_reading(tree, reading.at, reading.cpu_ns);
}

void kpi_collect_pending_wait(const struct kpi_collection *collection, const struct kpi_tree *tree,
                              struct kpi_cpu_reading last) {
    const struct kpi_recorder *recorder = collection->recorder;
    if (!tree->look.reads_cpu || last.at == INT64_MIN || kpi_load(&tree->has_finished))
        return;
    struct kpi_cpu_reading reading = {kpi_recorder_now(recorder), -1};
    /* The threads of a parent process are out of reach. */
    if (!recorder->has_stopped)
        reading.cpu_ns = recorder->cpu_ns_of(tree->thread.id);
    if (kpi_last_cpu_reading(tree).at != last.at)
        return;
    int64_t wait = wait_between(&tree->look, last, reading, collection->ns_per_tick);
    int64_t before = kpi_max(0, kpi_load(&recorder->reset_at) - last.at);
    int64_t after = reading.at - last.at - before;
    struct verdict verdict =
        reading.cpu_ns < 0 ? (struct verdict){0, after} : across_reset(wait, before, after);
    const struct kpi_scope_stack *stacks[] = {&tree->own, kpi_load(&tree->stack)};
    const struct kpi_path *innermost = NULL;
    int64_t figures[KPI_WAIT_FIGURES] = {0};
    for (int i = 0; i < (stacks[1] == stacks[0] ? 1 : 2); i++) {
        for (struct kpi_call_copy call = {0}; kpi_stack_next_open(stacks[i], &call);) {
            /* The wait may all have come before this call. */
            if (verdict.placed <= call.start - last.at - before)
                verdict = (struct verdict){0, verdict.placed + verdict.doubtful};
            figures[KPI_ALL_WAIT] = kpi_min(verdict.placed, reading.at - call.start);
            kpi_add_wait_figures(collection, innermost = call.path, figures);
        }
    }
    if (innermost)
        kpi_add_wait_figures(
            collection, innermost,
            (int64_t[KPI_WAIT_FIGURES]){
                [KPI_OWN_WAIT] = figures[KPI_ALL_WAIT], [KPI_OWN_UNPLACED] = verdict.doubtful});
}
