#include "cli/views/call_tree.h"

#include <string.h>

#include "base/hash.h"
#include "base/sort.h"
#include "cli/system_code.h"
#include "profile/amounts.h"

struct grower {
    struct kpi_arena *arena;
    const kp_profile *profile;
    const struct kpi_metric *metric;
    double least;
    struct cli_branch *root;
    struct kpi_set branches; /* parents come first */
};

/* Without memory these give the root, so that growing can go on until the arena is checked. */
static struct cli_branch *child_of(struct grower *grower, struct cli_branch key) {
    struct cli_branch *child = kpi_intern(grower->arena, &grower->branches, &key,
                                          offsetof(struct cli_branch, frame), sizeof key);
    if (!child)
        return grower->root;
    child->depth = key.parent->depth + 1;
    return child;
}

static struct cli_branch *scope_under(struct grower *grower, struct cli_branch *parent,
                                      const kp_node *scope) {
    return child_of(
        grower, (struct cli_branch){.parent = parent, .name = kp_node_name(scope), .scope = scope});
}

/* A running vote finds the frame that has over half of the amount, with no table of frames. */
static struct cli_branch *function_under(struct grower *grower, struct cli_branch *parent,
                                         const struct kpi_frame *frame, double amount) {
    struct cli_branch *branch =
        child_of(grower, (struct cli_branch){.parent = parent, .name = frame->name});
    branch->lead += branch->frame == frame ? amount : -amount;
    if (branch->lead < 0) {
        branch->frame = frame;
        branch->lead = -branch->lead;
    }
    return branch;
}

static double own_samples(const struct grower *grower, const struct kpi_stack *stack) {
    const struct kpi_metric *count = grower->metric->sample_count;
    return count ? kpi_stack_amount(count, stack).self : 0;
}

static struct cli_branch *branch_of_scope(struct grower *grower, const kp_node *scope) {
    return scope->parent ? scope_under(grower, branch_of_scope(grower, scope->parent), scope)
                         : grower->root;
}

/* Where a stack has led in the tree. */
struct place {
    struct cli_branch *branch;
    struct cli_branch *start; /* what the user's first function will hang from; NULL after that */
    const char *name;         /* These two are of the branch, if that is a function. */
    struct cli_branch *parent;
    bool is_in_system;
    const char *starter; /* the object of the outermost frame, while all frames are in that */
};

static struct place step(struct grower *grower, struct place from, const struct kpi_frame *frame,
                         double amount) {
    if (frame->kind == KPI_FRAME_MISSING) {
        struct cli_branch *mark = function_under(grower, from.branch, frame, amount);
        return (struct place){.branch = mark, .start = mark};
    }
    /* The modes start each thread. */
    bool is_system =
        cli_is_system_frame(frame) || (from.start && !strcmp(frame->object, CLI_OWN_OBJECT));
    if (is_system && from.is_in_system && !from.start)
        return from;
    struct cli_branch *parent = from.branch;
    /* A library's own thread begins where the C library has handed over to it. */
    bool is_starting = !from.name || (from.starter && !strcmp(frame->object, from.starter));
    if (from.start && (!is_system || (from.starter && !is_starting)))
        parent = from.start;
    else if (from.name == frame->name)
        parent = from.parent;
    return (struct place){function_under(grower, parent, frame, amount),
                          is_system ? from.start : NULL,
                          frame->name,
                          parent,
                          is_system,
                          is_system && is_starting ? frame->object : NULL};
}

static void add_scopes_stacks(struct grower *grower, const kp_node *scope, struct place *places,
                              bool is_outline) {
    struct cli_branch *top = branch_of_scope(grower, scope);
    KPI_EACH_STACK (stack, scope) {
        struct kpi_amount amount = kpi_stack_amount(grower->metric, stack);
        if (!(amount.total > 0))
            continue;
        struct place from = stack->caller ? places[stack->caller->index]
                                          : (struct place){.branch = top, .start = top};
        struct place *place = &places[stack->index];
        if (is_outline)
            *place = step(grower, from, stack->frame, amount.total);
        else
            place->branch = function_under(grower, from.branch, stack->frame, amount.total);
        place->branch->self += amount.self;
        place->branch->samples += own_samples(grower, stack);
    }
}

static void grow_from_top(struct grower *grower, bool is_outline) {
    const kp_profile *profile = grower->profile;
    struct place *places =
        kpi_allocate(grower->arena, (profile->stacks.count + 1) * sizeof *places);
    for (uint32_t i = 0; places && i < profile->node_count; i++)
        if (profile->nodes[i]->first_stack)
            add_scopes_stacks(grower, profile->nodes[i], places, is_outline);
    for (uint32_t i = grower->branches.count; i-- > 0;) {
        struct cli_branch *branch = grower->branches.items[i];
        branch->total += branch->self;
        branch->parent->total += branch->total;
        branch->parent->samples += branch->samples;
    }
}

/* One stack's own amount on its way out: through the callers, and then through the scopes. */
struct climber {
    const struct kpi_stack *stack;
    const kp_node *scope;
    struct cli_branch *branch;
    double amount, samples;
};

