/* A tree of scopes, the steps, or the scopes by name, as scripts/data.js reads them. */
#include "cli/page/page.h"
#include "output/notes.h"
#include "profile/counters.h"
#include "profile/distrust.h"
#include "profile/imbalance.h"

/* The rows of steps and names show all the device time inside them, so an estimate in that marks
 * them too, as in the text views. */
static unsigned marks_of(const kp_profile *whole, const kp_profile *tree, const kp_node *node) {
    bool holds_estimate = tree != whole && kpi_holds_estimate(whole, node);
    return node->parent ? kpi_marks_of(whole, node) | (holds_estimate ? KPI_DEVICE_ESTIMATED : 0)
                        : 0;
}

void page_set_calls(struct page_table *table, const kp_node *node) {
    bool has_calls = kpi_node_has_run(node) || kpi_node_calls(node) > 0;
    page_set_count(table, "calls", has_calls ? kpi_node_calls(node) : -1);
}

static double instructions_per_cycle(const kp_node *node) {
    return kpi_stored_amount(KPI_METRIC(INSTRUCTIONS), node).total /
           kpi_stored_amount(KPI_METRIC(CYCLES), node).total;
}

static void put_nodes(struct kpi_report *report, const char *name, const kp_profile *tree) {
    struct page_table table = {0}, sites = {0};
    for (const kp_node *node = &tree->root; node; node = node->next) {
        page_set_text(&table, "name", node->parent ? kp_node_name(node) : "all");
        page_set(&table, "parent", node->parent ? node->parent->id : KPI_UNKNOWN);
        page_set(&table, "isKernel", node->identity.kind == KPI_NODE_KERNEL);
        page_set(&table, "marks", marks_of(report->profile, tree, node));
        page_set_calls(&table, node);
        page_set_count(&table, "open", node->open);
        page_set_count(&table, "openNs", node->open_ns);
        page_set_count(&table, "ranksUnlessAll", kpi_ranks_unless_all(report->profile, node));
        page_set_count(&table, "threads", node->threads > 1 ? (int64_t)node->threads : -1);
        page_set_count(&table, "slowestThread", node->threads > 1 ? node->slowest_thread_ns : -1);
        page_set(&table, "perCycle", instructions_per_cycle(node));
        /* A name may stand for scopes at several sites. */
        if (tree == report->profile || tree == report->profile->steps) {
            page_set_text(&sites, "file", node->identity.file);
            page_set_count(&sites, "line", kp_node_line(node));
        }
    }
    page_put_table(report, &table, "%s", name);
    page_put_table(report, &sites, "%s-sites", name);
}

/* By name, a rate is over the device time inside the scope, as in the `kernels` view. */
static void put_counters(struct kpi_report *report, const char *name, const kp_profile *tree) {
    const kp_profile *whole = report->profile;
    const struct kpi_metric *per =
        tree == whole || tree == whole->steps ? KPI_METRIC(HOST) : KPI_METRIC(DEVICE);
    struct page_table table = {0};
    for (const kp_node *node = &tree->root; node; node = node->next) {
        for (const kp_node *each = node->first_counter; each; each = each->next_sibling) {
            page_set(&table, "node", node->id);
            page_set_text(&table, "name", kp_node_name(each));
            page_set(&table, "sum", each->amount);
            page_set(&table, "rate", kpi_counter_rate(whole, each, per));
            page_set_text(&table, "basis", kpi_counter_rate_basis(whole, each, per));
        }
    }
    page_put_table(report, &table, "%s-counters", name);
}

static double mean_of(const struct kpi_measure *measure, const kp_node *node) {
    const struct kpi_metric *metric = measure->metric;
    if (kpi_is_gauge(metric))
        return kpi_amount_of(measure, node).self;
    if (!metric->timed_calls)
        return kpi_per_call(kpi_figure_of(metric, kpi_amount_of(measure, node)), node);
    double ns = kp_node_mean_ns(kpi_timed_calls(metric, node));
    return ns >= 0 ? (double)kpi_round(ns) : KPI_UNKNOWN;
}

