#include "runtime/inheritance.h"

#include "profile/history.h"
#include "profile/merge.h"
#include "profile/slowest.h"
#include "profile/threads.h"
#include "profile/timeline.h"
#include "runtime/snapshot.h"
#include "system/clock.h"
#include "system/liveness.h"
#include "system/process.h"
#include "system/shield.h"
#include "system/threads.h"

/* A short-lived daemon can end before its parent has been given the processor to end on. So a child
 * waits for a parent that is runnable and has done next to nothing since the fork. */
#define LONGEST_WAIT_NS (250 * KPI_MILLISECOND)
#define NEXT_TO_NOTHING_NS (2 * KPI_MILLISECOND)

enum { PID_BITS = 23 };

/* A process's will lies in memory that it shares with all its descendants. */
struct will {
    uint64_t reported_forks; /* how often it had forked at its latest report */
    int heir;
    /* A child that was forked later has more of the counts, so the others leave them to it. */
    uint64_t favourite; /* its calls, above the bits of its pid; 0 for none */
};

/* Oldest first. */
static struct forebear {
    int pid, session;
    bool is_first, has_left_file, is_inherited;
    struct will *will;
    uint64_t fork_number;
    int64_t forked_at_ns, cpu_ns;
    kp_profile *counts; /* unfinished; NULL if it had none */
} forebears[KPI_MOST_FOREBEARS];
static int forebear_count;

static struct own {
    struct will *will;
    uint64_t forks;
    bool has_left_file;
} own;
static int own_pid;
static int64_t forked_at_unix_us;
static bool is_forked, is_untouched;

/* The counts of a forebear that are still in the live trees. */
static struct {
    struct forebear *of;
    struct kpi_forked_threads threads;
} unpreserved;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void kpi_inheritance_before_fork(void) {
    kpi_store(&own_pid, kpi_pid());
    kpi_fetch_add(&own.forks, 1);
    struct will *none = NULL;
    if (kpi_load(&own.will))
        return;
    struct will *will = kpi_map_shared(sizeof *will);
    if (will && !kpi_compare_swap(&own.will, &none, will))
        kpi_unmap(will, sizeof *will);
}

void kpi_inheritance_after_fork(const struct kpi_forked_threads *threads) {
    pthread_mutex_init(&mutex, NULL);
    for (int i = 0; i < forebear_count; i++)
        forebears[i].is_inherited = false;
    /* From a new pid namespace, a parent that is alive would seem to have ended. */
    if (!own.will || forebear_count == KPI_MOST_FOREBEARS || !kpi_sees_parent()) {
        forebear_count = 0;
        unpreserved.of = NULL;
    } else {
        struct forebear *parent = &forebears[forebear_count++];
        *parent = (struct forebear){.pid = own_pid,
                                    .session = kpi_session(),
                                    .is_first = !is_forked,
                                    .has_left_file = own.has_left_file,
                                    .will = own.will,
                                    .fork_number = own.forks,
                                    .forked_at_ns = kpi_boot_ns(),
                                    .cpu_ns = kpi_cpu_ns_of(own_pid)};
        if (!is_untouched && kpi_recorder_has_started()) {
            unpreserved.of = parent;
            unpreserved.threads = *threads;
        }
    }
    own = (struct own){0};
    forked_at_unix_us = kpi_unix_us();
    is_forked = is_untouched = true;
}

static bool has_reported(const struct forebear *forebear) {
    return forebear->has_left_file ||
           kpi_load(&forebear->will->reported_forks) >= forebear->fork_number;
}

static uint64_t calls_of(const struct forebear *forebear) {
    return forebear->counts
               ? (uint64_t)kpi_min(kpi_count_calls(forebear->counts), INT64_MAX >> PID_BITS)
               : 0;
}

static bool is_outranked(const struct forebear *forebear, uint64_t favourite) {
    return favourite >> PID_BITS > calls_of(forebear) &&
           kpi_is_alive((int)(favourite % (1 << PID_BITS)));
}

static void stand_for_favourite(const struct forebear *forebear) {
    uint64_t *place = &forebear->will->favourite, favourite = kpi_load(place);
    uint64_t own_entry = calls_of(forebear) << PID_BITS | (uint64_t)kpi_pid();
    while (!is_outranked(forebear, favourite) && !kpi_compare_swap(place, &favourite, own_entry))
        continue;
}

static void preserve(void) {
    struct forebear *forebear = unpreserved.of;
    if (forebear && !has_reported(forebear)) {
        forebear->counts = kpi_forked_threads_collect(&unpreserved.threads);
        stand_for_favourite(forebear);
    }
    kpi_store(&unpreserved.of, NULL);
}

void kpi_inheritance_preserve(void) {
    if (!kpi_load(&is_untouched))
        return;
    KPI_HOLD(&mutex);
    preserve();
    kpi_store(&is_untouched, false);
}

bool kpi_is_untouched_child(void) {
    return kpi_load(&is_untouched);
}