static void climb(struct grower *grower, struct climber *climber) {
    if (climber->stack) {
        climber->branch =
            function_under(grower, climber->branch, climber->stack->frame, climber->amount);
        climber->stack = climber->stack->caller;
    } else {
        climber->branch = scope_under(grower, climber->branch, climber->scope);
        climber->scope = climber->scope->parent;
    }
    climber->branch->total += climber->amount;
    climber->branch->self += climber->branch->depth == 1 ? climber->amount : 0;
    climber->branch->samples += climber->samples;
}

/* Stacks share their outer ends but not their inner ones, so this tree could be far larger than the
 * profile. It grows a level at a time, and only from the branches that will be kept. */
static void grow_from_bottom(struct grower *grower) {
    struct climber *climbers =
        kpi_allocate(grower->arena, (grower->profile->stacks.count + 1) * sizeof *climbers);
    size_t count = 0;
    const struct kpi_stack *stack;
    for (size_t i = 0; climbers && (stack = kpi_stack_at(grower->profile, i)); i++) {
        double own = kpi_stack_amount(grower->metric, stack).self;
        if (own > 0)
            climbers[count++] =
                (struct climber){stack, stack->node, grower->root, own, own_samples(grower, stack)};
        grower->root->total += own;
    }
    while (count > 0) {
        for (size_t i = 0; i < count; i++)
            climb(grower, &climbers[i]);
        size_t kept = 0;
        for (const struct climber *each = climbers; each < climbers + count; each++)
            if (each->branch->total >= grower->least && (each->stack || each->scope->parent))
                climbers[kept++] = *each;
        count = kept;
    }
}

static bool is_larger(const void *a, const void *b, const void *unused) {
    const struct cli_branch *first = a, *second = b;
    (void)unused;
    return first->total != second->total ? first->total > second->total
                                         : strcmp(first->name, second->name) < 0;
}

struct cli_branch *cli_grow_call_tree(struct kpi_arena *arena, const kp_profile *profile,
                                      const struct kpi_metric *metric, enum cli_tree_shape shape,
                                      double least) {
    struct grower grower = {arena, profile, metric, least, kpi_new(arena, struct cli_branch), {0}};
    if (!grower.root)
        return NULL;
    if (shape == CLI_BOTTOM_UP)
        grow_from_bottom(&grower);
    else
        grow_from_top(&grower, shape == CLI_OUTLINE);
    void **branches = grower.branches.items;
    size_t kept = 0;
    for (size_t i = 0; i < grower.branches.count; i++) {
        struct cli_branch *branch = branches[i];
        if (branch->total > 0 && branch->total >= least)
            branches[kept++] = branch;
        else if (branch->total > 0)
            branch->parent->has_more_children = true;
    }
    kpi_sort(arena, branches, kept, is_larger, NULL);
    while (kept-- > 0) {
        struct cli_branch *branch = branches[kept];
        branch->next_sibling = branch->parent->first_child;
        branch->parent->first_child = branch;
    }
    return arena->failed ? NULL : grower.root;
}

struct cli_branch *cli_next_branch(const struct cli_branch *branch) {
    if (branch->first_child)
        return branch->first_child;
    while (branch && !branch->next_sibling)
        branch = branch->parent;
    return branch ? branch->next_sibling : NULL;
}

double cli_amount_on_cut_stacks(const kp_profile *profile, const struct kpi_metric *metric) {
    double sum = 0;
    const struct kpi_stack *stack;
    for (size_t i = 0; (stack = kpi_stack_at(profile, i)); i++)
        if (!stack->caller && stack->frame->kind == KPI_FRAME_MISSING)
            sum += kpi_stack_amount(metric, stack).total;
    return sum;
}

kp_profile *cli_functions_as_scopes(const kp_profile *profile, const struct kpi_metric *metric) {
    KPI_SCRATCH(scratch);
    kp_node **nodes = kpi_allocate(&scratch, (profile->stacks.count + 1) * sizeof(kp_node *));
    kp_profile *tree = nodes ? kpi_profile_new() : NULL;
    for (uint32_t i = 0; tree && i < profile->node_count; i++) {
        KPI_EACH_STACK (stack, profile->nodes[i]) {
            struct kpi_amount amount = kpi_stack_amount(metric, stack);
            if (!(amount.total > 0))
                continue;
            const char *name = stack->frame->name;
            nodes[stack->index] = kpi_profile_child(
                tree, stack->caller ? nodes[stack->caller->index] : &tree->root,
                &(struct kpi_identity){.name = kpi_text_of(name), .hash = kpi_hash_string(name)});
            kpi_add_amount(tree, nodes[stack->index], metric, amount);
            if (metric->sample_count && metric->sample_count != metric)
                kpi_add_amount(tree, nodes[stack->index], metric->sample_count,
                               kpi_stack_amount(metric->sample_count, stack));
        }
    }
    return kpi_profile_finish(tree);
}
