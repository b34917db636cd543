/* From a process's tally to call stacks and the history of its heap. The program may have written
 * over the tally, so no offset in it is trusted. */
#include <string.h>

#include "base/hash.h"
#include "cli/run/allocations.h"
#include "cli/run/draft.h"
#include "cli/run/symbols.h"
#include "cli/run/waits/seen.h"
#include "profile/sources.h"
#include "profile/stacks.h"
#include "system/clock.h"

/* What a record of an object, a scope or a frame stands for. */
struct meaning {
    const char *object;
    kp_node *scope;
    const kp_node *written;  /* the same scope in the core's profile, if it is there */
    struct kpi_stack *stack; /* the frame's, in the last scope that had it */
};

struct reading {
    struct cli_draft *draft;
    const struct kpi_tally *tally;
    size_t size;
    struct meaning *meanings; /* of the records so far, by offset */
    uint32_t epoch;
    int64_t live_bytes;
};

enum { UNIT = sizeof(struct kpi_record) };

/* NULL unless there is a whole record there. */
static const void *record_at(const struct reading *reading, size_t offset) {
    if (offset < sizeof *reading->tally || offset % UNIT || offset + UNIT > reading->size)
        return NULL;
    const struct kpi_record *record = (const void *)((const char *)reading->tally + offset);
    bool fits = record->size >= UNIT && record->size <= reading->size - offset;
    return fits && (record->kind != KPI_SPOT_RECORD || record->size == sizeof(struct kpi_spot))
               ? record
               : NULL;
}

/* An offset that is no scope's stands for the root, and one that is no object's for "". */
static struct meaning meaning_of(const struct reading *reading, size_t offset) {
    struct meaning meaning = {0};
    if (record_at(reading, offset))
        meaning = reading->meanings[offset / UNIT];
    if (!meaning.scope) {
        meaning.scope = &reading->draft->tallied->root;
        meaning.written = &reading->draft->written->root;
    }
    meaning.object = meaning.object ? meaning.object : "";
    return meaning;
}

/* A record has only a function's key and does not tell the overflow node from a scope, so the
 * identity is the written profile's wherever that has the scope. */
struct cli_scope cli_draft_scope(struct cli_draft *draft, struct cli_scope parent, const char *name,
                                 const char *file, int line, uint64_t function_key) {
    struct kpi_identity scope = {.name = kpi_text_of(name),
                                 .hash = kpi_hash_string(name),
                                 .file = *file ? file : NULL,
                                 .line = (int)kpi_max(line, 0)};
    struct kpi_identity wanted = scope;
    wanted.function = &(struct kpi_function){.key = function_key};
    const kp_node *found =
        function_key ? kpi_profile_lookup(draft->written, parent.written, &wanted) : NULL;
    wanted.function = NULL;
    for (wanted.kind = KPI_NODE_SCOPE; !found && wanted.kind <= KPI_NODE_OVERFLOW; wanted.kind++)
        found = kpi_profile_lookup(draft->written, parent.written, &wanted);
    return (struct cli_scope){
        kpi_profile_child(draft->tallied, parent.tallied, found ? &found->identity : &scope),
        found};
}

static struct meaning read_scope(struct reading *reading, const struct kpi_text_record *record,
                                 const char *file) {
    struct meaning parent = meaning_of(reading, record->parent);
    struct cli_scope scope =
        cli_draft_scope(reading->draft, (struct cli_scope){parent.scope, parent.written},
                        record->text, file, record->line, record->function_key);
    return (struct meaning){.scope = scope.tallied, .written = scope.written};
}

static void read_texts(struct reading *reading, size_t offset) {
    const struct kpi_text_record *record = record_at(reading, offset);
    size_t room = record->size - sizeof *record, length = strnlen(record->text, room);
    const char *second = record->text + length + 1;
    if (length == 0 || length == room || !memchr(second, '\0', room - length - 1))
        return;
    reading->meanings[offset / UNIT] = record->kind == KPI_OBJECT_RECORD
                                           ? (struct meaning){.object = record->text}
                                           : read_scope(reading, record, second);
}

/* NULL unless there is a frame's record there. */
static const struct kpi_frame_record *frame_at(const struct reading *reading, size_t offset) {
    const struct kpi_frame_record *frame = record_at(reading, offset);
    return frame && frame->kind == KPI_FRAME_RECORD ? frame : NULL;
}

/* A spot without a frame has what did not fit into the tally. */
static struct kpi_stack *stack_of(struct reading *reading, const struct kpi_spot *spot) {
    kp_node *scope = meaning_of(reading, spot->scope).scope;
    uint32_t new_frames[KPI_DEEPEST_STACK], count = 0, at = spot->frame;
    struct kpi_stack *stack = NULL;
    for (; frame_at(reading, at) && count < KPI_DEEPEST_STACK; at = frame_at(reading, at)->caller) {
        struct kpi_stack *known = reading->meanings[at / UNIT].stack;
        if (known && known->node == scope) {
            stack = known;
            break;
        }
        new_frames[count++] = at;
    }
    if (!stack && count == 0)
        return cli_extend_stack(reading->draft, scope, NULL, "", 0);
    if (!stack && at)
        stack = cli_cut_stack(reading->draft, scope);
    while (count-- > 0) {
        const struct kpi_frame_record *frame = frame_at(reading, new_frames[count]);
        stack = cli_extend_stack(reading->draft, scope, stack,
                                 meaning_of(reading, frame->object).object, frame->offset);
        reading->meanings[new_frames[count] / UNIT].stack = stack;
    }
    return stack;
}

