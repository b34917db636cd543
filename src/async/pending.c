#include "async/pending.h"

#include "async/backend.h"
#include "async/ledger.h"
#include "system/shield.h"
#include "system/threads.h"

/* A poll that finds nothing costs a driver call, so they are spaced by scopes or by time. */
enum { SCOPES_PER_POLL = 32, MOST_BUSY_QUEUES = 16 };
#define POLL_INTERVAL_NS KPI_MILLISECOND
/* This is less than that interval on any counter, so the time need not be looked up sooner. */
#define TICKS_PER_LOOK 16384
#define LONGEST_SYNC_NS (60 * KPI_SECOND)

struct kpi_pending {
    bool leased; /* first, so that a tree's lease is the list */
    /* Only the thread that has the lease writes these. */
    struct kpi_timer *spare;
    uint64_t taken;
    struct kpi_timer *handed_back; /* by other threads; they are used when the spare ones run out */

    pthread_mutex_t mutex; /* for the rest */
    struct kpi_ledger ledger;
    struct kpi_timer *oldest, **end;
    size_t count;
    uint64_t submitted, submitted_at_poll, returned;
    int64_t polled_ns, looked_at;
    struct kpi_pending *next;
};

/* The timers that one pass over a list is to resolve. */
struct selection {
    const kp_backend *backend; /* NULL for all */
    uint64_t last_serial;
    bool give_up;
};

static struct kpi_arena arena;
static struct kpi_pending *lists;
static unsigned forks;

/* A finished thread's list goes to the next thread that needs one, with what is still in it. */
static __attribute__((cold)) struct kpi_pending *lease_list(void) {
    for (struct kpi_pending *list = kpi_load(&lists); list; list = list->next)
        if (!kpi_exchange(&list->leased, true))
            return list;
    struct kpi_pending *list = kpi_new(&arena, struct kpi_pending);
    if (!list)
        return NULL;
    *list = (struct kpi_pending){.leased = true, .end = &list->oldest, .next = kpi_load(&lists)};
    pthread_mutex_init(&list->mutex, NULL);
    while (!kpi_compare_swap(&lists, &list->next, list))
        continue;
    return list;
}

static struct kpi_pending *list_of(struct kpi_tree *tree) {
    bool **lease = kpi_lease_of(tree);
    if (!*lease)
        *lease = (bool *)lease_list();
    return (struct kpi_pending *)*lease;
}

static bool is_leased_to(const struct kpi_pending *list, struct kpi_tree *tree) {
    return *kpi_lease_of(tree) == &list->leased;
}

struct kpi_timer *kpi_timer_new(struct kpi_tree *tree) {
    struct kpi_pending *list = list_of(tree);
    if (list && !list->spare)
        list->spare = kpi_exchange(&list->handed_back, NULL);
    struct kpi_timer *timer = list && list->spare ? list->spare : kpi_new(&arena, struct kpi_timer);
    if (!list || !timer) {
        kpi_warn_out_of_memory(&kpi_process_diagnostics);
        return NULL;
    }
    list->spare = timer->next;
    kpi_store(&list->taken, list->taken + 1);
    timer->next = NULL;
    timer->home = list;
    timer->forks = forks;
    return timer;
}

bool kpi_pending_has_room(struct kpi_tree *tree) {
    if (kpi_load(&list_of(tree)->count) < KPI_MOST_PENDING)
        return true;
    kpi_warn(KPI_DEVICE, 0, "over %d device scopes of one thread are waiting: more are dropped",
             KPI_MOST_PENDING);
    return false;
}

bool kpi_timer_is_ours(const struct kpi_timer *timer) {
    return timer->forks == forks;
}

static bool find_place(const struct kpi_timer *timer, struct kpi_device_place *place,
                       unsigned char uuid[KPI_UUID_SIZE]) {
    const kp_backend *backend = &timer->backend;
    *place = (struct kpi_device_place){.backend_name = kpi_backend_name(backend),
                                       .clock = kpi_backend_key(backend),
                                       .queue = timer->queue_id};
    int result = backend->locate(backend->context, timer->handle, &place->device, &place->start_ns);
    place->issued_at = result > 0 ? -1 : timer->issued_at;
    if (result < 0 || !kpi_load_relaxed(&kpi_ledger_listen))
        return result >= 0;
    if (!backend->device_uuid)
        place->has_cuda_number = !strcmp(place->backend_name, "gpu");
    else if (backend->device_uuid(backend->context, place->device, uuid) == 0)
        place->uuid = uuid;
    return true;
}

