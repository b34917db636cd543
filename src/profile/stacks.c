#include "profile/stacks.h"

#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "base/sort.h"
#include "profile/amounts.h"
#include "profile/sources.h"
#include "profile/usage.h"

/* A stack has room only for the metrics that are on stacks. This counts those before `end`. */
static size_t slot_of(const struct kpi_metric *end) {
    size_t slot = 0;
    for (const struct kpi_metric *metric = kpi_metrics; metric < end; metric++)
        slot += metric->is_on_stacks;
    return slot;
}

static size_t slot_count(void) {
    return slot_of(kpi_metrics + kpi_metric_count);
}

const struct kpi_stack *kpi_next_stack(const struct kpi_stack *stack) {
    if (stack->first_callee)
        return stack->first_callee;
    while (stack && !stack->next_sibling)
        stack = stack->caller;
    return stack ? stack->next_sibling : NULL;
}

struct kpi_amount kpi_stack_amount(const struct kpi_metric *metric, const struct kpi_stack *stack) {
    if (!metric->is_on_stacks)
        return KPI_NO_AMOUNT;
    size_t slot = slot_of(metric);
    return (struct kpi_amount){stack->amounts[slot].self, stack->amounts[slot].total, 0};
}

bool kpi_stack_has_own_amount(const struct kpi_stack *stack) {
    for (size_t slot = slot_count(); slot-- > 0;)
        if (stack->amounts[slot].self > 0)
            return true;
    return false;
}

/* A view may have unlinked the scopes that it hides, so this goes by what the finish listed. */
bool kpi_has_only_stacks(const kp_profile *profile) {
    for (uint32_t i = 1; i < profile->node_count; i++)
        if (profile->nodes[i]->listed && kpi_node_is_scope(profile->nodes[i]))
            return false;
    return profile->stacks.count > 0;
}

static kp_profile *by_function(struct kpi_arena *arena, const kp_profile *profile) {
    kp_profile *tree = kpi_profile_new_in(arena);
    const struct kpi_stack *stack;
    for (size_t i = 0; tree && (stack = kpi_stack_at(profile, i)); i++) {
        const char *name = stack->frame->name;
        struct kpi_identity function = {.name = kpi_text_of(name), .hash = kpi_hash_string(name)};
        kp_node *node = kpi_profile_child(tree, &tree->root, &function);
        KPI_EACH_STACK_METRIC (metric) {
            double own = kpi_stack_amount(metric, stack).self;
            if (kpi_is_known(kpi_stored_amount(metric, &profile->root).total))
                kpi_add_amount(tree, node, metric, (struct kpi_amount){own, own, 0});
        }
    }
    return tree && kpi_profile_finish_part(tree, profile) ? tree : NULL;
}

static const char *name_of(kp_profile *profile, const struct kpi_frame *frame) {
    if (*frame->function)
        return frame->function;
    if (!*frame->object)
        return frame->kind == KPI_FRAME_MISSING ? "(unknown callers)" : "(unknown)";
    const char *slash = strrchr(frame->object, '/');
    char name[300];
    snprintf(name, sizeof name, frame->offset ? "%.255s+0x%llx" : "%.255s",
             slash && slash[1] ? slash + 1 : frame->object, (unsigned long long)frame->offset);
    return kpi_intern_text(profile->arena, &profile->texts, name);
}

struct kpi_frame *kpi_profile_frame(kp_profile *profile, const struct kpi_frame *wanted) {
    struct kpi_frame key = *wanted;
    key.function = kpi_intern_text(profile->arena, &profile->texts, key.function);
    key.file = kpi_intern_text(profile->arena, &profile->texts, key.file);
    key.object = kpi_intern_text(profile->arena, &profile->texts, key.object);
    struct kpi_frame *frame = kpi_intern(profile->arena, &profile->frames, &key,
                                         offsetof(struct kpi_frame, name), sizeof key);
    if (frame && !frame->name) {
        frame->name = name_of(profile, frame);
        frame->code = profile->stack_code = &kpi_stack_code;
    }
    return frame;
}

static struct kpi_stack **first_sibling(const struct kpi_stack *stack) {
    return stack->caller ? &stack->caller->first_callee : &stack->node->first_stack;
}

static void link_stack(struct kpi_stack *stack) {
    stack->next_sibling = *first_sibling(stack);
    *first_sibling(stack) = stack;
}

struct kpi_stack *kpi_profile_stack(kp_profile *profile, kp_node *node, struct kpi_stack *caller,
                                    struct kpi_frame *frame) {
    if (!node || !frame)
        return NULL;
    struct kpi_stack key = {.node = node, .caller = caller, .frame = frame};
    struct kpi_stack *stack =
        kpi_intern(profile->arena, &profile->stacks, &key, offsetof(struct kpi_stack, first_callee),
                   sizeof key + slot_count() * sizeof *key.amounts);
    if (stack && stack->depth == 0) {
        stack->depth = caller ? caller->depth + 1 : 1;
        link_stack(stack);
    }
    return stack;
}

void kpi_add_to_stack(kp_profile *profile, struct kpi_stack *stack, const struct kpi_metric *metric,
                      double amount) {
    if (!stack || !kpi_is_known(amount))
        return;
    stack->amounts[slot_of(metric)].self += kpi_most(amount, 0);
    kpi_add_amount(profile, &profile->root, metric, (struct kpi_amount){0, KPI_UNKNOWN, 0});
}

