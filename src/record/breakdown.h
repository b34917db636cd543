/* Where the time of an open call has gone so far, in case it turns out to be among the slowest.
 *
 * The hot path does nothing for this. When a look finds a scope open inside an older call, that
 * call notes how far the scope's cell has got, and at its own end it sees how far the cell has gone
 * on. That is exact for every call of the scope from the one that was seen, however many and short.
 * A call that ends hands its parts to the call around it. */
#ifndef KPI_RECORD_BREAKDOWN_H
#define KPI_RECORD_BREAKDOWN_H

#include "profile/slowest.h"
#include "record/tree.h"

enum { KPI_MOST_PARTS = 32 };

/* The calls of one descendant, with all inside them. */
struct kpi_part {
    const struct kpi_path *path;
    int64_t count, ticks;
    /* While the call's stack is current, the figures lack this cell's sums. It may be NULL. */
    const struct kpi_cell *cell;
};

/* It stays with an entry of a scope stack, or with a kept call, and is used again and again. */
struct kpi_breakdown {
    uint32_t epoch;
    uint16_t count, room;
    int64_t least; /* no part is smaller */
    char tag[KPI_TAG_SIZE];
    struct kpi_part parts[];
};

/* Gives `old`, which may be NULL, or a copy that has room for that many parts; NULL without memory.
 */
struct kpi_breakdown *kpi_breakdown_with_room(struct kpi_tree *tree, struct kpi_arena *arena,
                                              struct kpi_breakdown *old, size_t parts);

/* The open call's, or NULL if it has none. */
static inline struct kpi_breakdown *kpi_breakdown_of(const struct kpi_call *call) {
    return call->opener & KPI_SPECIAL && call->has_breakdown ? call->breakdown : NULL;
}

/* Gives one to a timed call of the current stack, or NULL without memory. */
struct kpi_breakdown *kpi_begin_breakdown(struct kpi_tree *tree, struct kpi_call *call,
                                          size_t parts);

/* Part of a look. `top` is the innermost open call of the current stack. */
void kpi_watch_open_calls(struct kpi_tree *tree, struct kpi_call *top, int64_t now);

/* Makes the figures of a special call whole and hands them on, just before it is added to its cell.
 * `calls` is 0 for one that only pauses. */
void kpi_end_breakdown(struct kpi_tree *tree, struct kpi_call *call, int calls, int64_t ticks);

/* Other fibers add to the same cells, so a fiber's figures are made whole while it is switched out.
 * `sign` is 1 as it stops being current, and -1 as it becomes so. */
void kpi_turn_breakdowns(const struct kpi_tree *tree, const struct kpi_call *top, int sign);

/* For a call that moves to another thread's cells. */
void kpi_breakdown_forget_cells(const struct kpi_call *call);

#endif
