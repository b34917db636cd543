#include "reader/times.h"

#include <math.h>

#include "output/json.h"
#include "profile/merge.h"

static void read_histogram(struct kpi_reader *reader, const kpi_value *object,
                           struct kpi_stats *stats) {
    const kpi_value *bins = kpi_read_member(reader, object, "histogram", KPI_VALUE_LIST);
    reader->histogram.length = 0;
    reader->histogram.incomplete = !kpi_value_first(bins);
    KPI_EACH_VALUE (bin, bins) {
        int64_t ns = kpi_read_number(reader, kpi_value_at(bin, 0), "histogram", -1);
        int64_t count = kpi_read_number(reader, kpi_value_at(bin, 1), "histogram", -1);
        if (ns < 0 || count < 0)
            kpi_refuse(reader, "\"histogram\" is not a list of [ns, count] pairs");
        else
            kpi_histogram_add(reader->scratch, &reader->histogram, ns, count);
    }
    stats->histogram = reader->histogram;
}

/* The finished calls' sum is in the total, except in a snapshot's difference from another or where
 * running children were a moment ahead. The mean always has it, but rounded. */
static int64_t read_sum(struct kpi_reader *reader, const kpi_value *object, const kp_node *node,
                        int64_t calls) {
    int64_t sum = node->total_ns - node->open_ns;
    double by_mean = kpi_read_real(reader, object, "mean_ns", -1) * (double)calls;
    return by_mean < 0 || fabs(by_mean - (double)sum) <= by_mean * 1e-14 ? sum : kpi_round(by_mean);
}

void kpi_read_distribution(struct kpi_reader *reader, const kpi_value *object,
                           struct kpi_stats *stats) {
    if (stats->count == 0)
        return;
    double deviation =
        kpi_read_real(reader, object, "stddev_ns", stats->count == 1 ? 0 : (double)NAN);
    stats->last = kpi_read_integer(reader, object, "last_ns", -1);
    stats->slowest_call = kpi_read_integer(reader, object, "slowest_call", -1);
    stats->slowest_at = kpi_read_integer(reader, object, "slowest_at_ns", -1);
    stats->m2 = deviation * deviation * (double)(stats->count - 1);
    read_histogram(reader, object, stats);
}

static bool read_spread(struct kpi_reader *reader, const kpi_value *object, const char *key,
                        struct kpi_spread *spread) {
    *spread = (struct kpi_spread){.ranks = kpi_read_integer(reader, object, "count", 0),
                                  .sum_ns = kpi_read_integer(reader, object, "total_ns", -1),
                                  .min_ns = kpi_read_integer(reader, object, "min_ns", -1),
                                  .max_ns = kpi_read_integer(reader, object, "max_ns", -1),
                                  .min_rank = kpi_read_int(reader, object, "min_rank", -1),
                                  .max_rank = kpi_read_int(reader, object, "max_rank", -1)};
    return (spread->ranks > 0 && spread->min_rank >= 0 && spread->max_rank >= 0 &&
            spread->min_ns >= 0 && spread->min_ns <= spread->max_ns &&
            spread->max_ns <= spread->sum_ns) ||
           kpi_refuse(reader,
                      "\"%s\" needs a count, min_rank, max_rank, and min_ns <= max_ns <= total_ns",
                      key);
}

struct kpi_spread *kpi_read_spreads(struct kpi_reader *reader, const kpi_value *node) {
    struct kpi_spread *spreads = NULL;
    for (int time = 0; time < KPI_RANK_TIMES; time++) {
        const char *key = kpi_spread_keys[time];
        const kpi_value *object = kpi_read_member(reader, node, key, KPI_VALUE_OBJECT);
        if (object && time == KPI_TOTAL_TIME)
            spreads = kpi_allocate(reader->scratch, KPI_RANK_TIMES * sizeof *spreads);
        if (!spreads || (object && !read_spread(reader, object, key, &spreads[time])))
            return NULL;
        if (!object)
            spreads[time] = spreads[KPI_TOTAL_TIME];
    }
    return spreads;
}

