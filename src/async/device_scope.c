/* Scopes that a backend times too. The markers lie outside the host time, except in `sync` mode,
 * where the wait for the end marker is the point. */
#include "async/backend.h"
#include "async/devices.h"
#include "async/ledger.h"
#include "async/pending.h"
#include "base/options.h"
#include "system/shield.h"

static void (*job_barrier)(void);

void kpi_set_job_barrier(void (*barrier)(void)) {
    kpi_store(&job_barrier, barrier);
}

static void meet_at_barrier(const struct kpi_timer *timer) {
    void (*barrier)(void) = kpi_load(&job_barrier);
    if (barrier)
        barrier();
    if (timer->backend.barrier)
        timer->backend.barrier(timer->backend.context);
}

static inline void identify_queue(struct kpi_timer *timer) {
    const kp_backend *backend = &timer->backend;
    uint64_t id = backend->identify ? backend->identify(backend->context, timer->queue)
                                    : (uintptr_t)timer->queue;
    timer->queue_is_unknown = id == KP_QUEUE_UNKNOWN;
    timer->queue_id = id + kpi_backend_key(backend);
}

/* A fiber's scope may end on another thread, where the same handle may stand for another queue. */
static __attribute__((cold)) bool is_same_queue_here(const struct kpi_timer *timer) {
    struct kpi_timer here = *timer;
    identify_queue(&here);
    if (!timer->queue_is_unknown && here.queue_id == timer->queue_id)
        return true;
    kpi_warn(KPI_DEVICE, 2,
             "a fiber's device scope ended on another thread, which has another queue under the "
             "same handle: such scopes are dropped");
    return false;
}

/* A scope that kprof closes may have outlived its queue, so it gets no end marker. */
static int64_t end_timer(struct kpi_hook *hook, struct kpi_tree *tree, int64_t now, bool orderly) {
    struct kpi_timer *timer = (struct kpi_timer *)hook;
    if (!kpi_timer_is_ours(timer))
        return now;
    KPI_SHIELD();
    bool sync = timer->sync;
    if (orderly && sync)
        meet_at_barrier(timer);
    bool ended = orderly && timer->began &&
                 (tree == timer->began_on || is_same_queue_here(timer)) &&
                 timer->backend.end(timer->backend.context, timer->queue, timer->handle) == 0;
    if (ended && timer->queue_is_unknown)
        identify_queue(timer);
    if (!kpi_timer_is_unsampled(timer))
        timer->marker_ticks =
            hook->started_at - timer->issued_at + (sync ? 0 : kpi_tree_now(tree) - now);
    timer->ticket.ended_at = sync ? KPI_WHEN_RESOLVED : now;
    timer->ticket.epoch = kpi_load(&kpi_process_recorder.epoch);
    kpi_timer_submit(tree, timer, ended);
    return sync ? kpi_tree_now(tree) : now;
}

static struct kpi_timer *outer_of(const struct kpi_timer *timer) {
    return (struct kpi_timer *)timer->hook.outer;
}

/* The nearest scope on that queue, from `outer` outwards, that will have a time to take an inner
 * scope's time from. One whose start marker failed will not. */
static struct kpi_timer *holder_on(uint64_t queue_id, struct kpi_timer *outer) {
    while (outer &&
           (outer->queue_id != queue_id || !(outer->began || kpi_timer_is_unsampled(outer))))
        outer = outer_of(outer);
    return outer;
}

static void relate_to_outer_scopes(struct kpi_timer *timer, struct kpi_timer *outer) {
    /* A scope may have begun before its queue was made. */
    for (struct kpi_timer *each = outer; each; each = outer_of(each))
        if (each->queue_is_unknown && !kpi_timer_is_unsampled(each))
            identify_queue(each);
    bool is_inside = outer && outer->detached_depth == timer->detached_depth;
    timer->ticket.account.on_other_queue =
        is_inside ? outer->queue_id != timer->queue_id : timer->detached_depth > 0;
    struct kpi_timer *holder = holder_on(timer->queue_id, outer);
    if (holder) {
        holder->ticket.holds_others = true;
        timer->ticket.account.holder = holder->ticket.account.path;
        timer->ticket.holders_step = holder->ticket.step;
    }
}

/* How many calls this one stands for, or 0 if it is not to be timed. One call of each block is, at
 * a place that varies, so no loop's period can hide. Blocks grow from 1 as the calls add up, so
 * rare scopes are timed in full and no timed call decides more than a small part of the total. */