static void combine(kp_profile *profile, kp_node *into, const kp_node *from, bool subtracts) {
    struct kpi_stack *copy = NULL;
    KPI_EACH_STACK (stack, from) {
        while (copy && copy->depth >= stack->depth)
            copy = copy->caller;
        copy = kpi_profile_stack(profile, into, copy, kpi_profile_frame(profile, stack->frame));
        if (!copy)
            return;
        size_t slot = 0;
        KPI_EACH_STACK_METRIC (metric) {
            double *own = &copy->amounts[slot].self, other = stack->amounts[slot].self;
            if (!subtracts || metric->rule != KPI_LEVEL)
                *own = kpi_most(subtracts ? *own - other : *own + other, 0);
            slot++;
        }
    }
}

void kpi_merge_stacks(kp_profile *profile, kp_node *into, const kp_node *from) {
    if (from->first_stack)
        from->first_stack->frame->code->combine(profile, into, from, false);
}

void kpi_subtract_stacks(kp_profile *profile, kp_node *node, const kp_node *earlier) {
    if (earlier->first_stack)
        earlier->first_stack->frame->code->combine(profile, node, earlier, true);
}

static bool frame_is_before(const void *a, const void *b, const void *unused) {
    const struct kpi_frame *first = a, *second = b;
    (void)unused;
    if (first->file != second->file)
        return strcmp(first->file, second->file) < 0;
    if (first->line != second->line)
        return first->line < second->line;
    if (first->function != second->function)
        return strcmp(first->function, second->function) < 0;
    if (first->object != second->object)
        return strcmp(first->object, second->object) < 0;
    return first->offset != second->offset ? first->offset < second->offset
                                           : first->kind < second->kind;
}

static bool stack_is_before(const void *a, const void *b, const void *unused) {
    const struct kpi_stack *first = a, *second = b;
    (void)unused;
    return first->frame != second->frame ? first->frame->index < second->frame->index
                                         : first->node->index < second->node->index;
}

/* Callers were made before their callees, so going backwards settles the callees first. Until they
 * are numbered, the index of a stack or a frame says whether it is to be kept. */
static void sum_callees(struct kpi_set *stacks) {
    for (uint32_t i = stacks->count; i-- > 0;) {
        struct kpi_stack *stack = stacks->items[i];
        for (size_t slot = slot_count(); slot-- > 0;) {
            double total = stack->amounts[slot].total += stack->amounts[slot].self;
            if (stack->caller)
                stack->caller->amounts[slot].total += total;
            if (total > 0)
                stack->index = stack->frame->index = true;
        }
        *first_sibling(stack) = NULL;
    }
}

static void keep_and_sort(struct kpi_arena *scratch, struct kpi_set *set, size_t index_offset,
                          kpi_before_fn is_before) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < set->count; i++)
        if (*(uint32_t *)((char *)set->items[i] + index_offset))
            set->items[kept++] = set->items[i];
    set->count = kept;
    kpi_sort(scratch, set->items, kept, is_before, NULL);
    for (uint32_t i = 0; i < kept; i++)
        *(uint32_t *)((char *)set->items[i] + index_offset) = i;
}

static void finish(kp_profile *profile, struct kpi_arena *scratch) {
    sum_callees(&profile->stacks);
    keep_and_sort(scratch, &profile->frames, offsetof(struct kpi_frame, index), frame_is_before);
    keep_and_sort(scratch, &profile->stacks, offsetof(struct kpi_stack, index), stack_is_before);
    for (uint32_t i = profile->stacks.count; i-- > 0;)
        link_stack(profile->stacks.items[i]);
    profile->root.listed |= profile->stacks.count > 0;
    kpi_sources_finish(profile, scratch);
}

/* A node keeps a larger amount that it was given, as by a file whose stacks were filtered. */
static void derive_from_stacks(kp_profile *profile, kp_node *node,
                               const struct kpi_metric *metric) {
    double sum = 0;
    for (const struct kpi_stack *stack = node->first_stack; stack; stack = stack->next_sibling)
        sum += kpi_stack_amount(metric, stack).total;
    /* Each part of a sum brought its own zeros, so a scope without one was never measured. */
    if (profile->run.merged > 1 && node->parent && sum == 0 &&
        !kpi_is_known(kpi_stored_amount(metric, node).self))
        return;
    kpi_add_amount(profile, node, metric, (struct kpi_amount){0, 0, 0});
    if (metric - kpi_metrics >= node->amount_count)
        return;
    struct kpi_amount *amount = &node->amounts[metric - kpi_metrics];
    amount->self = kpi_most(amount->self, sum);
    amount->total = profile->flat ? kpi_most(amount->total, amount->self) : KPI_UNKNOWN;
}

static void derive(kp_profile *profile) {
    KPI_EACH_STACK_METRIC (metric)
        if (kpi_is_known(kpi_stored_amount(metric, &profile->root).total))
            for (kp_node *node = &profile->root; node; node = node->next)
                derive_from_stacks(profile, node, metric);
    kpi_derive_amounts(profile);
}

const struct kpi_stack_code kpi_stack_code = {combine, finish, derive, kpi_merge_sources,
                                              by_function};

void kpi_stacks_finish(kp_profile *profile, struct kpi_arena *scratch) {
    if (profile->stack_code)
        profile->stack_code->finish(profile, scratch);
}

void kpi_derive_from_stacks(kp_profile *profile) {
    if (profile->stacks.count > 0)
        profile->stack_code->derive(profile);
}