static void read_spot(struct reading *reading, const struct kpi_spot *spot) {
    struct cli_draft *draft = reading->draft;
    kp_profile *tallied = draft->tallied;
    bool is_heap = spot->owner >= KPI_ANY_ALLOCATOR;
    /* A reset clears the counts, but what was allocated before it is still there. */
    bool is_current = spot->epoch == 0 || spot->epoch == reading->epoch;
    int64_t count = is_current ? spot->count : 0, amount = is_current ? spot->amount : 0;
    int64_t live = is_heap ? spot->amount - spot->freed - spot->freed_by_others : 0;
    int64_t at_peak =
        is_heap && spot->peak_number == reading->tally->peak_number ? spot->at_peak : live;
    if (spot->epoch > reading->epoch || (!count && !amount && !live && !at_peak))
        return;
    struct kpi_stack *stack = stack_of(reading, spot);
    if (spot->owner == KPI_WAITER) {
        draft->has_waits = true;
        kpi_add_to_stack(tallied, stack, KPI_METRIC(WAIT_SAMPLES), (double)count);
        kpi_add_to_stack(tallied, stack, KPI_METRIC(SAMPLED_WAIT), (double)amount);
        return;
    }
    if (!is_heap) {
        draft->has_samples = true;
        kpi_add_to_stack(tallied, stack, KPI_METRIC(SAMPLES), (double)count);
        kpi_add_to_stack(tallied, stack, KPI_METRIC(SAMPLED), (double)amount);
        kpi_add_to_stack(tallied, stack, KPI_METRIC(KERNEL_SAMPLES), (double)spot->kernel_count);
        kpi_add_to_stack(tallied, stack, KPI_METRIC(SAMPLED_KERNEL), (double)spot->kernel_ns);
        return;
    }
    draft->has_allocations = true;
    reading->live_bytes = kpi_add(reading->live_bytes, live);
    stack = cli_without_allocator(stack);
    live = cli_is_kept_by_runtime(stack) ? 0 : live;
    kpi_add_to_stack(tallied, stack, KPI_METRIC(HEAP_SHORT_LIVED),
                     is_current ? (double)spot->short_lived : 0);
    kpi_add_to_stack(tallied, stack, KPI_METRIC(HEAP_CALLS), (double)count);
    kpi_add_to_stack(tallied, stack, KPI_METRIC(HEAP_BYTES), (double)amount);
    kpi_add_to_stack(tallied, stack, KPI_METRIC(HEAP_PEAK), (double)at_peak);
    kpi_add_to_stack(tallied, stack, KPI_METRIC(HEAP_LIVE), (double)live);
}

/* The tally's slices end at the heap's last change, and are empty where it had none. */
static void add_heap_history(const struct reading *reading, const struct cli_tally_copy *copy) {
    const struct kpi_tally *tally = reading->tally;
    int64_t own_ns = kpi_max(tally->slice_ns, 1), level = 0;
    int64_t joined = copy->wall_ns / own_ns / KPI_MOST_HEAP_SLICES + 1;
    int64_t age_us = kpi_monotonic_ns() / 1000 - tally->started_ns / 1000;
    struct kpi_heap_history history = {.pid = copy->pid,
                                       .rank = -1,
                                       .start_unix_us = kpi_unix_us() - age_us,
                                       .peak_bytes = kpi_max(tally->peak, reading->live_bytes),
                                       .slice_ns = own_ns * joined};
    for (int64_t slice = 0, own = 0; slice <= copy->wall_ns / history.slice_ns; slice++) {
        int64_t most = level;
        for (; own < kpi_min((slice + 1) * joined, KPI_HEAP_SLICES); own++) {
            most = kpi_max(most, tally->slices[own].most - 1);
            level = tally->slices[own].most > 0 ? kpi_max(tally->slices[own].last - 1, 0) : level;
        }
        history.most_bytes[history.slices++] = most;
    }
    kpi_add_heap_history(reading->draft->profile, &history);
}

uint32_t cli_epoch_to_read(struct cli_draft *draft, const struct cli_tally_copy *copy,
                           uint32_t latest) {
    draft->has_later_figures |= latest > copy->epoch;
    return latest > copy->epoch && !copy->is_earlier ? latest : copy->epoch;
}

void cli_add_tally(struct cli_draft *draft, const struct cli_tally_copy *copy) {
    const struct kpi_tally *tally = copy->tally;
    struct reading reading = {.draft = draft,
                              .tally = tally,
                              .size = copy->size < tally->used ? copy->size : tally->used,
                              .epoch = cli_epoch_to_read(draft, copy, tally->epoch)};
    reading.meanings = kpi_allocate(draft->scratch, reading.size / UNIT * sizeof *reading.meanings);
    if (!reading.meanings)
        return;
    const struct kpi_record *record;
    for (size_t at = sizeof *tally; (record = record_at(&reading, at)); at += record->size) {
        if (record->kind == KPI_SPOT_RECORD)
            read_spot(&reading, (const void *)record);
        else if (record->kind != KPI_FRAME_RECORD)
            read_texts(&reading, at);
    }
    cli_add_waits(draft, copy);
    for (size_t owner = 0; owner < KPI_LENGTH(tally->overflow); owner++)
        read_spot(&reading, &tally->overflow[owner]);
    if (draft->has_allocations)
        add_heap_history(&reading, copy);
}
