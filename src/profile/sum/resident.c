#include "profile/sum/resident.h"

#include <string.h>

#include "profile/sensors.h"

/* The samples of one rank, which lie together in the list. */
struct series {
    size_t first, count;
    double rank, peak;
};

static struct kpi_sensor *memory_sensor(const kp_profile *profile) {
    struct kpi_sensor *sensor = kpi_sensor_at(profile, 0);
    for (size_t i = 1; sensor && sensor->info.kind != KPI_MEMORY; i++)
        sensor = kpi_sensor_at(profile, i);
    return sensor;
}

/* Joins the samples that start in the same one of KPI_SAMPLES_PER_RANK equal parts of the time. */
static void add_rank(kp_profile *sum, struct kpi_sensor *to, const struct kpi_sensor *from,
                     int rank) {
    const struct kpi_usages *samples = &from->lists[KPI_SAMPLES];
    if (samples->count == 0)
        return;
    double start = samples->each->of[KPI_START_NS];
    double length = kpi_most(1, samples->each[samples->count - 1].of[KPI_START_NS] - start);
    kp_usage joined = {0};
    int64_t part = -1;
    KPI_EACH_USAGE(sample, from, KPI_SAMPLES) {
        int64_t own_part =
            kpi_round((sample->of[KPI_START_NS] - start) / length * (KPI_SAMPLES_PER_RANK - 1));
        if (own_part > part) {
            if (part >= 0)
                kpi_sensor_add(sum, to, KPI_RANK_SAMPLES, &joined, NULL);
            double delay_ns = (double)(from->origin_us - to->origin_us) * 1000;
            joined = (kp_usage){
                .of = {[KPI_START_NS] = sample->of[KPI_START_NS] + delay_ns, [KPI_NUMBER] = rank}};
            part = own_part;
        }
        kpi_usage_add(&joined, sample, 1);
    }
    kpi_sensor_add(sum, to, KPI_RANK_SAMPLES, &joined, NULL);
}

static struct series series_at(const struct kpi_usages *list, size_t first) {
    struct series series = {first, 0, list->each[first].of[KPI_NUMBER], 0};
    for (size_t i = first; i < list->count && series.count < KPI_SAMPLES_PER_RANK &&
                           list->each[i].of[KPI_NUMBER] == series.rank;
         i++) {
        series.peak = kpi_most(series.peak, list->each[i].of[KPI_PEAK_BYTES]);
        series.count++;
    }
    return series;
}

/* False if there is room for all. In a tie the higher rank goes. */
static bool drop_smallest(struct kpi_usages *list) {
    struct series smallest = {0};
    size_t ranks = 0;
    for (size_t at = 0; at < list->count; ranks++) {
        struct series each = series_at(list, at);
        if (ranks == 0 || each.peak < smallest.peak ||
            (each.peak == smallest.peak && each.rank > smallest.rank))
            smallest = each;
        at += each.count;
    }
    if (ranks <= KPI_MOST_OF_A_KIND)
        return false;
    list->count -= smallest.count;
    memmove(list->each + smallest.first, list->each + smallest.first + smallest.count,
            (list->count - smallest.first) * sizeof *list->each);
    return true;
}

void kpi_add_resident_size(kp_profile *sum, const kp_profile *from, int rank) {
    struct kpi_sensor *to = memory_sensor(sum);
    const struct kpi_sensor *own = memory_sensor(from);
    if (!to || !own)
        return;
    if (rank >= 0)
        add_rank(sum, to, own, rank);
    while (drop_smallest(&to->lists[KPI_RANK_SAMPLES]))
        continue;
}

void kpi_drop_resident_sizes(kp_profile *sum) {
    struct kpi_sensor *sensor;
    for (size_t i = 0; (sensor = kpi_sensor_at(sum, i)); i++)
        sensor->lists[KPI_RANK_SAMPLES].count = 0;
}
