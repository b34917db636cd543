/* The metrics that the page offers, as scripts/metrics.js reads them. */
#include "cli/page/page.h"

/* A browser is slow to draw a longer list of choices. */
enum { MOST_COUNTERS = 1000 };

/* A counter's amounts need not be whole, so it has a unit of its own. */
static const char *unit_of(const struct kpi_metric *metric) {
    static const char *const units[] = {[KPI_IN_COUNTS] = "count",
                                        [KPI_IN_NS] = "ns",
                                        [KPI_IN_JOULES] = "joules",
                                        [KPI_IN_BYTES] = "bytes"};
    return metric->counter ? "amount" : units[metric->unit];
}

static bool is_sampled(const struct kpi_metric *metric) {
    KPI_EACH_METRIC (other)
        if (other->sample_count == metric)
            return true;
    return metric->sample_count != NULL;
}

/* These are read from a thread's own clock and counters, so a total leaves out other threads. */
static bool is_of_own_thread(const struct kpi_metric *metric) {
    for (int id = KPI_METRIC_CPU; id <= KPI_METRIC_BRANCH_MISSES; id++)
        if (metric == &kpi_metrics[id])
            return id != KPI_METRIC_JOULES;
    return false;
}

struct kpi_metric_list page_put_metrics(struct kpi_report *report) {
    struct kpi_metric_list columns = kpi_metric_columns(report, 0), offered = {columns.each, 0};
    for (size_t i = 0, counters = 0; i < columns.count; i++) {
        const struct kpi_metric *metric = columns.each[i];
        if (!metric->counter || counters++ < MOST_COUNTERS || metric == report->measure.metric)
            offered.each[offered.count++] = metric;
    }
    struct page_table table = {0};
    for (size_t i = 0; i < offered.count; i++) {
        const struct kpi_metric *metric = offered.each[i];
        bool is_threadless = metric->weigh && report->profile->weighs_threadless;
        page_set(&table, "id", (double)i);
        page_set_text(&table, "label", kpi_metric_label(report->profile, metric));
        page_set_text(&table, "heading", metric->heading);
        page_set_text(&table, "meaning",
                      is_threadless ? "spans and added times, which may overlap" : metric->meaning);
        page_set_text(&table, "unit", unit_of(metric));
        page_set(&table, "isCounter", metric->counter != NULL);
        page_set(&table, "isTimed", metric->timed_calls != NULL);
        page_set(&table, "includesChildren", metric->includes_children);
        page_set(&table, "isInTreeView", metric->is_in_tree_view || metric == KPI_METRIC(WAIT));
        page_set(&table, "isOfOwnThread", is_of_own_thread(metric));
        page_set(&table, "isOnStacks", metric->is_on_stacks);
        page_set(&table, "isSampled", is_sampled(metric));
        page_set(&table, "isChosen", metric == report->measure.metric);
    }
    page_put_table(report, &table, "metrics");
    page_set(&table, "count", (double)(report->metrics.count - offered.count));
    page_put_table(report, &table, "counters-left-out");
    return offered;
}
