#include "record/stretches.h"

#include "record/breakdown.h"
#include "record/stack.h"

/* The calls around it watch the call's own cell, which does not get the stretch. The last stretch
 * is often too short to be handed on, and would leave the call uncounted. */
static void tell_watchers(const struct kpi_call *call, int calls, int64_t ticks) {
    const struct kpi_breakdown *own = kpi_breakdown_of(call);
    bool is_counted =
        (own && own->count > 0) || (call->opener & KPI_SPECIAL && call->was_suspended);
    for (const struct kpi_call *outer = call->outer; outer; outer = outer->outer) {
        struct kpi_breakdown *breakdown = kpi_breakdown_of(outer);
        for (size_t i = 0; breakdown && i < breakdown->count; i++) {
            struct kpi_part *part = &breakdown->parts[i];
            if (part->cell ? part->cell == call->cell : part->path == call->path && !is_counted) {
                part->count += calls;
                part->ticks += part->cell ? ticks : 0;
                is_counted = true;
            }
        }
    }
}

__attribute__((cold)) void kpi_add_stretch(struct kpi_tree *tree, struct kpi_call *call,
                                           struct kpi_ending *ending) {
    kp_stretches_ *so_far = tree->stretch->so_far;
    const struct kpi_cell *own = call->cell;
    kpi_store(&call->opener, KPI_CLOSED);
    uint16_t mark = tree->stretch->is_last ? KPI_LAST_STRETCHES : KPI_PAUSED_STRETCHES;
    struct kpi_cell *cell = kpi_tree_cell(tree, own->path, own->kind, mark, own->enclosing);
    kpi_cell_add_call(tree, cell, ending);
    tell_watchers(call, tree->stretch->is_last, ending->end - ending->start);
    so_far->first = so_far->first ? so_far->first : own->path;
    so_far->ticks += ending->end - ending->start;
    if (tree->stretch->is_last) {
        cell = kpi_tree_cell(tree, so_far->first, KPI_CELL_SPAN, KPI_ONLY_STATISTICS, NULL);
        kpi_cell_add(tree, cell, kpi_load(&tree->recorder->epoch), so_far->ticks, ending->end);
    }
    tree->last_closed = cell;
}

__attribute__((cold)) void kpi_end_stretch(struct kpi_tree *tree, const kp_site_ *site,
                                           struct kpi_stretch stretch) {
    tree->stretch = stretch.is_last && !stretch.so_far->first ? NULL : &stretch;
    kpi_stack_end_text(tree, site, site->name, KPI_ANY_LENGTH);
    tree->stretch = NULL;
}
