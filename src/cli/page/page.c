/* The HTML page: fixed markup, styles and script around a profile's data. */
#include "cli/page/page.h"

#include "cli/export/formats.h"
#include "output/json.h"
#include "output/notes.h"
#include "output/table.h"
#include "profile/timeline.h"

static void put_run(struct kpi_report *report) {
    const kp_profile *profile = report->profile;
    const struct kpi_run *run = &profile->run;
    /* The summary is far shorter than a report's buffer, and so stays in it. */
    struct kpi_report summary = {.profile = profile};
    kpi_show_run(&summary);
    struct page_table table = {0};
    page_set_text(&table, "program", run->program);
    page_set_text(&table, "summary", summary.buffer);
    page_set_text(&table, "host", run->host);
    page_set_text(&table, "occasion", kpi_occasions[run->occasion]);
    page_set_text(&table, "clock", run->clock);
    page_set_text(&table, "deviceLabel", kpi_column_heading(report, KPI_COLUMN_DEVICE));
    page_set_count(&table, "pid", run->pid > 0 ? run->pid : -1);
    page_set_count(&table, "unixMs", run->unix_us < 0 ? -1 : run->unix_us / 1000);
    page_set_count(&table, "scopeCost", run->scope_ns > 0 ? kpi_round(run->scope_ns) : -1);
    page_set_count(&table, "jobSize", run->job.count);
    page_set_count(&table, "callsNotKept", kpi_timeline_missing(profile));
    page_set(&table, "isFlat", profile->flat);
    page_put_table(report, &table, "run");
    page_set_count(&table, "start", run->since_ns);
    page_set_count(&table, "end", kpi_add(run->since_ns, kpi_max(0, run->wall_ns)));
    page_set_count(&table, "signal", run->signal > 0 ? run->signal : -1);
    page_set(&table, "hasCrashed", kpi_crash_name(run->signal) != NULL);
    page_set(&table, "isMetricGiven", report->style.metric != NULL);
    page_put_table(report, &table, "course");
}

static void put_warnings(struct kpi_report *report) {
    struct page_table table = {0};
    for (const struct kpi_diagnostic *each = report->profile->diagnostics; each;
         each = each->next) {
        page_set_text(&table, "kind", each->kind);
        page_set_text(&table, "message", each->message);
        page_set_count(&table, "count", each->count);
    }
    page_put_table(report, &table, "warnings");
}

static void put_marks(struct kpi_report *report) {
    struct page_table table = {0};
    for (const struct kpi_note *note = kpi_notes; note->bit; note++) {
        int64_t count = 0;
        KPI_EACH_NODE (node, report->profile)
            count += (kpi_marks_of(report->profile, node) & note->bit) != 0;
        page_set(&table, "bit", note->bit);
        page_set_text(&table, "sign", note->sign);
        page_set_text(&table, "text", note->text);
        page_set_count(&table, "scopeCount", count);
    }
    page_put_table(report, &table, "marks");
}

static bool has_callers(const kp_profile *profile) {
    for (const kp_node *top = profile->root.first_child; top; top = top->next_sibling)
        if (top->first_child)
            return true;
    return false;
}

static void put_figures(struct kpi_report *report, const char *name, struct kpi_measure measure,
                        size_t metric_id) {
    page_put_amounts(report, name, &measure, metric_id);
    page_put_statistics(report, name, &measure, metric_id);
}

static void put_metric(struct kpi_report *report, const struct kpi_metric *metric, size_t id,
                       const struct kpi_callers *callers) {
    KPI_SCRATCH(scratch);
    struct kpi_measure of_scopes = kpi_measure(&scratch, metric, report->profile);
    put_figures(report, "scopes", of_scopes, id);
    if (report->profile->steps)
        put_figures(report, "steps", kpi_measure(&scratch, metric, report->profile->steps), id);
    if (callers->names) {
        put_figures(report, "names", kpi_measure_flattened(&scratch, &of_scopes, callers->names),
                    id);
        struct kpi_measure of_edges = kpi_measure_flattened(&scratch, &of_scopes, callers->edges);
        page_put_amounts(report, "edges", &of_edges, id);
    }
    report->scratch->failed |= scratch.failed;
}

/* The Callers and Kernels tabs both go by name. */
static void put_trees(struct kpi_report *report, struct kpi_metric_list metrics) {
    bool has_kernels = page_has_kernels(report);
    bool needs_names = has_kernels || has_callers(report->profile);
    struct kpi_callers callers =
        needs_names ? kpi_find_callers(report->profile) : (struct kpi_callers){0};
    report->scratch->failed |= needs_names && !callers.names;
    page_put_tree(report, "scopes", report->profile);
    page_put_tree(report, "steps", report->profile->steps);
    page_put_tree(report, "names", callers.names);
    if (callers.names)
        page_put_callers(report, &callers);
    if (callers.names && has_kernels)
        page_put_kernels(report, callers.names);
    for (size_t i = 0; i < metrics.count; i++)
        put_metric(report, metrics.each[i], i, &callers);
    kpi_free_callers(&callers);
}

void cli_write_page(struct kpi_report *report) {
    kpi_puts(report, (const char *)page_start);
    put_run(report);
    put_warnings(report);
    put_marks(report);
    struct kpi_metric_list metrics = page_put_metrics(report);
    put_trees(report, metrics);
    page_put_calls(report);
    page_put_ranks(report, metrics);
    page_put_stacks(report, metrics);
    page_put_threads(report);
    page_put_timeline(report);
    page_put_sensors(report);
    kpi_puts(report, (const char *)page_end);
}