/* A timer goes back to the list that it was taken from. Otherwise a thread whose scopes end on
 * others would need a new timer for every call. */
static void recycle(struct kpi_pending *list, struct kpi_timer *timer) {
    struct kpi_pending *home = timer->home;
    kpi_store(&list->returned, list->returned + 1);
    if (is_leased_to(home, kpi_self)) {
        timer->next = home->spare;
        home->spare = timer;
        return;
    }
    timer->next = kpi_load(&home->handed_back);
    while (!kpi_compare_swap(&home->handed_back, &timer->next, timer))
        continue;
}

static void retire(struct kpi_pending *list, struct kpi_timer *timer, int64_t ns) {
    struct kpi_device_place place;
    unsigned char uuid[KPI_UUID_SIZE];
    bool is_placed = ns >= 0 && timer->backend.locate && kpi_ledger_wants_places() &&
                     find_place(timer, &place, uuid);
    kpi_ledger_resolve(&list->ledger, &timer->ticket, ns, is_placed ? &place : NULL);
    if (timer->began)
        kpi_backend_release(&timer->backend, timer->handle);
    recycle(list, timer);
}

/* A scope may end on another thread than it began on, so only the sums over all lists agree. */
__attribute__((cold)) bool kpi_pending_has_any(void) {
    uint64_t outstanding = 0;
    for (const struct kpi_pending *list = kpi_load(&lists); list; list = list->next) {
        outstanding -= kpi_load(&list->returned);
        outstanding += kpi_load(&list->taken);
    }
    return outstanding != 0;
}

static bool is_selected(const struct kpi_timer *timer, const struct selection *selection) {
    const kp_backend *backend = selection->backend;
    return timer->serial <= selection->last_serial &&
           (!backend ||
            (backend->poll == timer->backend.poll && backend->context == timer->backend.context));
}

static bool is_behind_any(const struct kpi_timer *timer, const struct kpi_timer *const *waiting,
                          size_t count) {
    for (size_t i = 0; i < count; i++)
        if (waiting[i]->queue_id == timer->queue_id &&
            waiting[i]->backend.poll == timer->backend.poll)
            return true;
    return false;
}

/* The caller holds the list's mutex. Queues finish in order, so each is asked only up to its first
 * timer that is not ready. Returns whether any selected timer is left. */
static bool resolve_ready(struct kpi_pending *list, const struct selection *selection) {
    const struct kpi_timer *waiting[MOST_BUSY_QUEUES];
    size_t busy_queues = 0;
    for (struct kpi_timer **place = &list->oldest; *place && busy_queues < MOST_BUSY_QUEUES;) {
        struct kpi_timer *timer = *place;
        if (!is_selected(timer, selection) || is_behind_any(timer, waiting, busy_queues)) {
            place = &timer->next;
            continue;
        }
        int64_t ns = -1;
        int result = timer->backend.poll(timer->backend.context, timer->handle, &ns);
        if (result == -EAGAIN && !selection->give_up) {
            waiting[busy_queues++] = timer;
            place = &timer->next;
            continue;
        }
        if (result == -EAGAIN)
            kpi_warn(KPI_DEVICE, 1, "device work did not finish in time: its scopes are dropped");
        *place = timer->next;
        if (!*place)
            list->end = place;
        kpi_store(&list->count, list->count - 1);
        retire(list, timer, result == 0 ? ns : -1);
    }
    return busy_queues > 0;
}

static bool lock_and_resolve(struct kpi_pending *list, const struct selection *selection) {
    pthread_mutex_lock(&list->mutex);
    bool some_left = resolve_ready(list, selection);
    pthread_mutex_unlock(&list->mutex);
    return some_left;
}