void kpi_read_times(struct kpi_reader *reader, const kpi_value *object, kp_node *node) {
    const kpi_value *total = kpi_member(reader, object, "total_ns");
    node->total_ns = kpi_read_number(reader, total, "total_ns", 0);
    node->self_ns = kpi_read_integer(reader, object, "self_ns", 0);
    node->open = kpi_read_integer(reader, object, "open", 0);
    node->open_ns = kpi_read_integer(reader, object, "open_ns", 0);
    node->detached_ns = kpi_read_integer(reader, object, "detached_ns", 0);
    node->threadless_ns = kpi_read_integer(reader, object, "threadless_ns", 0);
    node->lent_ns = kpi_read_integer(reader, object, "lent_ns", 0);
    if (!total)
        kpi_refuse(reader, "\"total_ns\" is missing");
    const char *too_large = node->open_ns > node->total_ns         ? "open_ns"
                            : node->detached_ns > node->total_ns   ? "detached_ns"
                            : node->threadless_ns > node->total_ns ? "threadless_ns"
                                                                   : NULL;
    if (too_large)
        kpi_refuse(reader, "\"%s\" is more than \"total_ns\"", too_large);
    node->stats.count = kpi_read_integer(reader, object, "count", 0);
    if (node->stats.count == 0)
        return;
    node->stats.sum = read_sum(reader, object, node, node->stats.count);
    node->stats.min = kpi_read_integer(reader, object, "min_ns", -1);
    node->stats.max = kpi_read_integer(reader, object, "max_ns", -1);
}

/* The total and the mean are of all calls, and the other statistics of the timed ones. */
static void read_sampling(struct kpi_reader *reader, const kpi_value *object, kp_node *device) {
    device->unsampled = kpi_read_integer(reader, object, "unsampled", 0);
    if (device->unsampled == 0 || device->stats.count == 0)
        return;
    int64_t calls = kpi_add(device->stats.count, device->unsampled);
    int64_t sum = read_sum(reader, object, device, calls);
    device->unsampled_ns =
        kpi_read_integer(reader, object, "unsampled_ns", kpi_scale(sum, device->unsampled, calls));
    if (device->unsampled_ns > sum)
        kpi_refuse(reader, "\"unsampled_ns\" is more than \"total_ns\"");
    device->stats.sum = kpi_max(0, sum - device->unsampled_ns);
}

static void take_from_outer_device(const kp_profile *tree, const kp_node *scope, int64_t ns) {
    while ((scope = scope->parent)) {
        kp_node *outer = kpi_profile_lookup_device(tree, scope);
        if (kp_node_calls(outer) > 0) {
            outer->self_ns -= kpi_min(outer->self_ns, ns);
            return;
        }
    }
}

void kpi_read_device(struct kpi_reader *reader, const kpi_value *object, kp_profile *tree,
                     kp_node *scope) {
    if (!object)
        return;
    kp_node device = {0};
    kpi_read_times(reader, object, &device);
    kpi_read_distribution(reader, object, &device.stats);
    device.self_ns = kpi_read_integer(reader, object, "self_ns", device.total_ns);
    device.spread = kpi_read_spreads(reader, object);
    device.dropped = kpi_read_integer(reader, object, "dropped", 0);
    read_sampling(reader, object, &device);
    scope->unsampled = kpi_add(scope->unsampled, device.unsampled);
    device.pending = kpi_read_integer(reader, object, "pending", 0);
    kpi_node_merge(tree, kpi_profile_device(tree, scope), &device);
    /* A writer that gives no self time has not taken it from another's either. */
    if (device.stats.count > 0 && !kpi_value_is_number(kpi_member(reader, object, "self_ns")))
        take_from_outer_device(tree, scope, kpi_max(0, device.total_ns - device.detached_ns));
}

bool kpi_gives_threadless(struct kpi_reader *reader, const kpi_value *object) {
    return kpi_value_is_number(kpi_member(reader, object, "threadless_ns"));
}