static inline int64_t calls_stood_for(const struct kpi_new_call *opening, uint64_t largest) {
    enum { BLOCKS_PER_SIZE = 16 };
    if (largest <= 1)
        return 1;
    uint64_t call = (uint64_t)opening->number - 1;
    uint64_t size = UINT64_C(1) << (63 - __builtin_clzll(call / BLOCKS_PER_SIZE | 1));
    if (size > largest)
        size = largest;
    uint64_t place = call % size;
    bool is_chosen = kpi_mix(kpi_mix(call - place + opening->path->identity.hash)) % size == place;
    return is_chosen ? (int64_t)size : 0;
}

static struct kpi_hook *begin_timer(struct kpi_tree *tree, const struct kpi_new_call *call,
                                    const kp_backend *backend, void *queue, bool sync) {
    KPI_SHIELD();
    struct kpi_timer *timer = kpi_timer_new(tree);
    if (!timer)
        return NULL;
    timer->hook.on_close = end_timer;
    /* Processes that meet at a barrier must all time the same calls. */
    uint64_t one_in = sync ? 1 : (uint64_t)kpi_option(KPI_OPTION_ASYNC_SAMPLE);
    timer->ticket = (struct kpi_ticket){.account.path = call->path,
                                        .step = kpi_current_step(),
                                        .stands_for = calls_stood_for(call, one_in),
                                        .call = call->number};
    timer->backend = *backend;
    timer->began_on = tree;
    timer->queue = queue;
    timer->handle = NULL;
    timer->detached_depth = call->detached_depth;
    timer->sync = sync;
    timer->began = false;
    if (!kpi_timer_is_unsampled(timer)) {
        if (sync)
            meet_at_barrier(timer);
        timer->issued_at = kpi_tree_now(tree);
        timer->began = kpi_pending_has_room(tree) &&
                       backend->begin(backend->context, queue, &timer->handle) == 0;
    }
    /* This follows the start marker, which may have started the backend. */
    identify_queue(timer);
    relate_to_outer_scopes(timer, kpi_innermost_timer(tree));
    return &timer->hook;
}

/* Takes a tree that is held, and releases it. */
static void *enter(struct kpi_tree *tree, struct kpi_new_call *call, const kp_backend *backend,
                   void *queue) {
    int64_t mode = kpi_option(KPI_OPTION_ASYNC);
    kp_backend copy;
    bool is_wanted = backend && mode != KPI_ASYNC_OFF && kpi_load_relaxed(&kp_recording_) &&
                     (backend = kpi_backend_checked(backend, &copy));
    struct kpi_hook *hook = NULL;
    if (kpi_call_prepare(tree, call, is_wanted) && is_wanted && mode != KPI_ASYNC_HOST)
        hook = begin_timer(tree, call, backend, queue, mode == KPI_ASYNC_SYNC);
    return kpi_call_start(tree, call, hook);
}

void *kp_enter_device_(void **guard, const kp_site_ *site, const kp_backend *backend, void *queue) {
    struct kpi_tree *tree = kpi_thread_hold_if_recording();
    struct kpi_new_call call = {.guard = guard, .stack_pointer = KPI_CALLERS_STACK(), .site = site};
    return tree ? enter(tree, &call, backend, queue) : NULL;
}

void *kp_enter_async_(void **guard, const kp_site_ *site) {
    struct kpi_tree *tree = kpi_thread_hold_if_recording();
    if (!tree)
        return NULL;
    kp_backend backend;
    void *queue;
    bool is_installed = kpi_backend_installed(&backend, &queue);
    struct kpi_new_call call = {.guard = guard, .stack_pointer = KPI_CALLERS_STACK(), .site = site};
    return enter(tree, &call, is_installed ? &backend : NULL, queue);
}

void kp_backend_begin(const char *text, const kp_backend *backend, void *queue) {
    struct kpi_tree *tree = kpi_thread_hold();
    struct kpi_new_call call = {.stack_pointer = KPI_CALLERS_STACK(), .text = text};
    if (tree)
        enter(tree, &call, backend, queue);
}

void kp_backend_end(void) {
    struct kpi_tree *tree = kpi_thread_hold();
    if (tree) {
        kpi_call_end_pair(tree);
        kpi_tree_release(tree);
    }
}