/* Waits for what is in the list now, not for what its thread adds meanwhile. */
static bool wait_for(struct kpi_pending *list, struct selection *selection, int64_t since,
                     int64_t timeout_ns) {
    selection->last_serial = kpi_load(&list->submitted);
    while (lock_and_resolve(list, selection)) {
        if (kpi_monotonic_ns() - since >= timeout_ns)
            return false;
        kpi_back_off(since);
    }
    return true;
}

static bool is_poll_due(struct kpi_pending *list, int64_t now) {
    bool has_many = list->submitted - list->submitted_at_poll >= SCOPES_PER_POLL;
    if (!has_many && (uint64_t)now - (uint64_t)list->looked_at < TICKS_PER_LOOK)
        return false;
    list->looked_at = now;
    int64_t now_ns = kpi_monotonic_ns();
    if (!has_many && now_ns - list->polled_ns < POLL_INTERVAL_NS)
        return false;
    list->submitted_at_poll = list->submitted;
    list->polled_ns = now_ns;
    return true;
}

static void issue(struct kpi_pending *list, struct kpi_timer *timer, bool ended) {
    kpi_ledger_issue(&list->ledger, &timer->ticket, kpi_backend_name(&timer->backend),
                     timer->marker_ticks);
    kpi_store(&list->submitted, list->submitted + 1);
    /* This comes before the new timer joins, since that cannot be ready yet. */
    if (is_poll_due(list, timer->ticket.ended_at))
        resolve_ready(list, &(struct selection){.last_serial = UINT64_MAX});
    if (ended) {
        timer->serial = list->submitted;
        *list->end = timer;
        list->end = &timer->next;
        kpi_store(&list->count, list->count + 1);
    } else {
        retire(list, timer, -1);
    }
}

void kpi_timer_submit(struct kpi_tree *tree, struct kpi_timer *timer, bool ended) {
    struct kpi_pending *list = list_of(tree);
    if (!list)
        return;
    bool must_wait = ended && timer->sync;
    pthread_mutex_lock(&list->mutex);
    if (kpi_timer_is_unsampled(timer)) {
        kpi_ledger_pass_over(&list->ledger, &timer->ticket);
        recycle(list, timer);
    } else {
        issue(list, timer, ended);
    }
    pthread_mutex_unlock(&list->mutex);
    if (must_wait)
        wait_for(list, &(struct selection){0}, kpi_monotonic_ns(), LONGEST_SYNC_NS);
}

/* Holding the tree keeps signal handlers away. Inside kprof it returns NULL, since the interrupted
 * work may hold a list's mutex. */
static struct kpi_tree *hold_unless_inside(void) {
    return kpi_load(&lists) && !kpi_is_inside_kprof() ? kpi_thread_hold() : NULL;
}

void kpi_pending_poll(void) {
    struct kpi_tree *tree = hold_unless_inside();
    if (!tree)
        return;
    for (struct kpi_pending *list = kpi_load(&lists); list; list = list->next)
        if (is_leased_to(list, tree) || !kpi_load(&list->leased))
            lock_and_resolve(list, &(struct selection){.last_serial = UINT64_MAX});
    kpi_tree_release(tree);
}

__attribute__((cold)) void kpi_pending_drain(const kp_backend *backend, int64_t timeout_ns) {
    KPI_SHIELD();
    struct kpi_tree *tree = hold_unless_inside();
    if (!tree)
        return;
    int64_t since = kpi_monotonic_ns();
    for (struct kpi_pending *list = kpi_load(&lists); list; list = list->next) {
        struct selection selection = {.backend = backend};
        selection.give_up = !wait_for(list, &selection, since, timeout_ns);
        if (selection.give_up)
            lock_and_resolve(list, &selection);
    }
    kpi_tree_release(tree);
}

__attribute__((cold)) void kp_backend_drain(const kp_backend *backend, int64_t timeout_ns) {
    kp_backend copy;
    if (backend && kpi_backend_copy(&copy, backend))
        kpi_pending_drain(&copy, timeout_ns);
}

__attribute__((cold)) void kpi_pending_after_fork(void) {
    lists = NULL;
    forks++;
}
