#include "record/stack.h"

#include "record/breakdown.h"
#include "record/look.h"
#include "record/step_claims.h"
#include "record/stretches.h"
#include "record/waits.h"
#include "system/shield.h"

/* What closed a scope that had not ended by itself. */
struct culprit {
    const char *event;
    const char *name; /* may be NULL */
    const char *file;
    int line;
};

/* A fiber's entries stay with it from thread to thread, and are used again by a later fiber. */
static struct kpi_arena fiber_calls;

struct kpi_arena *kpi_stack_arena(struct kpi_tree *tree) {
    return tree->stack->is_fiber ? &fiber_calls : &tree->arena;
}

static uintptr_t opener_of(const struct kpi_call *call) {
    return call->opener & ~KPI_SPECIAL;
}

static bool is_guard(uintptr_t opener) {
    return opener != KPI_CLOSED && !kpi_is_pair(opener);
}

static bool is_muted(const struct kpi_call *call) {
    return call->opener & KPI_SPECIAL && call->is_muted;
}

static void make_untimed(struct kpi_call *call, struct kpi_path *under) {
    kpi_store(&call->path, NULL);
    call->under = under;
    call->return_slot = NULL;
    call->is_muted = call->was_suspended = call->has_breakdown = false;
}

void kpi_stack_init(struct kpi_scope_stack *stack, struct kpi_path *under) {
    make_untimed(&stack->base, under);
    stack->base.opener = KPI_PAIR | KPI_SPECIAL;
    stack->base.was_suspended = true;
    stack->top = &stack->base;
    stack->excess_pairs = 0;
    stack->may_have_blocks = stack->may_watch_cells = false;
}

/* A thread's entries start at cache lines. A fiber's are packed, since there may be very many. */
static __attribute__((cold)) struct kpi_call *grow(struct kpi_tree *tree) {
    struct kpi_scope_stack *stack = tree->stack;
    if (stack->capacity == KPI_MOST_OPEN_CALLS || stack->excess_pairs > 0)
        return NULL;
    struct kpi_call *call =
        kpi_allocate_aligned(kpi_stack_arena(tree), sizeof *call, stack->is_fiber ? 16 : 64);
    if (!call) {
        kpi_warn_out_of_memory(tree->recorder->diagnostics);
        return NULL;
    }
    call->outer = tree->top;
    kpi_store(&tree->top->inner, call);
    stack->capacity++;
    return call;
}

/* The entry for a new call, or NULL if there is no room. */
static struct kpi_call *next_entry(struct kpi_tree *tree) {
    return kpi_likely(tree->top->inner) ? tree->top->inner : grow(tree);
}

__attribute__((cold)) void kpi_call_set_mirrored(struct kpi_call *call, bool is_mirrored) {
    void (*push)(const char *) = kpi_load(&kpi_mirror.push);
    kpi_call_make_special(call);
    if (!push || call->is_mirrored == is_mirrored)
        return;
    KPI_SHIELD();
    call->is_mirrored = is_mirrored;
    if (is_mirrored)
        push(call->path->identity.name.bytes);
    else
        kpi_mirror.pop();
}

/* The hot path reads the counter itself, so a tree leaves it once the counter has restarted. */
static __attribute__((cold)) int64_t leave_counter(struct kpi_tree *tree, int64_t now) {
    tree->gate |= KPI_GATE_SLOW;
    for (struct kpi_call *call = tree->top; call->outer; call = call->outer)
        if (kpi_call_is_timed(call))
            kpi_store(&call->start, kpi_mend_cycles(call->start));
    return kpi_mend_cycles(now);
}

static void call_hook(struct kpi_tree *tree, struct kpi_call *call, struct kpi_ending *ending,
                      bool orderly) {
    struct kpi_hook *hook = call->hook;
    call->hook = NULL;
    tree->stack->innermost_hook = hook->outer;
    hook->started_at = ending->start;
    ending->end = hook->on_close(hook, tree, ending->end, orderly);
}

