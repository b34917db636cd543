/* The call stacks and the source text, as scripts/stacks.js reads them. They go whole, since the
 * page sums them for whichever scope is chosen. */
#include "cli/page/page.h"
#include "cli/system_code.h"
#include "cli/views/stack_table.h"
#include "profile/sources.h"

static void put_frames(struct kpi_report *report) {
    struct page_table table = {0};
    const struct kpi_frame *frame;
    for (size_t i = 0; (frame = kpi_frame_at(report->profile, i)); i++) {
        page_set_text(&table, "name", frame->name);
        page_set(&table, "isNamed", *frame->function != '\0');
        page_set_text(&table, "file", frame->file);
        page_set(&table, "line", frame->line);
        page_set_text(&table, "object", frame->object);
        page_set(&table, "isInlined", frame->kind == KPI_FRAME_INLINED);
        page_set(&table, "isCut", frame->kind == KPI_FRAME_MISSING);
    }
    page_put_table(report, &table, "frames");
}

/* Gives each stack's row, by its index. Callers come first. */
static const uint32_t *put_stack_rows(struct kpi_report *report) {
    const kp_profile *profile = report->profile;
    uint32_t *rows = kpi_allocate(report->scratch, profile->stacks.count * sizeof *rows);
    struct page_table table = {0};
    for (const kp_node *node = &profile->root; rows && node; node = node->next) {
        KPI_EACH_STACK (stack, node) {
            rows[stack->index] = (uint32_t)page_row_count(&table);
            page_set(&table, "node", node->id);
            page_set(&table, "caller", stack->caller ? (double)rows[stack->caller->index] : -1);
            page_set(&table, "frame", stack->frame->index);
            page_set(&table, "ownLine",
                     kpi_stack_has_own_amount(stack) ? (double)cli_own_line(stack)->index : -1);
        }
    }
    page_put_table(report, &table, "call-stacks");
    return rows;
}

static void put_amounts(struct kpi_report *report, const uint32_t *rows,
                        const struct kpi_metric *metric, size_t id) {
    struct page_table table = {0};
    for (const kp_node *node = &report->profile->root; node; node = node->next) {
        KPI_EACH_STACK (stack, node) {
            double amount = kpi_stack_amount(metric, stack).self;
            if (!(amount > 0))
                continue;
            page_set(&table, "stack", rows[stack->index]);
            page_set(&table, "amount", amount);
            page_set(&table, "samples",
                     metric->sample_count ? kpi_stack_amount(metric->sample_count, stack).self : 0);
        }
    }
    page_put_table(report, &table, "stack-amounts-%zu", id);
    page_set(&table, "headline", cli_headline_amount(report->profile, metric));
    page_put_table(report, &table, "stack-whole-%zu", id);
}

static void put_source(struct kpi_report *report) {
    struct page_table table = {0};
    const struct kpi_source_line *line;
    for (size_t i = 0; (line = kpi_source_line_at(report->profile, i)); i++) {
        page_set_text(&table, "file", line->file);
        page_set_count(&table, "line", line->number);
        page_set_source_text(&table, "text", line->text);
    }
    page_put_table(report, &table, "source-lines");
}

void page_put_stacks(struct kpi_report *report, struct kpi_metric_list metrics) {
    if (!kpi_stack_at(report->profile, 0))
        return;
    put_frames(report);
    const uint32_t *rows = put_stack_rows(report);
    for (size_t i = 0; rows && i < metrics.count; i++)
        if (metrics.each[i]->is_on_stacks)
            put_amounts(report, rows, metrics.each[i], i);
    put_source(report);
    struct page_table table = {0};
    page_set(&table, "enough", CLI_FEW_SAMPLES);
    page_set_text(&table, "text", cli_few_samples_note);
    page_put_table(report, &table, "few-samples");
}
