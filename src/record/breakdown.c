#include "record/breakdown.h"

#include "record/stack.h"

enum { FEW_PARTS = 4 };

struct kpi_breakdown *kpi_breakdown_with_room(struct kpi_tree *tree, struct kpi_arena *arena,
                                              struct kpi_breakdown *old, size_t parts) {
    if (old && old->room >= parts)
        return old;
    size_t room = parts <= FEW_PARTS ? FEW_PARTS : KPI_MOST_PARTS;
    struct kpi_breakdown *larger = kpi_allocate(arena, sizeof *old + room * sizeof *old->parts);
    if (!larger) {
        kpi_warn_out_of_memory(tree->recorder->diagnostics);
        return NULL;
    }
    if (old)
        memcpy(larger, old, sizeof *old + old->count * sizeof *old->parts);
    larger->room = (uint16_t)room;
    return larger;
}

/* A reset has cleared the cells that the parts count from. */
static struct kpi_breakdown *refreshed(const struct kpi_tree *tree,
                                       struct kpi_breakdown *breakdown) {
    uint32_t epoch = kpi_load(&tree->recorder->epoch);
    if (breakdown && breakdown->epoch != epoch) {
        breakdown->epoch = epoch;
        breakdown->count = 0;
        breakdown->least = 0;
    }
    return breakdown;
}

struct kpi_breakdown *kpi_begin_breakdown(struct kpi_tree *tree, struct kpi_call *call,
                                          size_t parts) {
    struct kpi_breakdown *breakdown =
        kpi_breakdown_with_room(tree, kpi_stack_arena(tree), call->breakdown, parts);
    if (!breakdown)
        return NULL;
    kpi_call_make_special(call);
    call->breakdown = breakdown;
    if (!call->has_breakdown) {
        breakdown->epoch = 0;
        breakdown->tag[0] = '\0';
        call->has_breakdown = true;
    }
    return refreshed(tree, breakdown);
}

static void add_cell(struct kpi_part *part, uint32_t epoch, int sign) {
    if (part->cell) {
        part->count += sign * kpi_cell_count(part->cell, epoch);
        part->ticks += sign * kpi_cell_total(part->cell, epoch);
    }
}

static struct kpi_part *smallest_part(struct kpi_breakdown *breakdown) {
    struct kpi_part *smallest = NULL;
    for (struct kpi_part *part = breakdown->parts; part < breakdown->parts + breakdown->count;
         part++) {
        struct kpi_part whole = *part;
        add_cell(&whole, breakdown->epoch, 1);
        if (!smallest || whole.ticks < breakdown->least) {
            smallest = part;
            breakdown->least = whole.ticks;
        }
    }
    return smallest;
}

/* Finds or makes the path's part. If there is no room, it replaces the smallest, as long as that
 * has no more than `ticks`. The time of a part that is left out stays in the part around it. */
static struct kpi_part *part_of(struct kpi_tree *tree, struct kpi_call *holder,
                                const struct kpi_path *path, int64_t ticks) {
    struct kpi_breakdown *breakdown = refreshed(tree, kpi_breakdown_of(holder));
    size_t count = breakdown ? breakdown->count : 0;
    for (size_t i = 0; i < count; i++)
        if (breakdown->parts[i].path == path)
            return &breakdown->parts[i];
    struct kpi_part *part = NULL;
    if (count == KPI_MOST_PARTS) {
        part = ticks >= breakdown->least ? smallest_part(breakdown) : NULL;
        part = ticks >= breakdown->least ? part : NULL;
    } else if ((breakdown = kpi_begin_breakdown(tree, holder, count + 1))) {
        part = &breakdown->parts[count];
        breakdown->count = (uint16_t)(count + 1);
    }
    if (part)
        *part = (struct kpi_part){.path = path};
    return part;
}

/* The call whose descendant this one is, or NULL. */
static struct kpi_call *parent_of(const struct kpi_call *call) {
    return call->cell->kind == KPI_CELL_ATTACHED ? kpi_open_call_from(call->outer) : NULL;
}

void kpi_watch_open_calls(struct kpi_tree *tree, struct kpi_call *top, int64_t now) {
    /* A scope that two looks in a row have found is a large part, however short its calls. */
    bool is_frequent = top->cell == tree->look.cell;
    struct kpi_call *holder = top;
    for (struct kpi_call *call = top; call == top || call->start >= tree->look.at;
         call = parent_of(call)) {
        /* Most young calls end soon, and are cheaper without a breakdown. */
        while (holder && (holder == call || now - holder->start < tree->look.interval))
            holder = parent_of(holder);
        if (!holder)
            return;
        /* A call that has been switched out is handed on when it ends. */
        if (call->opener & KPI_SPECIAL && call->was_suspended)
            continue;
        struct kpi_part *part =
            part_of(tree, holder, call->cell->path, is_frequent ? INT64_MAX : now - call->start);
        if (part && !part->cell) {
            part->cell = call->cell;
            add_cell(part, holder->breakdown->epoch, -1);
            tree->stack->may_watch_cells = true;
        }
    }
}

static void turn(const struct kpi_tree *tree, const struct kpi_call *call, int sign) {
    struct kpi_breakdown *breakdown = refreshed(tree, kpi_breakdown_of(call));
    for (size_t i = 0; breakdown && i < breakdown->count; i++)
        add_cell(&breakdown->parts[i], breakdown->epoch, sign);
}

void kpi_turn_breakdowns(const struct kpi_tree *tree, const struct kpi_call *top, int sign) {
    for (const struct kpi_call *call = top; call->outer; call = call->outer)
        turn(tree, call, sign);
}

void kpi_breakdown_forget_cells(const struct kpi_call *call) {
    struct kpi_breakdown *breakdown = kpi_breakdown_of(call);
    for (size_t i = 0; breakdown && i < breakdown->count; i++)
        breakdown->parts[i].cell = NULL;
}

/* A part that watches a cell has these calls already. */
static void hand_on(struct kpi_tree *tree, struct kpi_call *parent, const struct kpi_part *from) {
    struct kpi_part *part = part_of(tree, parent, from->path, from->ticks);
    if (part && !part->cell) {
        part->count += from->count;
        part->ticks += from->ticks;
    }
}

void kpi_end_breakdown(struct kpi_tree *tree, struct kpi_call *call, int calls, int64_t ticks) {
    turn(tree, call, 1);
    kpi_breakdown_forget_cells(call);
    const struct kpi_breakdown *breakdown = kpi_breakdown_of(call);
    size_t count = breakdown ? breakdown->count : 0;
    struct kpi_call *parent = count > 0 || call->was_suspended ? parent_of(call) : NULL;
    if (!parent)
        return;
    hand_on(tree, parent, &(struct kpi_part){call->path, calls, ticks, NULL});
    for (size_t i = 0; i < count; i++)
        hand_on(tree, parent, &breakdown->parts[i]);
}
