#include "profile/history.h"

#include <string.h>

int64_t kpi_slice_ns_at(int64_t ns) {
    int64_t slice_ns = 1;
    while (ns / KPI_SLICES >= slice_ns)
        slice_ns *= 2;
    return slice_ns;
}

/* Slices as wide as any that are added to them, of which those from `first` to `end` are in use. */
struct draft {
    int64_t slice_ns;
    size_t first, end;
    struct kpi_slice slices[KPI_MOST_SLICES];
};

static void add_slice(struct kpi_slice *sum, const struct kpi_slice *more) {
    sum->count = kpi_add(sum->count, more->count);
    sum->total_ns = kpi_add(sum->total_ns, more->total_ns);
}

static void add(struct draft *draft, int64_t slice_ns, size_t first, const struct kpi_slice *slices,
                size_t length) {
    for (size_t i = 0; i < length; i++) {
        if (!slices[i].count && !slices[i].total_ns)
            continue;
        size_t index = (size_t)kpi_scale((int64_t)(first + i), slice_ns, draft->slice_ns);
        add_slice(&draft->slices[index], &slices[i]);
        draft->first = index < draft->first ? index : draft->first;
        draft->end = index < draft->end ? draft->end : index + 1;
    }
}

void kpi_add_history(kp_profile *profile, kp_node *node, int64_t slice_ns, size_t first,
                     const struct kpi_slice *slices, size_t length) {
    if (!node)
        return;
    struct kpi_history *history = node->history;
    /* Each thread adds one slice, which mostly has its place already. */
    if (history && length == 1 && slice_ns <= history->slice_ns) {
        size_t at = (size_t)kpi_scale((int64_t)first, slice_ns, history->slice_ns) - history->first;
        if (at < history->length) {
            add_slice(&history->slices[at], slices);
            return;
        }
    }
    struct draft draft = {.slice_ns = history ? kpi_max(slice_ns, history->slice_ns) : slice_ns,
                          .first = KPI_MOST_SLICES};
    add(&draft, slice_ns, first, slices, length);
    if (history)
        add(&draft, history->slice_ns, history->first, history->slices, history->length);
    if (draft.end == 0)
        return;
    length = draft.end - draft.first;
    if (!history || history->room < length) {
        /* One that has grown once is likely to grow again, and the arena frees nothing. */
        size_t room = history && length < KPI_SLICES ? KPI_SLICES : length;
        history = kpi_allocate(profile->arena, sizeof *history + room * sizeof *slices);
        if (!history)
            return;
        history->room = (uint16_t)room;
        node->history = history;
    }
    history->slice_ns = draft.slice_ns;
    history->first = (uint16_t)draft.first;
    history->length = (uint16_t)length;
    memcpy(history->slices, draft.slices + draft.first, length * sizeof *slices);
}

void kpi_history_delay(kp_profile *profile, kp_node *node, int64_t ns) {
    const struct kpi_history *history = node->history;
    node->history = NULL;
    for (int i = 0; history && i < history->length; i++) {
        int64_t at_ns = kpi_add(ns, (history->first + i) * history->slice_ns);
        int64_t slice_ns = kpi_slice_ns_at(at_ns);
        kpi_add_history(profile, node, slice_ns, (size_t)(at_ns / slice_ns), &history->slices[i],
                        1);
    }
}

void kpi_history_finish(kp_profile *profile) {
    int64_t slice_ns = 0, wall_ns = profile->run.wall_ns;
    for (uint32_t i = 1; i < profile->node_count; i++)
        if (profile->nodes[i]->history)
            slice_ns = kpi_max(slice_ns, profile->nodes[i]->history->slice_ns);
    if (slice_ns == 0)
        return;
    /* The threads that had these calls may have ended long ago. */
    if (wall_ns / slice_ns > KPI_MOST_SLICES || (slice_ns & (slice_ns - 1)) == 0)
        slice_ns = kpi_max(slice_ns, kpi_min(kpi_slice_ns_at(wall_ns), KPI_LONGEST_SLICE_NS));
    int64_t count = wall_ns / slice_ns + (wall_ns % slice_ns > 0);
    for (uint32_t i = 1; i < profile->node_count; i++) {
        kp_node *node = profile->nodes[i];
        if (node->history && node->history->slice_ns < slice_ns)
            kpi_add_history(profile, node, slice_ns, 0, NULL, 0);
        if (node->history)
            count = kpi_max(count, node->history->first + node->history->length);
    }
    profile->slice_ns = slice_ns;
    profile->slice_count = (uint32_t)kpi_min(count, KPI_MOST_SLICES);
}
