/* The nodes of the profile file. */
#include "output/json.h"
#include "profile/distrust.h"
#include "profile/merge.h"
#include "profile/usage.h"

static void put_histogram(struct kpi_report *report, const struct kpi_histogram *histogram) {
    const char *separator = "";
    kpi_json_key(report, "histogram");
    kpi_puts(report, "[");
    for (uint32_t i = 0; i < histogram->length; i++) {
        if (histogram->bins[i].count == 0)
            continue;
        kpi_printf(report, "%s[%lld, %lld]", separator, (long long)histogram->bins[i].ns,
                   (long long)histogram->bins[i].count);
        separator = ", ";
    }
    kpi_puts(report, "]");
}

static void put_statistics(struct kpi_report *report, const kp_node *node) {
    kpi_json_integer(report, "min_ns", kp_node_min_ns(node));
    kpi_json_integer(report, "max_ns", kp_node_max_ns(node));
    kpi_json_real(report, "mean_ns", kp_node_mean_ns(node));
    kpi_json_real(report, "stddev_ns", kp_node_stddev_ns(node));
    kpi_json_integer(report, "p50_ns", kp_node_quantile_ns(node, 0.5));
    kpi_json_integer(report, "p99_ns", kp_node_quantile_ns(node, 0.99));
    kpi_json_integer(report, "p999_ns", kp_node_quantile_ns(node, 0.999));
    kpi_json_integer(report, "last_ns", kp_node_last_ns(node));
    kpi_json_integer(report, "slowest_call", kp_node_slowest_call(node));
    kpi_json_integer(report, "slowest_at_ns", kp_node_slowest_at_ns(node));
    if (node->stats.count > 0 && !node->stats.histogram.incomplete)
        put_histogram(report, &node->stats.histogram);
}

static void put_times(struct kpi_report *report, const kp_node *node) {
    kpi_json_integer(report, "count", node->stats.count);
    kpi_json_integer(report, "open", node->open);
    kpi_json_integer(report, "total_ns", node->total_ns);
    kpi_json_integer(report, "self_ns", node->self_ns);
    kpi_json_integer(report, "open_ns", node->open_ns);
    kpi_json_integer(report, "detached_ns", node->detached_ns);
    /* A zero is written too, or a reader would have to guess as it does for older files. */
    if (node->detached_ns > 0)
        kpi_json_integer(report, "threadless_ns", node->threadless_ns);
    kpi_json_unless_zero(report, "lent_ns", node->lent_ns);
}

static void put_signed(struct kpi_report *report, const char *before, int digits, double value) {
    kpi_puts(report, before);
    if (__builtin_isfinite(value))
        kpi_printf(report, "%.*g", digits, value);
    else
        kpi_puts(report, "null");
}

static void put_gauge(struct kpi_report *report, const kp_node *node) {
    put_signed(report, ": {\"last\": ", 17, node->gauge->last);
    put_signed(report, ", \"min\": ", 17, node->gauge->min);
    put_signed(report, ", \"max\": ", 17, node->gauge->max);
    put_signed(report, ", \"mean\": ", 15, kpi_gauge_mean(node));
    kpi_json_integer(report, "count", node->stats.count);
    kpi_puts(report, "}");
}

static void put_by_name(struct kpi_report *report, const char *key, const kp_node *first) {
    if (!first)
        return;
    kpi_json_key(report, key);
    for (const kp_node *each = first; each; each = each->next_sibling) {
        kpi_puts(report, each == first ? "{" : ", ");
        kpi_put_json_string(report, each->identity.name);
        if (each->gauge)
            put_gauge(report, each);
        else
            put_signed(report, ": ", 17, each->amount);
    }
    kpi_puts(report, "}");
}

static void put_falling(struct kpi_report *report, const kp_node *node) {
    bool has_any = false;
    for (const kp_node *each = node->first_counter; each; each = each->next_sibling) {
        if (each->can_fall) {
            kpi_puts(report, has_any ? ", " : ", \"falling\": [");
            kpi_put_json_string(report, each->identity.name);
            has_any = true;
        }
    }
    if (has_any)
        kpi_puts(report, "]");
}

