/* Findings, slowest calls, histories and gauges, as scripts/findings.js and calls.js read them. */
#include "cli/page/page.h"
#include "output/findings.h"
#include "profile/history.h"

static void put_findings(struct kpi_report *report) {
    struct kpi_findings found = kpi_findings_of(report->scratch, report->profile);
    char sentences[KPI_MOST_FINDINGS][KPI_SENTENCE_SIZE];
    struct page_table table = {0};
    for (size_t i = 0; i < found.count; i++) {
        const struct kpi_finding *finding = &found.each[i];
        kpi_describe_finding(report, finding, sentences[i]);
        page_set(&table, "node", finding->node->id);
        page_set_text(&table, "kind", kpi_finding_kinds[finding->kind]);
        page_set_text(&table, "text", sentences[i]);
        page_set_text(&table, "metric", KPI_METRIC(WAIT)->heading);
        page_set_text(&table, "stackMetric", KPI_METRIC(SAMPLED_WAIT)->heading);
        page_set_count(&table, "place", finding->call ? finding->place : -1);
    }
    page_put_table(report, &table, "findings");
}

static void add_slowest(struct page_table *calls, struct page_table *parts, const kp_node *node) {
    for (const struct kpi_slow_call *call = node->slowest; call; call = call->next) {
        for (size_t i = 0; i < call->inside_count; i++) {
            page_set(parts, "call", (double)page_row_count(calls));
            page_set(parts, "node", call->inside[i].node->id);
            page_set_count(parts, "count", call->inside[i].count);
            page_set_count(parts, "ns", call->inside[i].ns);
        }
        page_set(calls, "id", (double)page_row_count(calls));
        page_set(calls, "node", node->id);
        page_set_count(calls, "ns", call->ns);
        page_set_count(calls, "own", kpi_own_ns(call));
        page_set_count(calls, "at", call->at_ns);
        page_set_count(calls, "number", call->number);
        page_set_count(calls, "wait", call->wait_ns);
        page_set_count(calls, "tid", call->thread > 0 ? call->thread : -1);
        page_set_count(calls, "rank", call->rank);
        page_set_text(calls, "tag", call->tag);
    }
}

static void add_slices(struct page_table *slices, const kp_node *node) {
    const struct kpi_history *history = node->history;
    for (size_t i = 0; history && i < history->length; i++) {
        if (history->slices[i].count == 0)
            continue;
        page_set(slices, "node", node->id);
        page_set(slices, "index", (double)(history->first + i));
        page_set_count(slices, "count", history->slices[i].count);
        page_set_count(slices, "ns", history->slices[i].total_ns);
    }
}

static void put_gauges(struct kpi_report *report) {
    struct page_table table = {0};
    for (const kp_node *node = &report->profile->root; node; node = node->next) {
        for (const kp_node *each = node->first_gauge; each; each = each->next_sibling) {
            page_set(&table, "node", node->id);
            page_set_text(&table, "name", kp_node_name(each));
            page_set(&table, "last", each->gauge->last);
            page_set(&table, "min", each->gauge->min);
            page_set(&table, "max", each->gauge->max);
            page_set(&table, "mean", kpi_gauge_mean(each));
        }
    }
    page_put_table(report, &table, "gauges");
}

void page_put_calls(struct kpi_report *report) {
    const kp_profile *profile = report->profile;
    struct page_table calls = {0}, parts = {0}, slices = {0}, history = {0};
    /* The tree already says all there is about a lone call. */
    KPI_EACH_NODE (node, profile) {
        if (node->stats.count > 1) {
            add_slowest(&calls, &parts, node);
            add_slices(&slices, node);
        }
    }
    page_put_table(report, &calls, "slowest");
    page_put_table(report, &parts, "slowest-parts");
    page_put_table(report, &slices, "slices");
    page_set_count(&history, "slice", profile->slice_ns);
    page_set_count(&history, "count", profile->slice_count);
    page_set_count(&history, "wall", profile->run.wall_ns);
    page_put_table(report, &history, "history");
    put_findings(report);
    put_gauges(report);
}
