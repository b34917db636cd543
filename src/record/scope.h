/* The hot path. It handles only the common case, without calling a function, and leaves any other
 * untouched for the general code in stack.c.
 *
 * It does not mark the tree as busy. Its stores are in such a sequence that a signal handler can
 * record scopes of its own between any two of them.
 *
 * The clock is read first on entry and last on exit. A read waits for the loads before it, so this
 * lets kprof's cache misses overlap the scope's own work, and a few nanoseconds of them count as
 * that scope's time.
 *
 * Among work, a call touches four cache lines that other scopes do not: its link, its cell, its bin
 * and the caller's code. With speculative store bypass off, as on many virtual machines, every
 * later load waits for the address of a store, so keep the chain of loads to such an address short.
 *
 * Measure a change among work: rearranging a test on the way out can move the cost by 3 ns and
 * leave an empty scope unchanged. Calling without the PLT, fetching links ahead and keeping bins
 * inside the cell make no clear difference. */
#ifndef KPI_RECORD_SCOPE_H
#define KPI_RECORD_SCOPE_H

#include "record/look.h"
#include "record/stack.h"

/* Starts a scope in the general case. Takes a tree that is held, and releases it. */
void *kpi_enter_held(struct kpi_tree *tree, uintptr_t opener, uintptr_t stack_pointer,
                     const struct kpi_label *label);

/* Closes the scopes and steps that a longjmp has left behind, so that no snapshot has them open,
 * and books what the thread has not booked yet. */
void kpi_repair_this_thread(uintptr_t stack_pointer);

void *kpi_enter_slowly(void **guard, const kp_site_ *site, const uintptr_t *return_slot,
                       struct kpi_tree *tree, uintptr_t stack_pointer);
void kpi_leave_slowly(void **guard, struct kpi_tree *tree, int64_t now);

/* Closes the top call, which is not special, where kpi_close() cannot. While there is a timeline,
 * that is every call. */
void kpi_close_otherwise(struct kpi_tree *tree, int64_t now);

/* The compiler may not move memory accesses across this read. */
static inline __attribute__((always_inline)) int64_t kpi_cycles_here(void) {
    kpi_signal_fence();
    int64_t now = kpi_cycles();
    __asm__ volatile("" : "+r"(now) : : "memory");
    return now;
}

/* Puts the entry above `top` on the stack, for a call that is not open yet.
 *
 * The fetches run while the scope does. Cells lie in the sequence of their first calls, so in a
 * loop the next one in memory is mostly the next to be needed. */
static inline __attribute__((always_inline)) void
kpi_push(struct kpi_tree *tree, struct kpi_call *call, struct kpi_cell *cell) {
    uint64_t seed = kpi_seed_of(cell);
    kpi_store(&call->cell, cell);
    call->seed = seed;
    kpi_store(&tree->top, call);
    /* A signal handler may have used the entry just before it was on top. */
    kpi_signal_fence();
    kpi_store(&call->cell, cell);
    call->seed = seed;
    __builtin_prefetch(kpi_bin_of_last(cell), 1);
    __builtin_prefetch(cell + 1, 1);
}

static inline __attribute__((always_inline)) void *
kpi_open_guarded(struct kpi_tree *tree, struct kpi_call *call, struct kpi_cell *cell, void **guard,
                 const uintptr_t *return_slot, int64_t now) {
    kpi_fill_guard(guard, call);
    kpi_push(tree, call, cell);
    kpi_note_return(call, return_slot);
    kpi_open(call, (uintptr_t)guard, now);
    return call;
}

/* Whether the cell expects an ordinary call, and there is no timeline. */
static inline __attribute__((always_inline)) bool
kpi_may_close_quickly(const struct kpi_tree *tree, const struct kpi_cell *cell) {
    return kpi_expects_ordinary(cell, kpi_load_relaxed(&kpi_process_recorder.untraced_epoch) +
                                          tree->slices_seen);
}

