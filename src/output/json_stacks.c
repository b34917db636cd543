/* The profile file's call stacks, source text and heap histories. */
#include "output/json.h"
#include "profile/sources.h"

const char *const kpi_frame_kinds[KPI_FRAME_KINDS] = {[KPI_FRAME_CALLED] = "called",
                                                      [KPI_FRAME_INLINED] = "inlined",
                                                      [KPI_FRAME_MISSING] = "missing"};

static void put_unless_empty(struct kpi_report *report, const char *key, const char *text) {
    if (*text)
        kpi_json_text(report, key, text);
}

static void put_frames(struct kpi_report *report) {
    const struct kpi_frame *frame;
    kpi_puts(report, ",\n \"frames\": [");
    for (size_t i = 0; (frame = kpi_frame_at(report->profile, i)); i++) {
        kpi_printf(report, "%s\n  {\"kind\": \"%s\"", i ? "," : "", kpi_frame_kinds[frame->kind]);
        put_unless_empty(report, "function", frame->function);
        put_unless_empty(report, "file", frame->file);
        kpi_json_unless_zero(report, "line", frame->line);
        put_unless_empty(report, "object", frame->object);
        kpi_json_unless_zero(report, "offset", frame->offset);
        kpi_puts(report, "}");
    }
    kpi_puts(report, "]");
}

static void put_stacks(struct kpi_report *report, const kp_profile *profile) {
    /* No stack is deeper than the profile has stacks. */
    uint32_t *frames = kpi_allocate(report->scratch, profile->stacks.count * sizeof *frames);
    const char *separator = "";
    kpi_puts(report, ",\n \"stacks\": [");
    for (const kp_node *node = &profile->root; node && frames; node = node->next) {
        KPI_EACH_STACK (stack, node) {
            frames[stack->depth - 1] = stack->frame->index;
            if (!kpi_stack_has_own_amount(stack))
                continue;
            kpi_printf(report, "%s\n  {\"scope\": %u, \"frames\": ", separator, node->id);
            for (int i = 0; i < stack->depth; i++) {
                kpi_puts(report, i ? "," : "[");
                kpi_put_integer(report, frames[i]);
            }
            kpi_puts(report, "]");
            KPI_EACH_STACK_METRIC (metric) {
                double amount = kpi_stack_amount(metric, stack).self;
                if (amount > 0)
                    kpi_json_amount(report, "", metric->key, amount);
            }
            kpi_puts(report, "}");
            separator = ",";
        }
    }
    kpi_puts(report, "]");
}

static void put_files(struct kpi_report *report) {
    const struct kpi_source_line *line;
    const char *file = NULL;
    for (size_t i = 0; (line = kpi_source_line_at(report->profile, i)); i++) {
        if (line->file != file) {
            kpi_printf(report, "%s\n  {\"file\": ", file ? "]}," : "");
            kpi_put_json_string(report, kpi_text_of(line->file));
        }
        kpi_printf(report, "%s\n   [%lld, ", line->file != file ? ", \"lines\": [" : ",",
                   (long long)line->number);
        kpi_put_json_string(report, kpi_text_of(line->text));
        kpi_puts(report, "]");
        file = line->file;
    }
    kpi_puts(report, file ? "]}" : "");
}

static void put_heaps(struct kpi_report *report, const struct kpi_heap_history *first) {
    for (const struct kpi_heap_history *heap = first; heap; heap = heap->next) {
        kpi_printf(report, "%s\n  {\"pid\": %d", heap == first ? "" : ",", heap->pid);
        if (heap->rank >= 0)
            kpi_json_integer(report, "rank", heap->rank);
        if (heap->start_unix_us >= 0)
            kpi_json_integer(report, "start_unix_us", heap->start_unix_us);
        kpi_json_integer(report, "peak_bytes", heap->peak_bytes);
        kpi_json_integer(report, "slice_ns", heap->slice_ns);
        kpi_puts(report, ", \"most_bytes\": [");
        for (size_t slice = 0; slice < heap->slices; slice++) {
            kpi_puts(report, slice ? "," : "");
            kpi_put_integer(report, heap->most_bytes[slice]);
        }
        kpi_puts(report, "]}");
    }
}

void kpi_json_stacks(struct kpi_report *report) {
    const kp_profile *profile = report->profile;
    if (profile->stacks.count == 0 && profile->source_lines.count == 0 && !profile->heaps)
        return;
    put_frames(report);
    put_stacks(report, profile);
    kpi_puts(report, ",\n \"sources\": {\"files\": [");
    put_files(report);
    kpi_puts(report, "],\n  \"heaps\": [");
    put_heaps(report, profile->heaps);
    kpi_puts(report, "]}");
}
