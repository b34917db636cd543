/* A row per node, in the order of the `levels` view; times are in seconds. */
#include "output/csv.h"

#include <string.h>

#include "base/arithmetic.h"
#include "base/sort.h"
#include "output/views.h"
#include "profile/counters.h"
#include "profile/stacks.h"

/* For the inside of a quoted cell, where a newline may stand as it is. */
static void put_quoted(struct kpi_report *report, struct kpi_text text) {
    size_t start = 0;
    for (size_t at = 0; at <= text.length; at++) {
        if (at < text.length && text.bytes[at] != '"' && text.bytes[at] != '\n')
            continue;
        kpi_show_text(report, (struct kpi_text){text.bytes + start, at - start});
        if (at < text.length)
            kpi_puts(report, text.bytes[at] == '"' ? "\"\"" : "\n");
        start = at + 1;
    }
}

static bool needs_quotes(const char *text) {
    return strpbrk(text, ",;\"\n") != NULL;
}

/* An apostrophe keeps a spreadsheet from reading the text as a formula. Text that has one gets
 * another, and so stays distinct. */
static void open_cell(struct kpi_report *report, const char *start, bool quoted) {
    struct kpi_text trimmed = kpi_trim(kpi_text_of(start));
    kpi_puts(report, quoted ? ",\"" : ",");
    if (trimmed.length > 0 && strchr("=+-@'", trimmed.bytes[0]))
        kpi_puts(report, "'");
}

void kpi_csv_text(struct kpi_report *report, const char *text) {
    bool quoted = needs_quotes(text);
    open_cell(report, text, quoted);
    put_quoted(report, kpi_text_of(text));
    kpi_puts(report, quoted ? "\"" : "");
}

void kpi_csv_path(struct kpi_report *report, const kp_node *node) {
    const kp_node *top = node;
    bool quoted = needs_quotes(kp_node_name(top));
    while (top->depth > 0) {
        top = top->parent;
        quoted |= needs_quotes(kp_node_name(top));
    }
    open_cell(report, kp_node_name(top), quoted);
    kpi_put_path(report, node, put_quoted);
    kpi_puts(report, quoted ? "\"" : "");
}

void kpi_csv_count(struct kpi_report *report, int64_t count) {
    kpi_puts(report, ",");
    if (count >= 0)
        kpi_put_integer(report, count);
}

void kpi_csv_seconds(struct kpi_report *report, int64_t ns) {
    kpi_puts(report, ",");
    if (ns >= 0)
        kpi_printf(report, "%lld.%09lld", (long long)(ns / 1000000000),
                   (long long)(ns % 1000000000));
}

static void put_real_seconds(struct kpi_report *report, double ns) {
    kpi_csv_seconds(report, ns < 0 ? -1 : kpi_round(ns));
}

void kpi_csv_amount(struct kpi_report *report, double amount) {
    kpi_puts(report, ",");
    if (__builtin_isfinite(amount))
        kpi_printf(report, "%.15g", amount);
}

void kpi_csv_begin_row(struct kpi_report *report) {
    if (report->profile->run.job.count == 0)
        kpi_put_integer(report, kpi_max(report->profile->run.rank, 0));
}

static bool has_column(const char *fixed, struct kpi_metric_list metrics, const char *name) {
    struct kpi_text column;
    while (kpi_next_item(&fixed, &column))
        if (strlen(name) == column.length && !memcmp(name, column.bytes, column.length))
            return true;
    const struct kpi_metric *metric = kpi_fixed_metric(kpi_text_of(name));
    return (metric && metric->key && kpi_find_metric(metrics, name)) ||
           kpi_text_ends_with(kpi_text_of(name), ":self");
}

/* A name that clashes gets the prefix, and so does one that would then clash with that. */
static void put_counter_heading(struct kpi_report *report, const char *fixed,
                                struct kpi_metric_list metrics, const char *name) {
    const char *bare = name;
    while (!strncmp(bare, KPI_COUNTER_PREFIX, strlen(KPI_COUNTER_PREFIX)))
        bare += strlen(KPI_COUNTER_PREFIX);
    char *heading = kpi_allocate(report->scratch, sizeof KPI_COUNTER_PREFIX + strlen(name));
    if (!heading)
        return;
    stpcpy(stpcpy(heading, has_column(fixed, metrics, bare) ? KPI_COUNTER_PREFIX : ""), name);
    kpi_csv_text(report, heading);
}

static void put_gauge_headings(struct kpi_report *report, struct kpi_text name) {
    size_t size = name.length + sizeof KPI_GAUGE_PREFIX ":mean";
    char *heading = kpi_allocate(report->scratch, size);
    struct kpi_text figure;
    for (const char *rest = "last,min,max,mean"; heading && kpi_next_item(&rest, &figure);) {
        kpi_format(heading, size, KPI_GAUGE_PREFIX "%s:%.*s", name.bytes, (int)figure.length,
                   figure.bytes);
        kpi_csv_text(report, heading);
    }
}