static void end_special(struct kpi_tree *tree, struct kpi_call *call, struct kpi_ending *ending,
                        bool is_pause) {
    if (call->absence)
        ending->absent =
            kpi_absence_of(call->absence, call->absence_epoch, tree->recorder, ending->end);
    if (ending->absent > 0 && tree->stack->is_fiber && tree->look.reads_cpu)
        kpi_waits_add_away(tree, call, ending->absent);
    if (call->has_breakdown || call->was_suspended)
        kpi_end_breakdown(tree, call, !is_pause, ending->end - ending->start);
    ending->breakdown = kpi_breakdown_of(call);
    ending->waited = call->waited;
    ending->has_blocked = call->blocked > call->waited / 2;
    ending->overlaps = call->was_suspended;
    if (call->is_mirrored)
        kpi_call_set_mirrored(call, false);
}

static void close_top(struct kpi_tree *tree, int64_t now, bool orderly) {
    struct kpi_call *call = tree->top;
    if (kpi_counter_has_restarted(now) && !tree->recorder->clock.read)
        now = leave_counter(tree, now);
    /* It is closed already if a signal handler jumped out of its start or end. */
    if (kpi_call_is_timed(call) && opener_of(call) != KPI_CLOSED) {
        struct kpi_cell *cell = call->cell;
        struct kpi_ending ending = {.start = call->start, .end = now, .outer = call->outer};
        bool has_hook = call->opener & KPI_SPECIAL && call->hook;
        if (has_hook)
            call_hook(tree, call, &ending, orderly);
        if (kpi_look_is_due(tree, ending.end))
            kpi_look(tree, call, ending.end);
        bool is_stretch = kpi_unlikely(tree->stretch) && orderly && !has_hook;
        if (call->opener & KPI_SPECIAL)
            end_special(tree, call, &ending, is_stretch && !tree->stretch->is_last);
        if (is_stretch) {
            kpi_add_stretch(tree, call, &ending);
        } else {
            kpi_cell_begin_write(cell);
            kpi_store(&call->opener, KPI_CLOSED);
            kpi_cell_add_call(tree, cell, &ending);
            tree->last_closed = cell;
        }
        now = ending.end;
        if (!orderly) {
            cell->is_tangled = true;
            kpi_filter_add(&tree->names_closed_early, cell->path->identity.hash);
        }
    }
    kpi_store(&call->opener, KPI_CLOSED);
    kpi_store(&tree->top, call->outer);
    tree->stack->excess_pairs = 0;
    if (tree->stack->is_fiber && !kpi_timed_call_from(tree->top))
        kpi_stack_update_lending(tree, now);
}

/* One warning names the innermost scope; the others were only in its way. */
static __attribute__((cold)) void close_above(struct kpi_tree *tree, const struct kpi_call *kept,
                                              int64_t now, struct culprit culprit) {
    const struct kpi_call *innermost = tree->top;
    while (innermost != kept && !is_muted(innermost) &&
           !(kpi_call_is_timed(innermost) && innermost->cell->path))
        innermost = innermost->outer;
    if (innermost != kept && culprit.event) {
        const struct kpi_identity muted = {.name = kpi_text_of("a false KP_SCOPE_IF")};
        const struct kpi_identity *scope =
            is_muted(innermost) ? &muted : &innermost->cell->path->identity;
        const char *quote = scope == &muted ? "" : "\"";
        kpi_warn_in(tree->recorder->diagnostics, KPI_UNCLOSED_SCOPE,
                    scope->hash + (uint64_t)scope->line,
                    "%s%.40s%s%s was still open when %s%.40s%s%s", quote, scope->name.bytes, quote,
                    kpi_location(scope->file, scope->line).text, culprit.name ? "\"" : "",
                    culprit.name ? culprit.name : "", culprit.event,
                    kpi_location(culprit.file, culprit.line).text);
    }
    tree->closed_early = opener_of(tree->top);
    while (tree->top != kept)
        close_top(tree, now, false);
}