static void add_amount(struct page_table *table, const struct kpi_measure *measure,
                       const kp_node *node) {
    struct kpi_amount amount = kpi_amount_of(measure, node), weight = kpi_weight_of(measure, node);
    if (!kpi_is_known(amount.total) && !kpi_is_known(weight.total))
        return;
    page_set(table, "node", node->id);
    page_set(table, "total", amount.total);
    page_set(table, "self", amount.self);
    page_set(table, "weight", weight.total);
    page_set(table, "selfWeight", weight.self);
    page_set_share(table, "share", weight.total, measure->whole);
    page_set_share(table, "selfShare", weight.self, measure->whole);
    page_set(table, "whole", measure->whole);
    page_set(table, "isEstimate", kpi_is_estimate(amount));
    page_set(table, "mean", mean_of(measure, node));
}

/* Leaving out the nodes that lack the metric keeps the tables of rare counters small. A counter's
 * sums tell which those are, far sooner than a walk of the tree would. */
void page_put_amounts(struct kpi_report *report, const char *name,
                      const struct kpi_measure *measure, size_t metric_id) {
    const kp_profile *tree = measure->tree;
    struct page_table table = {0};
    if (measure->metric->counter) {
        for (uint32_t i = 0; measure->sums && i < tree->node_count; i++)
            if (kpi_is_known(measure->sums[i]) && (i == 0 || tree->nodes[i]->id > 0))
                add_amount(&table, measure, tree->nodes[i]);
    } else {
        for (const kp_node *node = &tree->root; node; node = node->next)
            add_amount(&table, measure, node);
    }
    page_put_table(report, &table, "%s-figures-%zu", name, metric_id);
}

static void add_bins(struct page_table *bins, const struct kpi_histogram *histogram) {
    for (uint32_t i = 0; i < histogram->length && !histogram->incomplete; i++) {
        if (histogram->bins[i].count > 0) {
            page_set_count(bins, "ns", histogram->bins[i].ns);
            page_set_count(bins, "count", histogram->bins[i].count);
        }
    }
}

static void set_statistics(struct page_table *table, struct page_table *bins,
                           const kp_profile *tree, const kp_node *calls) {
    double deviation = kp_node_stddev_ns(calls);
    page_set_count(table, "timedCalls", calls->stats.count);
    page_set_count(table, "callsTotal", kpi_node_has_run(calls) ? kp_node_total_ns(calls) : -1);
    page_set_count(table, "min", kp_node_min_ns(calls));
    page_set_count(table, "p50", kp_node_quantile_ns(calls, 0.5));
    page_set_count(table, "p90", kp_node_quantile_ns(calls, 0.9));
    page_set_count(table, "p99", kp_node_quantile_ns(calls, 0.99));
    page_set_count(table, "p999", kp_node_quantile_ns(calls, 0.999));
    page_set_count(table, "max", kp_node_max_ns(calls));
    page_set_count(table, "deviation", deviation >= 0 ? kpi_round(deviation) : -1);
    page_set_count(table, "slowestCall", kp_node_slowest_call(calls));
    page_set_count(table, "slowestAt", kp_node_slowest_at_ns(calls));
    page_set_count(table, "pending", calls->pending);
    page_set_count(table, "dropped", calls->dropped);
    page_set_count(table, "overhead", calls->overhead_ns);
    page_set_count(table, "lent", calls->lent_ns);
    page_set_count(table, "unweighed", tree->weighs_threadless ? 0 : calls->threadless_ns);
    page_set_count(table, "detached", calls->detached_ns);
    page_set_count(table, "beside", kpi_max(0, calls->detached_ns - calls->threadless_ns));
    page_set(table, "isMostlyDetached",
             calls->detached_ns > (calls->total_ns - calls->unsampled_ns) / 2);
    page_set(table, "firstBin", (double)page_row_count(bins));
    add_bins(bins, &calls->stats.histogram);
    page_set(table, "endBin", (double)page_row_count(bins));
}

void page_put_statistics(struct kpi_report *report, const char *name,
                         const struct kpi_measure *measure, size_t metric_id) {
    if (!measure->metric->timed_calls)
        return;
    struct page_table statistics = {0}, bins = {0};
    for (const kp_node *node = &measure->tree->root; node; node = node->next) {
        const kp_node *calls = kpi_timed_calls(measure->metric, node);
        if (calls) {
            page_set(&statistics, "node", node->id);
            set_statistics(&statistics, &bins, measure->tree, calls);
        }
    }
    page_put_table(report, &statistics, "%s-statistics-%zu", name, metric_id);
    page_put_table(report, &bins, "%s-bins-%zu", name, metric_id);
}

void page_put_tree(struct kpi_report *report, const char *name, const kp_profile *tree) {
    if (!tree)
        return;
    put_nodes(report, name, tree);
    put_counters(report, name, tree);
}