static void put_gauge_cells(struct kpi_report *report, const kp_node *node) {
    bool has_any = node && node->listed;
    kpi_csv_amount(report, has_any ? node->gauge->last : KPI_UNKNOWN);
    kpi_csv_amount(report, has_any ? node->gauge->min : KPI_UNKNOWN);
    kpi_csv_amount(report, has_any ? node->gauge->max : KPI_UNKNOWN);
}

void kpi_csv_headings(struct kpi_report *report, const char *fixed,
                      struct kpi_metric_list metrics) {
    kpi_puts(report, fixed);
    for (size_t i = 0; i < metrics.count; i++) {
        const struct kpi_metric *metric = metrics.each[i];
        if (metric->key)
            kpi_printf(report, ",%s,%s:self", metric->name, metric->name);
        else if (kpi_is_gauge(metric))
            put_gauge_headings(report, metric->counter->name);
        else if (metric->counter)
            put_counter_heading(report, fixed, metrics, metric->counter->name.bytes);
    }
    kpi_puts(report, "\n");
}

void kpi_csv_end_row(struct kpi_report *report, struct kpi_metric_list metrics,
                     const kp_profile *tree, const kp_node *node) {
    for (size_t i = 0; i < metrics.count; i++) {
        const struct kpi_metric *metric = metrics.each[i];
        double per_unit = metric->unit == KPI_IN_NS ? 1e9 : 1;
        if (metric->key)
            kpi_csv_amount(report, kpi_stored_amount(metric, node).total / per_unit);
        if (kpi_is_gauge(metric))
            put_gauge_cells(report, kpi_profile_lookup(tree, node, metric->counter));
        if (metric->key || metric->counter)
            kpi_csv_amount(report, kpi_own_weight(metric, tree, node) / per_unit);
    }
    kpi_puts(report, "\n");
}

static void put_fixed_cells(struct kpi_report *report, const kp_node *node) {
    bool is_kernel = node->identity.kind == KPI_NODE_KERNEL;
    bool is_function = node->depth == 0 && node->parent != &report->profile->root;
    kpi_csv_begin_row(report);
    kpi_csv_count(report, node->depth);
    kpi_csv_text(report, kp_node_name(node));
    kpi_csv_count(report, is_function ? -1 : kpi_node_calls(node));
    kpi_csv_seconds(report, is_kernel || is_function ? -1 : node->total_ns);
    kpi_csv_seconds(report, is_kernel || is_function ? -1 : node->self_ns);
    put_real_seconds(report, kp_node_mean_ns(node));
    put_real_seconds(report, kp_node_stddev_ns(node));
    kpi_csv_seconds(report, kp_node_min_ns(node));
    kpi_csv_seconds(report, kp_node_quantile_ns(node, 0.5));
    kpi_csv_seconds(report, kp_node_quantile_ns(node, 0.99));
    kpi_csv_seconds(report, kp_node_max_ns(node));
    kpi_csv_count(report, is_function ? -1 : node->open);
    kpi_csv_count(report, kp_node_calls(node->device));
    kpi_csv_count(report, kp_node_dropped_calls(node));
    kpi_csv_seconds(report, kp_node_total_ns(node->device));
    kpi_csv_path(report, node);
    kpi_csv_text(report, node->identity.file ? node->identity.file : "");
    kpi_csv_count(report, kp_node_line(node));
    kpi_csv_seconds(report, kp_node_quantile_ns(node, 0.999));
}

static bool is_higher_or_larger(const void *a, const void *b, const void *measure) {
    const kp_node *first = a, *second = b;
    if (first->depth != second->depth)
        return first->depth < second->depth;
    return kpi_has_larger_figure(measure, first, second);
}

void kpi_csv_scope_headings(struct kpi_report *report, struct kpi_metric_list metrics) {
    kpi_csv_headings(report,
                     "rank,level,function,calls,time,self,mean,stddev,min,p50,p99,max,open,"
                     "device_calls,device_dropped,device_time,path,file,line,p999",
                     metrics);
}

void kpi_csv_scope_rows(struct kpi_report *report, struct kpi_metric_list metrics) {
    struct kpi_measure measure = report->measure;
    /* Without scopes, the file would have no rows for what its call stacks hold. */
    if (kpi_has_only_stacks(measure.tree)) {
        const kp_profile *functions =
            measure.tree->stack_code->by_function(report->scratch, measure.tree);
        if (!functions)
            return;
        measure = kpi_measure(report->scratch, measure.metric, functions);
    }
    struct kpi_rows rows = kpi_rows_of(report, measure.tree);
    kpi_sort(report->scratch, (void **)rows.nodes, rows.count, is_higher_or_larger, &measure);
    for (size_t row = 0; row < rows.count; row++) {
        put_fixed_cells(report, rows.nodes[row]);
        kpi_csv_end_row(report, metrics, measure.tree, rows.nodes[row]);
    }
}

void kpi_write_csv(struct kpi_report *report) {
    struct kpi_metric_list metrics = kpi_metric_columns(report, 0);
    kpi_csv_scope_headings(report, metrics);
    kpi_csv_scope_rows(report, metrics);
}