static bool has_ended(const struct forebear *forebear, bool may_wait) {
    for (int64_t since = kpi_monotonic_ns();;) {
        enum kpi_liveness state = kpi_liveness_of(forebear->pid, forebear->forked_at_ns);
        bool may_end_soon = state == KPI_ENDING ||
                            (state == KPI_RUNNING &&
                             kpi_cpu_ns_of(forebear->pid) - forebear->cpu_ns < NEXT_TO_NOTHING_NS);
        if (!may_wait || !may_end_soon || kpi_monotonic_ns() - since > LONGEST_WAIT_NS)
            return state <= KPI_ENDING;
        kpi_sleep(KPI_MILLISECOND / 10);
    }
}

/* Claims the forebear's counts. If a nearer forebear had claimed them, they pass on with that one's
 * own. */
static bool become_heir(struct forebear *forebear) {
    int heir = kpi_load(&forebear->will->heir);
    bool is_free = heir == 0 && !is_outranked(forebear, kpi_load(&forebear->will->favourite));
    for (const struct forebear *each = forebear + 1; each < forebears + forebear_count; each++)
        is_free |= each->is_inherited && each->pid == heir;
    return is_free && kpi_compare_swap(&forebear->will->heir, &heir, kpi_pid());
}

/* The search ends at a forebear that is alive, since that has the first right to the counts of
 * older ones. */
void kpi_inherit(bool is_last_chance) {
    if (forebear_count == 0)
        return;
    KPI_HOLD(&mutex);
    bool may_be_daemon = !is_untouched || kpi_session() != forebears->session;
    for (int i = forebear_count - 1; i >= 0; i--) {
        struct forebear *forebear = &forebears[i];
        if (forebear->is_inherited || (i == 0 && has_reported(forebear)))
            continue;
        if (!has_ended(forebear, is_last_chance && may_be_daemon))
            return;
        if (has_reported(forebear))
            continue;
        preserve();
        kpi_store(&forebear->is_inherited, become_heir(forebear));
    }
}

bool kpi_is_first_or_its_heir(void) {
    return !kpi_is_forked_child() ||
           (forebear_count > 0 && forebears->is_first && kpi_load(&forebears->is_inherited));
}

static const kp_profile *inherited_counts(int i) {
    return kpi_load(&forebears[i].is_inherited) ? kpi_load(&forebears[i].counts) : NULL;
}

bool kpi_has_inherited(void) {
    for (int i = 0; i < forebear_count; i++)
        if (inherited_counts(i))
            return true;
    return false;
}

static void delay_calls(kp_profile *tree, int64_t ns) {
    for (uint32_t i = 1; tree && i < tree->node_count; i++) {
        kp_node *node = tree->nodes[i];
        node->first_at = kpi_add(node->first_at, ns);
        node->stats.last_at = kpi_add(node->stats.last_at, ns);
        node->stats.slowest_at = kpi_add(node->stats.slowest_at, ns);
        for (struct kpi_slow_call *call = node->slowest; call; call = call->next)
            call->at_ns = kpi_add(call->at_ns, ns);
        kpi_history_delay(tree, node, ns);
    }
}

/* Each process's times count from its fork, so what came later moves by the length of the rest. */
void kpi_inheritance_add_counts(kp_profile *profile) {
    for (int i = forebear_count - 1; i >= 0; i--) {
        const kp_profile *counts = inherited_counts(i);
        if (!counts)
            continue;
        delay_calls(profile, counts->run.wall_ns);
        delay_calls(profile->steps, counts->run.wall_ns);
        kpi_profile_merge(profile, counts);
        kpi_profile_merge(profile->steps, counts->steps);
        for (const struct kpi_thread *thread = counts->threads; thread; thread = thread->next)
            kpi_profile_copy_thread(profile, &thread->info, counts, thread);
    }
}

void kpi_inheritance_add_run(kp_profile *profile, bool has_added_counts) {
    struct kpi_run *run = &profile->run;
    bool is_from_load = !is_forked || (has_added_counts && kpi_is_first_or_its_heir());
    run->start_unix_us = is_from_load ? kpi_start_unix_ns() / 1000 : forked_at_unix_us;
    for (int i = 0; has_added_counts && i < forebear_count; i++) {
        if (kpi_load(&forebears[i].is_inherited))
            run->forebears[run->forebear_count++] = forebears[i].pid;
        const kp_profile *counts = inherited_counts(i);
        int64_t ns = counts ? counts->run.wall_ns : 0;
        run->wall_ns = kpi_add(run->wall_ns, ns);
        profile->origin_us -= ns / 1000;
        kpi_timeline_delay(profile, ns);
    }
}

/* The counts are not freed, since another thread may be reading them. */
void kpi_inheritance_forget_counts(void) {
    if (forebear_count == 0)
        return;
    KPI_HOLD(&mutex);
    unpreserved.of = NULL;
    for (int i = 0; i < forebear_count; i++)
        kpi_store(&forebears[i].counts, NULL);
}

void kpi_inheritance_note_report(bool has_pid_in_name) {
    struct will *will = kpi_load(&own.will);
    if (will)
        kpi_store(&will->reported_forks, kpi_load(&own.forks));
    kpi_store(&own.has_left_file, has_pid_in_name);
}