/* Ends a call that is not on top, and so closes those inside it early. */
static __attribute__((cold)) void close_outer(struct kpi_tree *tree, const struct kpi_call *call,
                                              int64_t now, const kp_site_ *site) {
    const char *name = kpi_call_is_timed(call) ? call->cell->path->identity.name.bytes : NULL;
    close_above(tree, call, now,
                (struct culprit){name ? "\" ended" : "an outer scope ended", name,
                                 site ? site->file : NULL, site ? site->line : 0});
    close_top(tree, now, true);
}

static const struct kpi_call *call_of_guard(const struct kpi_tree *tree, uintptr_t guard) {
    const struct kpi_call *call = tree->top;
    while (call && opener_of(call) != guard)
        call = call->outer;
    return call;
}

static __attribute__((cold)) void close_abandoned(struct kpi_tree *tree,
                                                  const struct kpi_call *outermost) {
    close_above(tree, outermost->outer, kpi_tree_now(tree),
                (struct culprit){.event = "its block was gone, as after a longjmp; its time runs "
                                          "to when kprof saw that"});
}

static struct kpi_guard guard_of(const struct kpi_call *call) {
    return (struct kpi_guard){opener_of(call), (uintptr_t)call, (uintptr_t)call->return_slot,
                              call->return_address};
}

void kpi_stack_check_muted(struct kpi_tree *tree) {
    const struct kpi_call *call = tree->top;
    while (call->outer->cell == &tree->muted)
        call = call->outer;
    struct kpi_guard guard = guard_of(call);
    if (is_guard(guard.address) && kpi_guard_is_overwritten(&tree->c_stack, &guard))
        close_abandoned(tree, call);
}

__attribute__((cold)) void kpi_stack_close_given_up(struct kpi_tree *tree, uintptr_t opener,
                                                    uintptr_t stack_pointer) {
    const struct kpi_call *abandoned = NULL;
    for (const struct kpi_call *call = tree->top; call->outer; call = call->outer) {
        uintptr_t guard = opener_of(call);
        if (is_guard(guard) &&
            (guard == opener || kpi_guard_is_given_up(&tree->c_stack, guard, stack_pointer)))
            abandoned = call;
    }
    if (kpi_unlikely(abandoned))
        close_abandoned(tree, abandoned);
}

__attribute__((cold)) bool kpi_stack_close_lost(struct kpi_tree *tree) {
    struct kpi_guard_survey survey = {0};
    const struct kpi_call *abandoned = NULL;
    for (const struct kpi_call *call = tree->top; call->outer; call = call->outer) {
        struct kpi_guard guard = guard_of(call);
        if (is_guard(guard.address) && kpi_guard_is_lost(&tree->c_stack, &survey, &guard))
            abandoned = call;
    }
    if (abandoned)
        close_abandoned(tree, abandoned);
    return abandoned != NULL;
}

static inline __attribute__((always_inline)) uint64_t hash_of_label(const struct kpi_label *label) {
    return label->text.bytes ? label->hash : kpi_label_identity(NULL, label).hash;
}

static bool is_overflow(const struct kpi_cell *cell) {
    return cell->path->identity.kind == KPI_NODE_OVERFLOW;
}

static uint64_t hash_of_pair(const struct kpi_call *call) {
    return kpi_call_is_timed(call) && !is_overflow(call->cell) ? call->cell->path->identity.hash
                                                               : call->name_hash;
}

static struct kpi_call *push_untimed(struct kpi_tree *tree, uintptr_t opener, struct kpi_cell *cell,
                                     struct kpi_path *under) {
    struct kpi_call *call = next_entry(tree);
    if (!call)
        return NULL;
    make_untimed(call, under);
    call->is_muted = cell != tree->top->cell;
    call->seed = under || cell == &tree->muted ? 0 : kpi_seed_of(cell);
    if (!kpi_is_pair(opener))
        kpi_fill_guard((void **)opener, call);
    kpi_store(&call->cell, cell);
    kpi_store(&call->opener, opener | KPI_SPECIAL);
    kpi_store(&tree->top, call);
    return call;
}