void kpi_json_amount(struct kpi_report *report, const char *prefix, const char *key,
                     double amount) {
    kpi_puts(report, ", \"");
    kpi_puts(report, prefix);
    kpi_puts(report, key);
    kpi_puts(report, "\": ");
    /* Fifteen digits would round a large count. */
    if (amount < 0x1p63 && amount == (double)(int64_t)amount)
        kpi_put_integer(report, (int64_t)amount);
    else
        kpi_printf(report, "%.15g", kpi_least(amount, KPI_LARGEST_FIGURE));
}

static bool has_any_in_children(const struct kpi_metric *metric, const kp_node *node) {
    const kp_node *child = node->first_child;
    while (child && !(kpi_stored_amount(metric, child).total > 0))
        child = child->next_sibling;
    return child != NULL;
}

/* An own amount is left out where it is the total, and the root has nothing else. A total need not
 * take in detached children, and a reader must then not subtract them. */
void kpi_json_metrics(struct kpi_report *report, const kp_node *node) {
    for (size_t id = 0; id < node->amount_count; id++) {
        const struct kpi_metric *metric = &kpi_metrics[id];
        struct kpi_amount amount = node->amounts[id];
        bool has_total = node->parent && kpi_is_known(amount.total);
        if (has_total)
            kpi_json_amount(report, "", metric->key, amount.total);
        if (kpi_is_known(amount.self) &&
            (!has_total || amount.self != amount.total || has_any_in_children(metric, node)))
            kpi_json_amount(report, KPI_SELF_KEY_PREFIX, metric->key, amount.self);
        if (has_total && metric->estimate_key)
            kpi_json_amount(report, "", metric->estimate_key, amount.estimated);
    }
    if (kp_node_joules_are_estimate(node))
        kpi_puts(report, ", \"energy_estimate\": true");
    put_by_name(report, "counters", node->first_counter);
    put_falling(report, node);
    put_by_name(report, "gauges", node->first_gauge);
}

const char *const kpi_spread_keys[KPI_RANK_TIMES] = {[KPI_TOTAL_TIME] = "ranks",
                                                     [KPI_OUTSIDE_MPI] = "ranks_outside_mpi",
                                                     [KPI_SELF_TIME] = "ranks_self"};

static void put_spread(struct kpi_report *report, const char *key,
                       const struct kpi_spread *spread) {
    kpi_printf(report, ", \"%s\": {\"count\": %lld", key, (long long)spread->ranks);
    kpi_json_integer(report, "total_ns", spread->sum_ns);
    kpi_json_real(report, "mean_ns", kpi_spread_mean_ns(spread));
    kpi_json_integer(report, "min_ns", spread->min_ns);
    kpi_json_integer(report, "min_rank", spread->min_rank);
    kpi_json_integer(report, "max_ns", spread->max_ns);
    kpi_json_integer(report, "max_rank", spread->max_rank);
    kpi_puts(report, "}");
}

void kpi_json_spreads(struct kpi_report *report, const struct kpi_spread *spreads) {
    for (int time = 0; spreads && time < KPI_RANK_TIMES; time++)
        if (time == KPI_TOTAL_TIME || !kpi_is_same_spread(&spreads[time], spreads))
            put_spread(report, kpi_spread_keys[time], &spreads[time]);
}

static void put_device(struct kpi_report *report, const kp_node *device) {
    kpi_json_key(report, "device");
    kpi_printf(report, "{\"count\": %lld", (long long)device->stats.count);
    kpi_json_integer(report, "dropped", device->dropped);
    kpi_json_integer(report, "pending", device->pending);
    kpi_json_unless_zero(report, "unsampled", device->unsampled);
    kpi_json_integer(report, "total_ns", kp_node_total_ns(device));
    if (device->unsampled > 0)
        kpi_json_integer(report, "unsampled_ns", device->unsampled_ns);
    kpi_json_integer(report, "self_ns", kp_node_self_ns(device));
    kpi_json_unless_zero(report, "detached_ns", device->detached_ns);
    put_statistics(report, device);
    kpi_json_spreads(report, device->spread);
    kpi_puts(report, "}");
}

static void put_distrust(struct kpi_report *report, unsigned distrust) {
    static const char *const reasons[] = {"too_short", "inflated", "device_too_short",
                                          "device_estimated"};
    const char *separator = "[";
    kpi_json_key(report, "distrust");
    for (unsigned bit = 0; distrust >> bit; bit++) {
        if (distrust >> bit & 1) {
            kpi_printf(report, "%s\"%s\"", separator, reasons[bit]);
            separator = ", ";
        }
    }
    kpi_puts(report, "]");
}