/* Closes the top call, which is not special and whose cell expects an ordinary one. `bin` is that
 * of the cell's last call. Returns false, with nothing changed, if this call is not an ordinary
 * one or a look is due. */
static inline __attribute__((always_inline)) bool kpi_close_ordinary(struct kpi_tree *tree,
                                                                     struct kpi_call *call,
                                                                     struct kpi_cell *cell,
                                                                     uint16_t *bin, int64_t now) {
    int64_t duration = now - call->start;
    if (!kpi_is_ordinary(cell, duration) || kpi_look_is_due(tree, now))
        return false;
    kpi_cell_add_ordinary(cell, bin, duration, now, &call->opener);
    tree->last_closed = cell;
    kpi_store(&tree->top, call->outer);
    return true;
}

/* Closes the top call, which is not special. */
static inline __attribute__((always_inline)) void kpi_close(struct kpi_tree *tree,
                                                            struct kpi_call *call) {
    struct kpi_cell *cell = call->cell;
    if (!kpi_may_close_quickly(tree, cell)) {
        kpi_close_otherwise(tree, kpi_cycles());
        return;
    }
    uint16_t *bin = kpi_bin_of_last(cell);
    __asm__ volatile("" : "+r"(bin));
    int64_t now = kpi_cycles_here();
    if (!kpi_close_ordinary(tree, call, cell, bin, now))
        kpi_close_otherwise(tree, now);
}

static inline __attribute__((always_inline)) struct kpi_cell *
kpi_known_site(const struct kpi_tree *tree, const struct kpi_call *top, const kp_site_ *site,
               uint64_t object_id) {
    return kpi_linked_cell(
        tree, kpi_key_of((uintptr_t)site + object_id, top->seed, &kpi_process_recorder));
}

/* The cell for a run-time name, if nothing stands in the way of the hot path. */
static inline __attribute__((always_inline)) struct kpi_cell *
kpi_known_text(const struct kpi_tree *tree, const char *text, size_t most) {
    if (kpi_unlikely(tree->gate || !text))
        return NULL;
    struct kpi_text name = {text, strnlen(text, kpi_readable_length(most))};
    uint64_t key = kpi_key_of(kpi_hash(text, name.length), tree->top->seed, &kpi_process_recorder);
    struct kpi_cell *cell = kpi_linked_cell(tree, key);
    return cell && kpi_cell_has_name(cell, name) ? cell : NULL;
}

/* These two are for a tree of the process's recorder whose gate is open. */
static inline __attribute__((always_inline)) void *kpi_enter(void **guard, const kp_site_ *site,
                                                             const uintptr_t *return_slot,
                                                             uint64_t object_id,
                                                             struct kpi_tree *tree) {
    struct kpi_call *top = tree->top;
    if (kpi_unlikely(!top->seed))
        return kpi_enter_slowly(guard, site, return_slot, tree, KPI_CALLERS_STACK());
    int64_t now = kpi_cycles_here();
    struct kpi_call *call = top->inner;
    struct kpi_cell *cell = kpi_known_site(tree, top, site, object_id);
    if (kpi_unlikely(!cell) || kpi_unlikely(!call) || kpi_may_be_stale(top, (uintptr_t)guard) ||
        kpi_look_is_due(tree, now))
        return kpi_enter_slowly(guard, site, return_slot, tree, KPI_CALLERS_STACK());
    return kpi_open_guarded(tree, call, cell, guard, return_slot, now);
}

/* The call comes from the guard and is only checked against the tree, which keeps two dependent
 * loads out of the addresses of the stores. The compiler must not see that the two are equal, or it
 * might go on with the tree's. */
static inline __attribute__((always_inline)) void kpi_leave(void **guard, struct kpi_tree *tree) {
    if (kpi_likely(tree->top == *guard)) {
        kpi_signal_fence();
        struct kpi_call *call = *guard;
        if (kpi_likely(call->opener == (uintptr_t)guard)) {
            kpi_close(tree, call);
            return;
        }
    }
    kpi_leave_slowly(guard, tree, kpi_cycles());
}

#endif