void kpi_stack_push_placeholder(struct kpi_tree *tree, uintptr_t opener,
                                const struct kpi_label *label) {
    struct kpi_call *call =
        push_untimed(tree, opener, tree->top->cell, kpi_stack_redirection(tree));
    if (call) {
        call->name_hash = hash_of_label(label);
        return;
    }
    /* The hot path would end the top call in place of this pair. */
    kpi_call_make_special(tree->top);
    if (tree->stack->excess_pairs++ == 0)
        tree->stack->excess_names = (struct kpi_name_filter){{0}};
    kpi_filter_add(&tree->stack->excess_names, hash_of_label(label));
}

__attribute__((cold)) struct kpi_call *kpi_stack_redirect(struct kpi_tree *tree, void **guard,
                                                          struct kpi_path *under) {
    return push_untimed(tree, (uintptr_t)guard, tree->top->cell, under);
}

struct kpi_call *kpi_stack_push_muted(struct kpi_tree *tree, void **guard) {
    return kpi_stack_is_muted(tree) ? NULL
                                    : push_untimed(tree, (uintptr_t)guard, &tree->muted, NULL);
}

bool kpi_stack_is_inside(const struct kpi_tree *tree, const struct kpi_path *path) {
    for (const struct kpi_call *call = tree->top; call->outer; call = call->outer)
        if (call->cell->path == path)
            return true;
    return false;
}

struct kpi_cell *kpi_stack_prepare(struct kpi_tree *tree, uintptr_t opener, struct kpi_path *under,
                                   const struct kpi_label *label) {
    struct kpi_cell *cell =
        kpi_tree_child(tree, under, under ? KPI_CELL_DETACHED : KPI_CELL_ATTACHED, label);
    if (cell && !next_entry(tree)) {
        if (tree->stack->capacity == KPI_MOST_OPEN_CALLS)
            kpi_tree_warn_depth(tree);
        cell = NULL;
    }
    if (!kpi_is_pair(opener))
        return cell;
    if (!cell)
        kpi_stack_push_placeholder(tree, opener, label);
    else if (is_overflow(cell))
        tree->top->inner->name_hash = hash_of_label(label);
    else
        tree->top->inner->literal = label->text.bytes ? NULL : label->site->name;
    return cell;
}

static struct kpi_call *push_timed(struct kpi_tree *tree, struct kpi_cell *cell) {
    struct kpi_call *call = tree->top->inner;
    call->seed = kpi_seed_of(cell);
    call->return_slot = NULL;
    kpi_store(&call->cell, cell);
    kpi_store(&tree->top, call);
    return call;
}

struct kpi_call *kpi_stack_start(struct kpi_tree *tree, struct kpi_cell *cell, uintptr_t opener,
                                 struct kpi_hook *hook) {
    struct kpi_call *call = NULL;
    if (cell) {
        bool starts_lending = tree->stack->is_fiber && !kpi_timed_call_from(tree->top);
        call = push_timed(tree, cell);
        if (!kpi_is_pair(opener))
            kpi_fill_guard((void **)opener, call);
        if (hook || starts_lending)
            kpi_call_make_special(call);
        if (hook) {
            hook->outer = tree->stack->innermost_hook;
            call->hook = tree->stack->innermost_hook = hook;
        }
        if (kpi_unlikely(tree->mirrors))
            kpi_call_set_mirrored(call, true);
        int64_t now = kpi_tree_now(tree);
        if (kpi_look_is_due(tree, now))
            now = kpi_look_first(tree, call->outer, now);
        kpi_open(call, opener | (call->opener & KPI_SPECIAL), now);
        if (starts_lending)
            kpi_stack_update_lending(tree, call->start);
    }
    kpi_tree_release(tree);
    return call;
}