static void put_function(struct kpi_report *report, const struct kpi_function *function) {
    kpi_puts(report, ", \"function\": {\"signature\": ");
    kpi_put_json_string(report, kpi_text_of(function->signature));
    kpi_json_text(report, "file", function->file);
    kpi_json_integer(report, "line", function->line);
    if (kpi_is_lambda(function))
        kpi_json_integer(report, "number", function->number);
    kpi_puts(report, "}");
}

static void put_node(struct kpi_report *report, const kp_node *node) {
    kpi_puts(report, "{\"id\": ");
    kpi_put_integer(report, node->id);
    kpi_json_integer(report, "parent", node->parent->id);
    kpi_json_text(report, "name", node->identity.name.bytes);
    if (node->identity.kind == KPI_NODE_OVERFLOW)
        kpi_puts(report, ", \"overflow\": true");
    if (node->identity.kind == KPI_NODE_KERNEL)
        kpi_puts(report, ", \"kernel\": true");
    if (node->identity.file) {
        kpi_json_text(report, "file", node->identity.file);
        kpi_json_integer(report, "line", node->identity.line);
    }
    if (node->identity.function)
        put_function(report, node->identity.function);
    put_times(report, node);
    put_statistics(report, node);
    kpi_json_unless_zero(report, "detached_count", node->detached_calls);
    kpi_json_unless_zero(report, "added_count", node->added_calls);
    kpi_json_unless_zero(report, "pauses", node->pauses);
    kpi_json_unless_zero(report, "marker_ns", node->marker_ns);
    kpi_json_unless_zero(report, "overhead_ns", node->overhead_ns);
    if (node->thread_under_ns != node->total_ns - node->threadless_ns)
        kpi_json_integer(report, "thread_under_ns", node->thread_under_ns);
    kpi_json_unless_zero(report, "device_under_ns", node->device_under_ns);
    if (node->threads > 1) {
        kpi_json_integer(report, "threads", node->threads);
        kpi_json_integer(report, "slowest_thread_ns", node->slowest_thread_ns);
    }
    kpi_json_spreads(report, node->spread);
    unsigned distrust = kpi_distrust_of(node, report->profile->run.scope_ns);
    if (distrust)
        put_distrust(report, distrust);
    kpi_json_metrics(report, node);
    kpi_json_calls(report, node);
    if (node->device)
        put_device(report, node->device);
    kpi_puts(report, "}");
}

void kpi_json_nodes(struct kpi_report *report, const char *key, const kp_profile *profile) {
    kpi_printf(report, ",\n \"%s\": [", key);
    for (const kp_node *node = kp_profile_first(profile); node; node = node->next) {
        kpi_puts(report, node->id == 1 ? "\n  " : ",\n  ");
        put_node(report, node);
    }
    kpi_puts(report, "]");
}

void kpi_json_thread_nodes(struct kpi_report *report, const struct kpi_thread *thread) {
    KPI_SCRATCH(scratch);
    const kp_profile *tree = kpi_thread_tree(&scratch, report->profile, thread);
    kp_node **merged = tree ? kpi_profile_match(&scratch, tree, report->profile) : NULL;
    report->scratch->failed |= !merged;
    const char *separator = "";
    kpi_puts(report, ", \"nodes\": [");
    for (const kp_node *node = kp_profile_first(tree); node && merged; node = node->next) {
        if (!merged[node->index] || !merged[node->index]->listed)
            continue;
        kpi_printf(report, "%s\n   {\"id\": %u", separator, merged[node->index]->id);
        put_times(report, node);
        kpi_json_integer(report, "min_ns", kp_node_min_ns(node));
        kpi_json_integer(report, "max_ns", kp_node_max_ns(node));
        kpi_json_unless_zero(report, "detached_count", node->detached_calls);
        kpi_json_unless_zero(report, "added_count", node->added_calls);
        kpi_json_unless_zero(report, "pauses", node->pauses);
        kpi_puts(report, "}");
        separator = ",";
    }
    kpi_puts(report, "]");
}
