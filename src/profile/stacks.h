/* Call stacks: where in the code a node's samples and allocations fell. They hold the amounts of
 * the metrics that have `is_on_stacks`, and a node's own amount of those is the sum of its stacks'.
 *
 * The stacks of one node form a tree in which a stack's parent is itself without its innermost
 * frame. What fell outside any scope hangs from the profile's root. As with nodes, a failed
 * allocation gives NULL, which the builders accept, and makes the finish fail. */
#ifndef KPI_PROFILE_STACKS_H
#define KPI_PROFILE_STACKS_H

#include "profile/intern.h"
#include "profile/metric.h"

enum kpi_frame_kind {
    KPI_FRAME_CALLED,
    KPI_FRAME_INLINED, /* The compiler put its code into that of the frame before it. */
    KPI_FRAME_MISSING, /* It stands for the outer frames of a stack that was cut short. */
    KPI_FRAME_KINDS
};

/* A profile has each frame once, and each text of its frames once, so both compare by address.
 * A text that is unknown is empty, and such a number is 0. */
struct kpi_frame {
    const char *function, *file;
    const char *object; /* the file name of the program or library */
    int64_t offset;     /* in that file, for code that has no name */
    int line;
    enum kpi_frame_kind kind;

    /* What to call it, never empty: the function, or else such as "libz.so.1+0x1240". */
    const char *name;
    const struct kpi_stack_code *code;
    uint32_t index; /* for kpi_frame_at() */
};

/* The core makes no stacks, and meets them only in profiles from elsewhere. So such a profile and
 * each of its frames bring the code for them and their sources along, which keeps it out of the
 * core. */
struct kpi_stack_code {
    void (*combine)(kp_profile *profile, kp_node *into, const kp_node *from, bool subtracts);
    void (*finish)(kp_profile *profile, struct kpi_arena *scratch);
    void (*derive)(kp_profile *profile);
    void (*merge_sources)(kp_profile *into, const kp_profile *from);
    /* A finished flat tree from `arena`, or NULL if that fails. It has a node for each name of an
     * innermost frame, with the amounts that fell there and no calls. */
    kp_profile *(*by_function)(struct kpi_arena *arena, const kp_profile *profile);
};

extern const struct kpi_stack_code kpi_stack_code;

struct kpi_stack {
    kp_node *node;
    struct kpi_stack *caller; /* NULL if it is one frame deep */
    struct kpi_frame *frame;  /* the innermost */

    struct kpi_stack *first_callee, *next_sibling;
    uint32_t index; /* for kpi_stack_at() */
    int depth;      /* how many frames it has */
    struct {
        double self, total;
    } amounts[]; /* Read these with kpi_stack_amount(). */
};

/* All the stacks of a node, each before its callees. Some only lead to deeper ones. */
#define KPI_EACH_STACK(stack, node)                                                                \
    for (const struct kpi_stack *(stack) = (node)->first_stack; stack;                             \
         (stack) = kpi_next_stack(stack))

#define KPI_EACH_STACK_METRIC(metric)                                                              \
    KPI_EACH_METRIC (metric)                                                                       \
        if ((metric)->is_on_stacks)

/* The stack that follows in KPI_EACH_STACK, or NULL. */
const struct kpi_stack *kpi_next_stack(const struct kpi_stack *stack);

/* `self` fell in the stack's innermost frame, and `total` takes in its callees. Both are 0 where
 * nothing fell, and unknown for a metric that is not on stacks. */
struct kpi_amount kpi_stack_amount(const struct kpi_metric *metric, const struct kpi_stack *stack);

/* False for a stack that only leads to deeper ones. */
bool kpi_stack_has_own_amount(const struct kpi_stack *stack);

/* A finished profile's frames, by file, line, function and object; NULL past the last. */
static inline const struct kpi_frame *kpi_frame_at(const kp_profile *profile, size_t index) {
    return index < profile->frames.count ? profile->frames.items[index] : NULL;
}

/* Its stacks of all nodes, in the order of their innermost frames; NULL past the last. */
static inline const struct kpi_stack *kpi_stack_at(const kp_profile *profile, size_t index) {
    return index < profile->stacks.count ? profile->stacks.items[index] : NULL;
}

/* Whether a finished profile has call stacks but no scope, as that of a program without any. */
bool kpi_has_only_stacks(const kp_profile *profile);

/* Finds or makes the frame of an unfinished profile that is like `wanted`, and copies its texts,
 * which may be NULL. */
struct kpi_frame *kpi_profile_frame(kp_profile *profile, const struct kpi_frame *wanted);

/* Finds or makes the stack of `node` that goes on from `caller`, or from nothing if that is NULL,
 * to a frame that kpi_profile_frame() gave. */
struct kpi_stack *kpi_profile_stack(kp_profile *profile, kp_node *node, struct kpi_stack *caller,
                                    struct kpi_frame *frame);

/* Adds to a stack's own amount. Adding 0 is enough to give the profile that metric. */
void kpi_add_to_stack(kp_profile *profile, struct kpi_stack *stack, const struct kpi_metric *metric,
                      double amount);

/* Add the stacks of `from`, a node of any profile, to a node of the unfinished `profile`, or take
 * them from it. */
void kpi_merge_stacks(kp_profile *profile, kp_node *into, const kp_node *from);
void kpi_subtract_stacks(kp_profile *profile, kp_node *node, const kp_node *earlier);

/* The parts of the finish that come before the nodes are listed, and after kpi_derive_amounts(). */
void kpi_stacks_finish(kp_profile *profile, struct kpi_arena *scratch);
void kpi_derive_from_stacks(kp_profile *profile);

#endif