__attribute__((cold)) void kpi_stack_begin_at(struct kpi_tree *tree, struct kpi_cell *cell,
                                              int64_t now) {
    if (next_entry(tree))
        kpi_open(push_timed(tree, cell), KPI_PAIR, now);
}

void kpi_stack_close_top(struct kpi_tree *tree, int64_t now) {
    close_top(tree, now, true);
}

void kpi_stack_leave(struct kpi_tree *tree, const void *guard, int64_t now) {
    if (kpi_likely(opener_of(tree->top) == (uintptr_t)guard)) {
        close_top(tree, now, true);
        return;
    }
    const struct kpi_call *call = call_of_guard(tree, (uintptr_t)guard);
    if (call) {
        close_outer(tree, call, now, NULL);
        return;
    }
    tree->interleaves = true;
    kpi_guard_was_alive(&tree->c_stack, (uintptr_t)guard);
    /* There was a warning when this scope was closed. */
    if (tree->closed_early == (uintptr_t)guard)
        return;
    kpi_warn_in(tree->recorder->diagnostics, KPI_UNMATCHED_END, 0,
                "a scope that is not open on this thread ended inside \"%.80s\" and is ignored; "
                "was it closed early, jumped into, or switched by a coroutine?",
                kpi_path_name(kpi_tree_current_path(tree)));
}

static __attribute__((cold)) void warn_unmatched(struct kpi_tree *tree,
                                                 const struct kpi_label *label) {
    struct kpi_identity end = {.name = kpi_text_of("a pair")};
    if (label)
        end = kpi_label_identity(NULL, label);
    const char *quote = label ? "\"" : "";
    kpi_warn_in(tree->recorder->diagnostics, KPI_UNMATCHED_END, end.hash + (uint64_t)end.line + 1,
                "the end of %s%.*s%s%s has no begin on this %s and is ignored", quote,
                (int)kpi_truncate(end.name, 80).length, end.name.bytes, quote,
                kpi_location(end.file, end.line).text, tree->stack->is_fiber ? "fiber" : "thread");
}

static void end_pair(struct kpi_tree *tree, const struct kpi_label *label, bool only_of_module,
                     int64_t now) {
    uint64_t hash = label ? hash_of_label(label) : 0;
    struct kpi_scope_stack *stack = tree->stack;
    if (stack->excess_pairs > 0 && (!label || kpi_filter_may_have(&stack->excess_names, hash))) {
        stack->excess_pairs--;
        return;
    }
    for (const struct kpi_call *call = tree->top; call->outer; call = call->outer) {
        bool fits = only_of_module ? opener_of(call) == KPI_MODULE_PAIR : kpi_is_pair(call->opener);
        if (fits && (!label || hash_of_pair(call) == hash)) {
            if (kpi_likely(call == tree->top))
                close_top(tree, now, true);
            else
                close_outer(tree, call, now, label ? label->site : NULL);
            return;
        }
    }
    tree->interleaves |= label && kpi_filter_may_have(&tree->names_closed_early, hash);
    warn_unmatched(tree, label);
}

void kpi_stack_end(struct kpi_tree *tree, const struct kpi_label *label, int64_t now) {
    end_pair(tree, label, false, now);
}

void kpi_stack_end_module_pair(struct kpi_tree *tree) {
    end_pair(tree, NULL, true, kpi_tree_now(tree));
}

void kpi_stack_end_text(struct kpi_tree *tree, const kp_site_ *site, const char *text,
                        size_t length) {
    int64_t now = kpi_tree_now(tree);
    if (!text) {
        kpi_stack_end(tree, NULL, now);
        return;
    }
    struct kpi_label label = kpi_label_of_text(NULL, site, text, length);
    end_pair(tree, &label, false, now);
}

__attribute__((cold)) void kpi_stack_close_all(struct kpi_tree *tree, const char *event,
                                               int64_t now) {
    kpi_step_claims_end_all(tree);
    if (tree->top->outer)
        close_above(tree, &tree->stack->base, now, (struct culprit){.event = event});
}
