#include "profile/sources.h"

#include <string.h>

#include "base/sort.h"
#include "profile/stacks.h"

void kpi_add_source_line(kp_profile *profile, const struct kpi_source_line *line) {
    struct kpi_source_line key = {.number = line->number};
    profile->stack_code = &kpi_stack_code;
    key.file = kpi_intern_text(profile->arena, &profile->texts, line->file);
    struct kpi_source_line *own = kpi_intern(profile->arena, &profile->source_lines, &key,
                                             offsetof(struct kpi_source_line, text), sizeof key);
    if (own && !own->text)
        own->text = kpi_intern_text(profile->arena, &profile->texts, line->text);
}

void kpi_add_heap_history(kp_profile *profile, const struct kpi_heap_history *history) {
    struct kpi_heap_history *copy = kpi_new(profile->arena, struct kpi_heap_history);
    if (!copy)
        return;
    memcpy(copy, history, offsetof(struct kpi_heap_history, next));
    *(profile->heaps ? &profile->last_heap->next : &profile->heaps) = copy;
    profile->last_heap = copy;
    profile->stack_code = &kpi_stack_code;
}

void kpi_merge_source_lines(kp_profile *into, const kp_profile *from) {
    for (uint32_t i = 0; i < from->source_lines.count; i++)
        kpi_add_source_line(into, from->source_lines.items[i]);
}

void kpi_merge_sources(kp_profile *into, const kp_profile *from) {
    kpi_merge_source_lines(into, from);
    for (const struct kpi_heap_history *history = from->heaps; history; history = history->next)
        kpi_add_heap_history(into, history);
}

static bool line_is_before(const void *a, const void *b, const void *unused) {
    const struct kpi_source_line *first = a, *second = b;
    (void)unused;
    return first->file != second->file ? strcmp(first->file, second->file) < 0
                                       : first->number < second->number;
}

void kpi_sources_finish(kp_profile *profile, struct kpi_arena *scratch) {
    if (profile->source_lines.count > 0)
        kpi_sort(scratch, profile->source_lines.items, profile->source_lines.count, line_is_before,
                 NULL);
}
