/* The rows of the `ranks` view for each metric, as scripts/ranks.js reads them. */
#include "cli/page/page.h"
#include "output/findings.h"
#include "profile/imbalance.h"

static void put_straggler(struct kpi_report *report) {
    struct kpi_finding finding = {.kind = KPI_STRAGGLER};
    if (!kpi_find_straggler(report->profile, &finding.straggler))
        return;
    finding.node = finding.straggler.scope;
    char sentence[KPI_SENTENCE_SIZE];
    kpi_describe_finding(report, &finding, sentence);
    struct page_table table = {0};
    page_set(&table, "node", finding.node->id);
    page_set_count(&table, "max", finding.straggler.spread->max_ns);
    page_set_text(&table, "text", sentence);
    page_put_table(report, &table, "straggler");
}

void page_put_ranks(struct kpi_report *report, struct kpi_metric_list metrics) {
    put_straggler(report);
    for (size_t id = 0; id < metrics.count; id++) {
        if (!metrics.each[id]->timed_calls)
            continue;
        struct kpi_imbalances worst =
            kpi_list_imbalances(report->scratch, report->profile, metrics.each[id]);
        struct page_table table = {0};
        for (size_t i = 0; i < worst.count; i++) {
            const struct kpi_imbalance *row = worst.each[i];
            page_set(&table, "node", row->node->id);
            page_set(&table, "isSelf", row->is_self);
            page_set_count(&table, "ranks", row->spread->ranks);
            page_set_count(&table, "min", row->spread->min_ns);
            page_set_count(&table, "mean", kpi_round(kpi_spread_mean_ns(row->spread)));
            page_set_count(&table, "max", row->spread->max_ns);
            page_set(&table, "imbalance", row->ratio);
            page_set_count(&table, "excess", row->excess_ns);
            page_set_count(&table, "fastest", row->spread->min_rank);
            page_set_count(&table, "slowest", row->spread->max_rank);
        }
        page_put_table(report, &table, "ranks-%zu", id);
    }
}
